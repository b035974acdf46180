"""A refit learns from documents and reviews, and stays the same taxonomy."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from coded import (
    ANSWERS,
    IS_JUNE,
    TICKETS,
    TRUTH,
    encode,
    identity,
    names,
    saved,
    sizes,
    survey_tree,
    tags,
    ticket_tree,
)
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_hmom import TopicTree
from sklearn_hmom._update.update import by_majority

EARLY, JUNE = TICKETS[~IS_JUNE], TICKETS[IS_JUNE]
# A reviewer who draws one line elsewhere than the tree does.
RIGHT = TRUTH.mask(TRUTH.eq("late delivery") & TICKETS.str.contains("courier"), "address")


def accuracy(tree, rows):
    return np.mean(np.equal(names(tree, TICKETS[rows]), RIGHT[rows]))


def test_it_keeps_the_edits_and_counts_x():
    tree = ticket_tree().merge(["refund", "return"], name="Back").drop("password", EARLY)
    tree = tree.group({"Mine": ["Back", "address"]}).move(EARLY[:3], "subscription")
    again = tree.refit(TICKETS)
    assert {each[:2] for each in identity(again)} == {each[:2] for each in identity(tree)}
    assert set(again.cluster_names_[again.cluster_categories_ == "Mine"]) == {"Back", "address"}
    assert names(again, ["I want a full refund", "I need a return label"]) == ["Back"] * 2
    assert names(again, EARLY[:3]) == ["subscription"] * 3
    assert sizes(again) == sizes(again, TICKETS)
    assert_array_equal(again.labels_, again.predict(TICKETS))


def test_it_learns_new_words():
    X = [*EARLY, *(f"{text} voucher" for text in EARLY[TRUTH == "refund"])]
    assert names(ticket_tree(), ["voucher"]) == ["Other"]
    assert names(ticket_tree().refit(X), ["voucher"]) == ["refund"]


def test_a_subject_that_has_come_to_resemble_another_theme_moves_as_one():
    rng = np.random.default_rng(0)

    def texts(n, **lengths):
        words = [rng.choice([w + c for c in "abcdefghijkl"], (n, k)) for w, k in lengths.items()]
        return list(map(" ".join, np.hstack(words)))

    food, rooms = texts(300, food=8, rooms=1), texts(300, rooms=8, food=1)
    tree = TopicTree(2).fit(food + rooms + texts(150, bar=7, food=3))
    later = texts(150, bar=7, rooms=3)
    assert set(tree.predict(later)) == {tree.labels_[0]}
    assert set(tree.refit(food + rooms + later).labels_[300:]) == {tree.labels_[300]}


def test_a_theme_that_runs_across_the_subjects_is_not_shared_out():
    groups, labels = np.repeat([0, 1], 10), np.array([*[0] * 7, 2, 2, 1, *[1] * 8, 2, 2])
    expected = [*[0] * 7, 2, 2, 0, *[1] * 8, 2, 2]
    assert by_majority(groups, labels, np.ones(20)).tolist() == expected


def test_a_few_earlier_corrections_hold_but_train_no_classifier():
    again = ticket_tree().move(EARLY[:3], "subscription").refit(TICKETS)
    assert names(again, EARLY[:3]) == ["subscription"] * 3
    assert again._coder.model.assigner.stages[0].lesson is None


def test_a_blank_may_be_confirmed_as_other_but_given_no_theme():
    X, unread = [*EARLY, "", None], [""] * len(EARLY)
    assert names(ticket_tree().refit(X, [*unread, "Other", "other"]), [""]) == ["Other"]
    with pytest.warns(UserWarning, match="1 of the documents .* have no words"):
        ticket_tree().refit(X, [*unread, "Other", "refund"])


@pytest.mark.parametrize("n_reviewed", [0, 60])
def test_a_theme_with_no_document_in_x_keeps_what_it_knew(n_reviewed):
    X = EARLY[TRUTH != "password"]
    again = ticket_tree().refit(X, TRUTH[X.index].where(X.index < n_reviewed))
    assert np.mean(np.equal(names(again, JUNE[TRUTH == "password"]), "password")) > 0.85


@pytest.mark.parametrize("earlier", [False, True])
def test_reviews_teach_unseen_rows_also_after_an_update(earlier):
    y, unseen = RIGHT[~IS_JUNE].where(EARLY.index < 400), IS_JUNE & (RIGHT != TRUTH)
    tree = ticket_tree()
    taught = tree.move(EARLY, y).refit(EARLY) if earlier else tree.refit(EARLY, y)
    assert accuracy(tree, unseen) < 0.2
    assert accuracy(taught, unseen) > 0.85
    assert accuracy(saved(taught).partial_fit(JUNE[TRUTH != "app crash"]), unseen) > 0.8
    assert accuracy(taught, ~IS_JUNE) > accuracy(tree, ~IS_JUNE)


def test_reviews_of_two_themes_draw_in_no_others():
    is_read = TRUTH[~IS_JUNE].isin(["refund", "return"]) & (EARLY.index < 300)
    taught = ticket_tree().refit(EARLY, TRUTH[~IS_JUNE].where(is_read))
    others = EARLY[~TRUTH[~IS_JUNE].isin(["refund", "return"])]
    assert np.mean(np.equal(names(taught, others), names(ticket_tree(), others))) > 0.95


def test_a_review_of_only_doubtful_rows_leaves_the_clear_ones_alone():
    chances = ticket_tree().transform(EARLY)
    is_read = np.argsort(np.argsort(chances.max(axis=1))) < 70
    runners_up = ticket_tree().cluster_names_[np.argsort(chances)[:, -2]]
    y = np.where(np.arange(len(EARLY)) % 3, runners_up, names(ticket_tree(), EARLY))
    taught = ticket_tree().refit(EARLY, np.where(is_read, y, ""))
    assert np.mean(taught.labels_[~is_read] == ticket_tree().labels_[~is_read]) > 0.96


def test_a_new_name_opens_a_theme_which_takes_every_edit():
    is_crash = TRUTH == "app crash"
    taught = ticket_tree().refit(TICKETS, np.where(is_crash & (is_crash.cumsum() <= 6), "App", ""))
    assert np.mean(np.equal(names(taught, TICKETS), "App") == is_crash) > 0.99
    edited = taught.split("refund", TICKETS).merge(["App", "password"], name="Technical")
    edited = edited.drop("return", TICKETS).move(
        TICKETS, np.where(TICKETS.index < 2, "Technical", "")
    )
    assert names(edited, ["The app crashes on my tablet"]) == ["Technical"]
    assert sizes(edited) == sizes(edited, TICKETS)


def test_probabilities_follow_how_often_reviewers_agree():
    rng = np.random.default_rng(0)
    truth = TRUTH[~IS_JUNE]
    noisy = truth.mask(rng.random(len(truth)) < 0.4, rng.permutation(truth))
    taught = ticket_tree().refit(EARLY, noisy.where(EARLY.index < 400))
    unseen = ~EARLY.isin(EARLY[:400])
    agreement = np.mean(np.equal(names(taught, EARLY[unseen]), noisy[unseen]))
    assert ticket_tree().transform(EARLY[unseen]).max(axis=1).mean() > agreement + 0.2
    assert taught.transform(EARLY[unseen]).max(axis=1).mean() == pytest.approx(agreement, abs=0.08)


def test_dask_teaches_the_same():
    table = pd.DataFrame({"text": EARLY, "y": RIGHT[~IS_JUNE].where(EARLY.index < 200, "")})
    here, there = (
        ticket_tree().refit(t["text"], t["y"]) for t in (table, dd.from_pandas(table, 3))
    )
    assert_allclose(here.transform(JUNE), there.transform(JUNE), atol=1e-3)


def test_it_works_with_vectors():
    tree, is_courier = TopicTree(9, encoder=encode).fit(EARLY), TICKETS.str.contains("courier")
    y = np.where(is_courier, "Couriers", names(tree, TICKETS))[~IS_JUNE]
    taught = tree.refit(EARLY, np.where(EARLY.index < 400, y, ""))
    assert np.mean(np.equal(names(taught, JUNE), "Couriers") == is_courier[IS_JUNE]) > 0.96


def test_it_works_with_passages():
    passages = ["The kids loved the pool.", "The kids could not use the pool."]
    taught = survey_tree().move(passages, "Family").refit(ANSWERS)
    found = tags(
        taught, ["Our kids loved the pool. Terrible value for money.", "Nice pool and spa"]
    )
    assert found == [{"Family", "Price"}, {"Pool"}]


def test_a_few_reviewed_rows_alone_do_not_outweigh_the_tree():
    y = TRUTH[:20].mask(np.arange(20) % 2 == 0, "address")
    taught = ticket_tree().refit(EARLY[:20], y)
    assert np.mean(taught.predict(EARLY) == ticket_tree().labels_) > 0.89
