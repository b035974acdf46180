import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, typical_documents
from sklearn_hmom.datasets import make_nested_topics

X = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0, 0],
        [900, 5, 30, 20, 0, 0, 0, 0],  # hockey, rambling
        [0, 0, 9, 0, 0, 0, 0, 0],  # hockey, one word repeated
        [1, 1, 3, 2, 0, 0, 0, 0],  # hockey
        [0, 9, 0, 0, 3, 2, 0, 0],  # baseball
        [1, 0, 0, 0, 0, 0, 6, 4],  # space
    ]
)


def test_covering_the_distinctive_words_ranks_first_and_empty_rows_never(news):
    assert typical_documents(news, X) == [[3, 2, 1], [4], [5]]
    assert typical_documents(news, X, 1) == [[3], [4], [5]]


def test_a_bare_key_word_is_not_the_best_example(plant):
    model = plant([0], [[90, 20, 20, 0, 9, 9, 9, 9], [0, 0, 0, 90, 9, 9, 9, 9]], [90, 90])
    rows = [[1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0, 0, 0], [1, 0, 0, 0, 1, 1, 1, 1]]
    assert typical_documents(model, rows, 1)[0] == [1]


def test_nodes_may_nest_and_repeat(news):
    sport, hockey, root, again = typical_documents(news, X, 9, nodes=[1, 3, 0, 1])
    assert sport == again
    assert (sport[0], sorted(sport)) == (4, [1, 2, 3, 4])
    assert hockey == [3, 2, 1]
    assert sorted(root) == [1, 2, 3, 4, 5]


def test_a_node_without_documents_gets_none(news):
    assert typical_documents(news, X[5:]) == [[], [], [0]]
    assert typical_documents(news, X, nodes=[2]) == [[5]]
    assert typical_documents(news, X, nodes=[]) == []


@pytest.mark.parametrize("convert", [sparse.coo_matrix, np.ndarray.tolist, da.from_array])
def test_every_format_gives_the_same_rows(news, convert):
    assert typical_documents(news, convert(X), 2, nodes=[3, 2]) == [[3, 2], [5]]


@pytest.mark.parametrize("refine", [True, False])
def test_rows_belong_to_their_node_however_it_is_asked_for(refine):
    counts = make_nested_topics(random_state=0).data
    model = HierarchicalMoMClustering(8, refine=refine).fit(counts)
    paths = model.decision_path(counts).toarray()
    by_node = typical_documents(model, counts, 3, nodes=range(15))
    for node, rows in enumerate(by_node):
        assert paths[rows, node].tolist() == [1, 1, 1]
    assert typical_documents(model, counts, 3) == [by_node[node] for node in model.tree_.leaves]
    cut = model.cut(3)
    assert typical_documents(cut, counts, 3) == [by_node[node] for node in cut.tree_.leaves]


@pytest.mark.parametrize("convert", [np.array, normalize, lambda X: da.from_array(X, chunks=7)])
def test_copies_and_near_copies_are_left_out(plant, convert):
    model = plant([], [[50] * 8 + [1] * 40], [1])
    original, other = np.r_[[1] * 8, [0] * 40], np.r_[[1] * 4, [0] * 42, 1, 1]
    reposts = original + np.eye(48)[8:]
    X = convert(np.vstack([original, original, 2 * original, reposts, other, other]))
    assert typical_documents(model, X, 3) == [[0, 43]]
    # Where all rows fill in one template, they still are not exact copies.
    assert typical_documents(model, convert(reposts[[0, 0, 1, 2]]), 3) == [[0, 2, 3]]


def test_long_documents_over_few_words_are_no_copies():
    counts = make_nested_topics(60, document_length=5000, random_state=0).data
    model = HierarchicalMoMClustering(2).fit(counts)
    assert sum(map(len, typical_documents(model, counts, 60))) == 60


def test_flat_nodes_are_topics(texts):
    pipe = make_pipeline(CountVectorizer(), SIDIWO(2)).fit(texts)
    (rows,) = typical_documents(pipe, texts, 3, nodes=[1])
    assert pipe[-1].labels_[rows].tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="topic numbers from 0 to 1"):
        typical_documents(pipe, texts, nodes=[2])


def test_texts_and_counts_are_not_mixed_up(texts):
    pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    with pytest.raises(ValueError, match="Pass the texts"):
        typical_documents(pipe, pipe[0].transform(texts))
    with pytest.raises(ValueError, match="needs word counts"):
        typical_documents(pipe[-1], texts)
    with pytest.raises(ValueError, match="n=0 is not valid"):
        typical_documents(pipe, texts, 0)


def test_examples_cover_a_cluster_and_not_only_its_most_distinctive_part():
    rng = np.random.default_rng(0)

    def tickets(n, words):
        return [f"{words} {' '.join(f'w{w}' for w in rng.choice(90, 4))}" for _ in range(n)]

    parts = [
        tickets(25, f"topup {part}") for part in ("apple pay watch", "failed", "limit", "auto")
    ]
    texts = [*np.ravel(parts), *tickets(100, "exchange rate")]
    pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    rows = typical_documents(pipe, texts, 4)[pipe[1].labels_[0]]
    assert sorted(row // 25 for row in rows) == [0, 1, 2, 3]
