"""How far TopicTree trusts words and vectors."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import TopicTree, topic_info
from sklearn_hmom._data.parts import Part

SUBJECTS = np.array(["refund", "parcel", "login", "invoice", "battery"])


def tickets(n_rows, languages=("en",), *, n_themes=4, noise=0.7, seed=0):
    """Return a table and its themes. Languages share no word, and vectors ignore them."""
    rng = np.random.default_rng(seed)
    y, spoken = rng.integers(n_themes, size=n_rows), rng.choice(languages, n_rows)
    texts = [
        " ".join(
            f"{language}{stem}{letter}"
            for stem, n_words in ((subject, 4), ("filler", 8))
            for letter in rng.choice(list("abcdefghijkl"), n_words, replace=False)
        )
        for subject, language in zip(SUBJECTS[y], spoken, strict=True)
    ]
    centers = np.random.default_rng(9).standard_normal((5, 32))
    vectors = centers[y] + noise * rng.standard_normal((n_rows, 32))
    return pd.DataFrame({"text": texts, "vector": list(vectors)}), y


@pytest.mark.parametrize("languages", [("en", "de"), ("en", "de", "tr"), ("en",) * 6 + ("de",)])
def test_clusters_follow_the_themes_and_not_the_languages(languages):
    table, y = tickets(400, languages)
    tree = TopicTree(4, other=None).fit(table)
    assert tree._coder.reader.factors == (1, 1000)
    assert adjusted_rand_score(y, tree.labels_) == 1
    assert_array_equal(tree.predict(table), tree.labels_)
    words = topic_info(tree)["words"]
    for row in range(10):
        assert SUBJECTS[y[row]] in tree.cluster_names_[tree.labels_[row]]
        assert SUBJECTS[y[row]] in str(words[tree.labels_[row]])


def test_vectors_overrule_although_they_partly_see_the_language():
    table, _ = tickets(400, ("en", "de"))
    rng = np.random.default_rng(0)
    is_local = rng.random(400) < 0.75  # news of one's own country, say
    side = np.where(table["text"].str.startswith("en"), 1.3, -1.3) * is_local
    vectors = np.stack(table["vector"]) + np.outer(side, rng.standard_normal(32))
    tree = TopicTree(4, other=None).fit(table.assign(vector=list(vectors)))
    assert tree._coder.reader.factors == (1, 1000)


@pytest.mark.parametrize(("n_foreign", "factors"), [(9, (3, 1)), (40, (1, 1000))])
def test_only_enough_foreign_documents_overrule_the_words(n_foreign, factors):
    table = pd.concat([tickets(900)[0], tickets(n_foreign, ("de",))[0]])
    assert TopicTree(4, other=None).fit(table)._coder.reader.factors == factors


@pytest.mark.parametrize(("n_rows", "factor"), [(20, 1), (100, 1), (400, 2), (1600, 4)])
def test_words_count_more_in_a_larger_corpus(n_rows, factor):
    assert TopicTree(4, other=None).fit(tickets(n_rows)[0])._coder.reader.factors == (factor, 1)


def test_words_prevail_over_vague_vectors():
    table, y = tickets(2500, noise=30)
    assert adjusted_rand_score(y, TopicTree(4, other=None).fit_predict(table)) > 0.95


def test_unrelated_vectors_do_not_overrule_the_words():
    assert TopicTree(4, other=None).fit(
        tickets(400, ("en", "de"), noise=1000)[0]
    )._coder.reader.factors == (
        2,
        1,
    )


def test_copies_and_blanks_do_not_change_the_balance():
    table, _ = tickets(400)
    padded = pd.concat([table[::-1], table, table, table.assign(text="")])
    assert TopicTree(4, other=None).fit(padded)._coder.reader.factors == (2, 1)


def test_a_keyword_needs_no_vector_where_vectors_overrule():
    table, y = tickets(400, ("en", "de"))
    tree = TopicTree(4, keywords={"Money": ["enrefunda"]}).fit(table)
    assert_array_equal(tree.cluster_names_[tree.labels_] == "Money", y == 0)


@pytest.mark.parametrize("languages", [("en",), ("en", "de")])
def test_a_moved_document_stays_when_it_comes_to_count_new_landmarks(languages):
    table, _ = tickets(400, languages)
    later, y = tickets(300, languages, n_themes=5, seed=1)
    moved = later[y == 4][:1]
    tree = TopicTree(4, other=None).fit(table).move(moved, 2)
    before = tree._coder.reader.read(Part(moved, {})).counts
    tree.partial_fit(later, grow=True)
    assert tree._coder.reader.read(Part(moved, {})).counts.nnz > before.nnz
    assert tree.predict(moved).tolist() == [2]
    assert np.isin(tree.labels_[y == 4][1:], tree.new_clusters_).all()


class Lookup:
    def __init__(self, *tables):
        self.vectors, self.seen = dict(pd.concat(tables).to_numpy()), []

    def encode(self, texts):
        self.seen += texts
        return [self.vectors[text] for text in texts]


def test_a_fit_and_an_update_encode_each_text_once():
    (early, _), (later, _) = tickets(200), tickets(200, n_themes=5, seed=1)
    encoder = Lookup(early, later)
    TopicTree(4, other=None, encoder=encoder).fit(early["text"]).partial_fit(
        later["text"], grow=True
    )
    assert sorted(encoder.seen) == sorted(encoder.vectors)


def test_a_dask_series_is_balanced_too():
    table, y = tickets(200, ("en", "de"))
    tree = TopicTree(4, other=None, encoder=Lookup(table)).fit(
        dd.from_pandas(table["text"], npartitions=2)
    )
    assert tree._coder.reader.factors == (1, 1000)
    assert adjusted_rand_score(y, tree.labels_) == 1
