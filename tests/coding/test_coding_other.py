"""Other takes blanks, strangers and what the user sends there."""

import copy

import numpy as np
import pandas as pd
import pytest
from coded import IS_JUNE, TICKETS, TRUTH, encode, foreign, names, saved, sizes, ticket_tree
from numpy.testing import assert_array_equal

from sklearn_hmom import TopicTree, top_words, topic_info
from sklearn_hmom.datasets import make_survey

EARLY, JUNE = TICKETS[~IS_JUNE], TICKETS[IS_JUNE]
ORDINARY = JUNE[TRUTH != "app crash"]
BLANKS = ["", None, np.nan, "  ", " - ", "..."]


def test_blanks_and_strangers_go_there_and_ordinary_texts_do_not():
    tree = ticket_tree()
    assert set(names(tree, [*BLANKS, "qzxv", "退款", *foreign(5, opening="My ")])) == {"Other"}
    assert names(tree, ORDINARY).count("Other") <= 0.04 * len(ORDINARY)
    assert tree.cluster_categories_[tree.other_cluster_] == "Other"
    assert_array_equal(tree.transform(foreign(5)).argmax(axis=1), tree.other_cluster_)


def test_strays_in_the_fit_go_there_though_they_share_some_words():
    survey = make_survey()
    tree = TopicTree(12).fit(survey.data)
    assert_array_equal(tree.labels_ == tree.other_cluster_, survey.mentions[:, -1])


def test_unknown_words_outweigh_one_that_is_known():
    text = "refund " + " ".join(foreign(3))
    assert names(ticket_tree(), ["refund", text]) == ["refund", "Other"]
    assert np.diff(ticket_tree().outlier_scores(["refund", text])) > 0.2


def test_blanks_change_no_theme_and_no_share():
    plain, padded = (TopicTree(9).fit(X) for X in (EARLY, [*EARLY, *BLANKS * 50]))
    assert_array_equal(plain.labels_, padded.labels_[: len(EARLY)])
    first, second = topic_info(plain), topic_info(padded)
    assert_array_equal(first["share"], second["share"])
    assert second["blank"].tolist() == [0] * 9 + [300]


def test_while_it_is_empty_it_has_no_words_of_its_own():
    assert top_words(ticket_tree(), nodes=["Other"]) == [[]]
    assert top_words(ticket_tree(), 1, nodes=["Other"], by="frequency") == [["the"]]


def test_without_other_every_document_has_a_theme():
    tree = TopicTree(9, other=None).fit([*EARLY, *BLANKS])
    assert (tree.n_clusters_, tree.other_cluster_) == (9, None)
    assert topic_info(tree)[["size", "blank"]].sum().tolist() == [len(EARLY), len(BLANKS)]


def test_a_merge_or_split_moves_nothing_in_or_out():
    X = [*JUNE, *foreign(20, opening="refund my ")]
    edited = ticket_tree().merge(["refund", "return"]).split("address", EARLY)
    before, after = (np.equal(names(tree, X), "Other") for tree in (ticket_tree(), edited))
    assert_array_equal(before, after)


def test_strangers_teach_no_theme_unless_they_open_one():
    batch = [*ORDINARY, *foreign(40)]
    kept, grown = (copy.deepcopy(ticket_tree()).partial_fit(batch, grow=g) for g in (False, True))
    assert set(names(kept, foreign(9, seed=1))) == {"Other"}
    assert set(grown.predict(foreign(9, seed=1))) == set(grown.new_clusters_)
    assert sizes(kept)["Other"] - sizes(grown)["Other"] >= 40


def test_a_split_opens_it_up():
    rng, X = np.random.default_rng(0), [*ORDINARY, *foreign(40), ""]
    X += [" ".join(f"word{n}" for n in rng.integers(60, size=3)) for _ in range(40)]
    tree = copy.deepcopy(ticket_tree()).partial_fit(X)
    opened = tree.split("Other", X)
    assert set(opened.predict(foreign(9, seed=1))) == {opened.n_clusters_ - 1}
    assert names(opened, ORDINARY) == names(tree, ORDINARY)
    assert names(opened, X[-41:]).count("Other") > 30
    assert sum(sizes(opened).values()) == len(EARLY) + len(X)


def test_a_theme_that_is_sent_there_stays_there():
    tree, passwords = ticket_tree().merge(["password", "Other"]), JUNE[TRUTH == "password"]
    later = [saved(tree).partial_fit(JUNE, grow=True), tree.refit(TICKETS)]
    for each in tree, *later:
        assert names(each, passwords).count("Other") >= 0.85 * len(passwords)


def test_it_cannot_be_dropped_or_grouped_with_themes():
    with pytest.raises(ValueError, match="Other"):
        ticket_tree().drop("Other", EARLY)
    with pytest.raises(ValueError, match="category of its own"):
        ticket_tree().group({"Rest": ["Other", "refund"]})


def test_a_far_vector_outweighs_familiar_words():
    X = {"text": EARLY.tolist(), "vector": list(encode(EARLY))}
    tree, texts = TopicTree(9).fit(pd.DataFrame(X)), ["please help with the item today"] * 30
    near, far = (
        pd.DataFrame({"text": texts, "vector": list(encode(v))}) for v in (EARLY[:30], foreign(30))
    )
    assert names(tree, near).count("Other") <= 2
    assert set(names(tree, far)) == {"Other"}
    assert tree.outlier_scores(far).min() > tree.outlier_scores(near).max()
