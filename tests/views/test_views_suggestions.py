import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_hmom import HierarchicalMoMClustering, TopicTree, suggest_documents
from sklearn_hmom._views import suggestions

N_SUBJECTS, SIZE = 12, 20
SUBJECTS = np.arange(N_SUBJECTS * SIZE) // SIZE


@pytest.fixture(scope="module")
def texts():
    """Twelve subjects, each with six words of its own. The tree has only three themes."""
    rng = np.random.default_rng(0)
    return np.array(
        [
            " ".join(f"{'abcdefghijkl'[subject]}word{'uvwxyz'[n]}" for n in rng.choice(6, 9))
            for subject in SUBJECTS
        ],
        dtype=object,
    )


@pytest.fixture(scope="module")
def tree(texts):
    return TopicTree(3).fit(texts)


def test_every_subject_gets_a_row_before_any_gets_two(tree, texts):
    rows = suggest_documents(tree, texts, 24)
    assert sorted(SUBJECTS[rows[:12]]) == list(range(12))
    assert np.array_equal(suggest_documents(tree=tree, X=texts, n=12), rows[:12])


def test_reviewed_rows_cover_their_subjects(tree, texts):
    y = np.where(np.isin(np.arange(len(texts)), suggest_documents(tree, texts, 8)), "Read", "-")
    unread = sorted(set(SUBJECTS) - set(SUBJECTS[y == "Read"]))
    assert sorted(SUBJECTS[suggest_documents(tree, texts, 4, y=y)]) == unread
    assert sorted(SUBJECTS[suggest_documents(tree.move(texts, y), texts, 4)]) == unread


def test_a_taught_tree_asks_about_its_doubts(texts):
    texts, is_even = texts[SUBJECTS < 5], SUBJECTS[SUBJECTS < 5] % 2 == 0
    y = np.where(is_even, "Even", "Odd").astype(object)
    y[80::2], y[np.arange(100) % SIZE >= 10] = "Odd", ""  # the reviews of subject 4 disagree
    taught = TopicTree(2).fit(texts).refit(texts, y)
    assert SUBJECTS[suggest_documents(taught, texts, 2)].tolist() == [4, 4]


def test_a_text_with_many_copies_comes_first_and_once(tree, texts):
    X = ["", None, "...", *texts, *["No comment", "no  comment"] * 30]
    rows = suggest_documents(tree, X, len(X))
    assert sorted(rows) == list(range(len(X)))
    assert np.flatnonzero(rows >= 3 + len(texts))[:2].tolist() == [0, 1 + len(set(texts))]
    assert sorted(rows[-3:]) == [0, 1, 2]


def test_excluded_rows_and_more_rows_than_are_compared(tree, texts, monkeypatch):
    monkeypatch.setattr(suggestions, "MAX_COMPARED", 30)
    rows = suggest_documents(tree, texts, 60, exclude=SUBJECTS > 2)
    assert sorted(SUBJECTS[rows[:3]]) == [0, 1, 2]
    assert sorted(rows) == list(range(60))
    with pytest.raises(ValueError, match="more than the 60 rows"):
        suggest_documents(tree, texts, 61, exclude=SUBJECTS > 2)
    assert suggest_documents(tree, texts, 0, exclude=SUBJECTS >= 0).tolist() == []


def test_forms_of_input(tree, texts):
    dd = pytest.importorskip("dask.dataframe")
    expected, column = suggest_documents(tree, texts, 5), pd.Series(texts, index=SUBJECTS)
    for X in iter(texts), column, pl.Series(list(texts)), dd.from_pandas(column, npartitions=3):
        assert np.array_equal(suggest_documents(tree, X, 5), expected)


def test_passages_and_vectors(texts):
    vectors = np.eye(12)[SUBJECTS] + np.random.default_rng(0).random((len(texts), 12)) / 20
    table = pd.DataFrame({"text": texts, "vector": list(vectors)})
    for tree, X in (TopicTree(3, passages=True), texts + ". Thanks."), (TopicTree(3), table):
        assert sorted(SUBJECTS[suggest_documents(tree.fit(X), X, 12)]) == list(range(12))


def test_other_models_pass_their_proportions(tree, texts):
    counts = tree.vectorizer_.transform(texts)
    model = HierarchicalMoMClustering(3).fit(counts)
    with pytest.raises(TypeError, match="proportions"):
        suggest_documents(model, counts, 3)
    rows = suggest_documents(X=model.transform(counts), n=3)
    assert len(set(model.labels_[rows])) > 1
