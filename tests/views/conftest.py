"""Models whose trees are known exactly, so that the views' output can be too."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from sklearn_hmom import HierarchicalMoMClustering, TopicTree
from sklearn_hmom._data.vocabulary import Vocabulary
from sklearn_hmom._model.mixture import estimate_mixture
from sklearn_hmom._model.routing import Routing
from sklearn_hmom._model.statistics import Statistics
from sklearn_hmom._model.topic_model import TopicModel
from sklearn_hmom._model.tree import build_tree


def plant_tree(
    split_nodes, counts, sizes, *, columns=None, n_features=None, usage=None, word_weights=None
):
    """Return a fitted tree with the given splits, and word counts and sizes by leaf."""
    counts, sizes = sparse.csr_array(counts, dtype=float), np.asarray(sizes)
    model = HierarchicalMoMClustering(len(sizes))
    model.n_features_in_ = n_features or counts.shape[1]
    model.labels_ = np.repeat(np.arange(len(sizes)), sizes)
    tree = build_tree(np.array(split_nodes, dtype=np.intp), sizes, counts)
    words = np.arange(counts.shape[1]) if columns is None else columns
    vocabulary = Vocabulary(words, model.n_features_in_, has_counts=True)
    statistics = Statistics(counts, sizes.astype(float))
    topics = estimate_mixture(statistics)
    if usage is not None:
        usage = Statistics(sparse.csr_array(usage, dtype=float), statistics.sizes)
    model._model = TopicModel(
        vocabulary, statistics, topics, Routing.of(topics), tree, word_weights, usage
    )
    return model


@pytest.fixture(scope="session")
def plant():
    return plant_tree


@pytest.fixture(scope="session")
def with_tree():
    """Return a copy of a model with these names by node, and other ids, as edits leave it."""

    def make(model, names, ids=None):
        edited = model.rename(nodes=dict(enumerate(names)))
        taxonomy = edited._model.taxonomy
        for cluster, id_ in enumerate([] if ids is None else ids):
            taxonomy = taxonomy.changing(cluster, id=id_)
        edited._model = replace(edited._model, taxonomy=taxonomy)
        return edited

    return make


@pytest.fixture
def words():
    return ["the", "team", "puck", "ice", "bat", "pitch", "orbit", "moon"]


@pytest.fixture
def news():
    """Node 1 is sport, with hockey (node 3) and baseball (node 4); node 2 is space."""
    counts = [
        [900, 500, 300, 200, 0, 0, 0, 0],
        [900, 500, 0, 0, 280, 190, 0, 0],
        [900, 0, 0, 0, 0, 0, 600, 400],
    ]
    return plant_tree([0, 1], counts, [1200, 30, 20])


@pytest.fixture(scope="session")
def grouped():
    """Make a TopicTree with Late (30) and Lost (20) in Delivery, Cards (10) in Money, and Other."""

    @cache
    def make(n_blank=0, **options):
        themes = ["parcel late courier", "parcel lost missing", "card declined pay"]
        tree = TopicTree(3, **options).fit(np.repeat([*themes, ""], [30, 20, 10, n_blank]))
        names = zip(tree.predict(themes).tolist(), ["Late", "Lost", "Cards"], strict=True)
        return tree.rename(dict(names)).group({"Delivery": ["Late", "Lost"], "Money": ["Cards"]})

    return make


@pytest.fixture(scope="session")
def deep():
    """A chain 1,100 splits deep, past Python's recursion limit. Cluster i alone uses word i."""
    return plant_tree([0, *range(1, 2199, 2)], 50 * sparse.eye_array(1101), [1] * 1101)


@pytest.fixture(scope="session")
def balanced():
    """Make a bushy tree of any size, in which cluster i alone uses the words 6i to 6i + 5."""

    def make(n_leaves):
        counts = sparse.kron(sparse.eye_array(n_leaves), [[60, 50, 40, 30, 20, 10]], format="csr")
        return plant_tree(range(n_leaves - 1), counts, 10 + np.arange(n_leaves))

    return make


@pytest.fixture(scope="session")
def texts():
    """Twelve texts on sport, then eight on space."""
    rng = np.random.default_rng(0)
    sport, space = ["goal", "team", "match"], ["orbit", "moon", "rocket"]
    return [" ".join(rng.choice(topic, 15)) for topic in [sport] * 12 + [space] * 8]
