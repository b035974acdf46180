"""No edit of a TopicTree loses the user's work, or miscounts a document."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from coded import (
    ANSWERS,
    IS_JUNE,
    TICKETS,
    TRUTH,
    foreign,
    identity,
    names,
    saved,
    sizes,
    survey_tree,
    ticket_tree,
)
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_array_equal

from sklearn_hmom import TopicTree, export_codebook
from sklearn_hmom._coding import editing
from sklearn_hmom._model.tree import leaf_paths

EARLY, JUNE = TICKETS[~IS_JUNE], TICKETS[IS_JUNE]
picks = st.integers(0, 99)


class Curation(RuleBasedStateMachine):
    """Edits in any order, beside a plain record of what the user has done."""

    @initialize(passages=st.booleans())
    def fit(self, passages):
        self.tree, X = (survey_tree(), ANSWERS) if passages else (ticket_tree(), EARLY)
        self.X, self.parameters = X.tolist(), self.tree.get_params()
        self.given = dict(zip(self.tree.cluster_ids_, self.tree.cluster_names_, strict=True))
        self.former, self.corrections, self.homes = {}, {}, {}  # ids by name and text; names by id
        self.is_exact, self.n_names = True, 0

    def theme(self, pick):
        themes = np.delete(np.arange(self.tree.n_clusters_), self.tree.other_cluster_)
        return int(themes[pick % len(themes)])

    def new_name(self):
        self.n_names += 1
        return f"Name {self.n_names}"

    def cluster_of(self, id_):
        return list(self.tree.cluster_ids_).index(self.tree.retired_ids_.get(id_, id_))

    def has_themes(self):
        return self.tree.n_clusters_ > 4

    @rule(pick=picks)
    def rename(self, pick):
        id_ = self.tree.cluster_ids_[cluster := self.theme(pick)]
        if id_ in self.given:
            self.former[self.given[id_]] = id_
        self.given[id_] = self.new_name()
        self.tree = self.tree.rename({cluster: self.given[id_]})

    @rule(pick=picks, category=st.sampled_from(["First", "Second"]))
    def group(self, pick, category):
        self.homes[self.tree.cluster_ids_[self.theme(pick)]] = category
        self.tree = self.tree.group({category: [self.theme(pick)]})

    @precondition(has_themes)
    @rule(pick=picks, into_other=st.booleans())
    def merge(self, pick, into_other):
        clusters = [
            self.theme(pick),
            self.tree.other_cluster_ if into_other else self.theme(pick + 1),
        ]
        ids, name = self.tree.cluster_ids_[clusters], "Other" if into_other else self.new_name()
        self.tree = self.tree.merge(clusters, name=None if into_other else name)
        for id_ in ids:
            self.homes.pop(id_, None)
            if id_ in self.given:
                self.former[self.given.pop(id_)] = id_
        self.given[self.tree.cluster_ids_[self.cluster_of(ids[0])]] = name

    @rule(pick=picks)
    def split(self, pick):
        if np.sum(self.tree.predict(self.X) == self.theme(pick)) > 40:
            self.tree = self.tree.split(self.theme(pick), self.X)

    @precondition(has_themes)
    @rule(pick=picks)
    def drop(self, pick):
        id_ = self.tree.cluster_ids_[cluster := self.theme(pick)]
        if np.sum(self.tree.predict(self.X) == cluster) > 10:
            for record in self.former, self.corrections:
                for key in [key for key in record if self.cluster_of(record[key]) == cluster]:
                    del record[key]
            self.given.pop(id_, None), self.homes.pop(id_, None)
            self.tree = self.tree.drop(cluster, self.X)

    @rule(row=picks, pick=picks, is_new=st.booleans(), by_refit=st.booleans())
    def correct(self, row, pick, is_new, by_refit):
        text = [text for text in self.X if len(text) > 20][row]
        name = self.new_name() if is_new else self.tree.cluster_names_[self.theme(pick)]
        column = [name if each == text else "" for each in self.X]
        self.tree = (self.tree.refit if by_refit else self.tree.move)(self.X, column)
        id_ = self.tree.cluster_ids_[list(self.tree.cluster_names_).index(name)]
        self.corrections[text], self.is_exact = id_, True
        if is_new or by_refit:
            self.given[id_] = name

    @rule(seed=picks)
    def update(self, seed):
        batch = [*np.random.default_rng(seed).choice(self.X, 40).tolist(), *foreign(20, seed)]
        self.tree = copy.deepcopy(self.tree).partial_fit(batch, grow=seed % 2 == 0)
        self.X, self.is_exact = self.X + batch, False  # earlier rows stay as they were counted

    @rule()
    def save_and_apply_the_codebook(self):
        before = identity(self.tree)
        self.tree = saved(self.tree).apply_codebook(export_codebook(self.tree)[::-1])
        assert identity(self.tree) == before

    @invariant()
    def names_and_categories_stay(self):
        tree = self.tree
        assert len(set(tree.cluster_names_)) == tree.n_clusters_
        assert {id_: tree.cluster_names_[self.cluster_of(id_)] for id_ in self.given} == self.given
        assert {i: tree.cluster_categories_[self.cluster_of(i)] for i in self.homes} == self.homes
        for name, id_ in self.former.items():
            assert tree._coder.model.taxonomy.find(name) == self.cluster_of(id_)
        nodes = {tuple(leaves) for leaves in leaf_paths(tree.tree_).T.toarray() > 0}
        assert all(tuple(tree.cluster_categories_ == c) in nodes for c in tree.cluster_categories_)
        assert tree.get_params() == self.parameters

    @invariant()
    def corrections_hold(self):
        expected = list(map(self.cluster_of, self.corrections.values()))
        assert self.tree.predict([text.upper() for text in self.corrections]).tolist() == expected

    @invariant()
    def sizes_are_counts(self):
        assert self.tree._coder.counted.tags.shape[0] == len(self.X)
        if self.is_exact:
            assert sizes(self.tree) == sizes(self.tree, self.X)


TestCuration = Curation.TestCase
TestCuration.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=7)


def test_a_correction_holds_for_copies_and_for_no_longer_text():
    tree, batch = ticket_tree().move(["Hello"], "Junk"), foreign(60, opening="Hello ")
    assert names(tree, [" hello\n", "HELLO"]) == ["Junk"] * 2
    tree.partial_fit([*EARLY[:200], *batch], grow=True)
    assert set(tree.predict(batch)) == set(tree.new_clusters_)


def test_texts_with_the_same_words_are_corrected_apart():
    texts = ["refund before the return", "return before the refund"]
    assert names(ticket_tree().move(texts, ["refund", "return"]), texts) == ["refund", "return"]


def test_the_same_corrections_again_change_nothing():
    once = ticket_tree().move(EARLY[:30], "address")
    assert_array_equal(once.move(EARLY[:30], "address").transform(JUNE), once.transform(JUNE))


def test_texts_that_are_moved_and_then_added_count_once():
    crashes = JUNE[TRUTH == "app crash"]
    moved = ticket_tree().move(crashes, "Crashes")
    assert sizes(moved) == sizes(ticket_tree()) | {"Crashes": 0}
    assert sizes(moved.partial_fit(JUNE))["Crashes"] == names(moved, JUNE).count("Crashes")
    assert sum(sizes(moved).values()) == len(TICKETS)


def test_a_merge_keeps_the_given_name_of_its_largest_part():
    tree = ticket_tree().rename({"refund": None})
    generated = names(tree, ["I want a full refund"])[0]
    merged = tree.merge([generated, "address"])
    assert names(merged, ["I want a full refund"]) == ["address"]
    assert names(merged.move(["Thanks"], generated), ["Thanks"]) == ["address"]


def test_a_split_keeps_the_name_of_a_category_and_of_a_node():
    tree = ticket_tree().group({"Money": ["refund", "double charge", "declined card"]})
    tree = tree.rename(nodes={0: "Everything"}).split("refund", EARLY)
    assert list(tree.cluster_categories_).count("Money") == 4
    assert tree._coder.model.node_names[0] == "Everything"


def test_an_update_adopts_the_names_in_y():
    tree = copy.deepcopy(ticket_tree().rename({"refund": None})).set_params(guided=True)
    generated = names(tree, ["I want a full refund"])[0]
    y = TRUTH[IS_JUNE].map({"app crash": "Crashes", "refund": generated})
    tree.partial_fit(JUNE, y)
    assert names(tree, ["The app crashes on my tablet"]) == ["Crashes"]
    assert generated in tree.split(generated, TICKETS).cluster_names_  # it is now the user's


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("refnud", "nearly 'refund'"),
        ("adress", "nearly 'address'"),
        ("3", "number or a new name"),
        ("refund; Return", "several themes"),
        ("refund, return", "several themes"),
        ("OK", "no theme"),
        ("Money", "a category"),
    ],
)
def test_a_slip_opens_no_theme(typed, message):
    tree = ticket_tree().group({"Money": ["refund", "double charge"]})
    for edit in tree.move, tree.refit:
        with pytest.raises(ValueError, match=message):
            edit(EARLY[:2], [typed, ""])


def test_fillers_are_blanks_and_names_are_read_as_typed():
    typed = ["-", "#N/A", "n/a", None, " Refund. ", "ADDRESS"]
    moved = ticket_tree().move(EARLY[:6], typed)
    assert identity(moved) == identity(ticket_tree())
    assert names(moved, EARLY[:6]) == [*names(ticket_tree(), EARLY[:4]), "refund", "address"]


def test_two_themes_never_share_a_name():
    with pytest.raises(ValueError, match="Two themes would be called"):
        ticket_tree().rename({"refund": "Address"})


def test_of_two_overlapping_updates_one_raises(monkeypatch):
    tree, add_batch = copy.deepcopy(ticket_tree()), editing.add_batch

    def overlapping(*arguments, **options):
        monkeypatch.undo()
        tree.partial_fit(JUNE[:7])
        return add_batch(*arguments, **options)

    monkeypatch.setattr(editing, "add_batch", overlapping)
    with pytest.raises(RuntimeError):
        tree.partial_fit(JUNE)
    assert sum(sizes(tree).values()) == len(EARLY) + 7


def test_a_warning_points_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        TopicTree(3, keywords={"Cats": ["kitten"]}).fit(EARLY[:99], pd.Series(["a"] + [""] * 98))
    assert len(caught) == 3
    assert {warning.filename for warning in caught} == {__file__}
