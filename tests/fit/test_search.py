"""The steps of the default recipe, each on data that needs it."""

import numpy as np
import pytest
from refining import as_it_is, centers_of, prose, scipy_docs, tree
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom._data import sample
from sklearn_hmom._fit import coarse, search
from sklearn_hmom._fit.options import Settings
from sklearn_hmom._refine.merge import merge_order
from sklearn_hmom.datasets import make_nested_topics, make_single_topic


def planted(shares, n_documents, n_words, length, seed=0):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.ones(n_words), len(shares))
    target = np.repeat(
        np.arange(len(shares)), np.rint(np.multiply(shares, n_documents)).astype(int)
    )
    sizes = length * np.bincount(target)
    words = np.concatenate(
        [rng.choice(n_words, n, p=p) for n, p in zip(sizes, topics, strict=True)]
    )
    ends = length * np.arange(len(target) + 1)
    return sparse.csr_array((np.ones(len(words)), words, ends), (len(target), n_words)), target


def round_sizes(monkeypatch, model, X):
    sizes, reassign = [], search.reassign

    def counted(cleaned, labels, *args, **kwargs):
        sizes.append(len(set(labels)))
        return reassign(cleaned, labels, *args, **kwargs)

    monkeypatch.setattr(search, "reassign", counted)
    monkeypatch.setattr(coarse, "reassign", counted)
    model.fit(X)
    return sizes


def test_rounds_go_from_three_times_the_clusters_down(monkeypatch):
    sizes = round_sizes(monkeypatch, tree(8), prose(2000)[0])
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[3:]) == (24, [8, 3, 2])  # the last two are coarse rounds


@pytest.mark.parametrize(
    ("n_documents", "n_clusters", "start"),
    [(1200, 12, 96), (1200, 5, 25), (1200, 2, 6), (600, 12, 60), (200, 12, 36)],
)
def test_few_documents_start_finer_as_far_as_they_go(monkeypatch, n_documents, n_clusters, start):
    assert round_sizes(monkeypatch, tree(n_clusters), prose(n_documents)[0])[0] == start


@pytest.mark.parametrize(("n_clusters", "start"), [(3, 18), (9, 36), (20, 60)])
def test_short_documents_start_finer(monkeypatch, n_clusters, start):
    X, _ = prose(2400, length=8)
    assert round_sizes(monkeypatch, tree(n_clusters), X)[0] == start


def test_short_documents_get_more_lanczos_steps():
    short, long = (
        Settings().for_search(5000, 5000 * length, 10, choose=False, guided=False)
        for length in (10, 100)
    )
    assert short.n_split_steps > long.n_split_steps


def test_few_documents_get_better_clusters_from_more_passes():
    X, target = prose(600, length=10)
    with_it, without = (
        np.mean([adjusted_rand_score(target, tree(4, s, **more).fit_predict(X)) for s in range(8)])
        for more in ({}, {"few_documents": 0})
    )
    assert with_it > without + 0.05


def test_a_large_cluster_does_not_drain_the_fine_partition():
    X, target = prose(1200, n_topics=12, length=8)
    cleaned, start = as_it_is(X[:, X.any(axis=0)]), np.maximum(target, 5)

    def drained(settings):
        labels = next(search.rounds(cleaned, start, 2, 0.0, settings)).labels
        return np.mean(labels[target > 5] == 0)

    assert drained(Settings()) < drained(Settings(fine_size_power=0.5)) / 2


def test_the_tree_is_merged_by_where_the_leaves_go_in_coarser_rounds(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "sklearn_hmom._fit.tree.merge_order",
        lambda *args: seen.append(args[0]) or merge_order(*args),
    )
    corpus = make_nested_topics(random_state=0)
    tree(8).fit(corpus.data)
    memberships = seen[0].memberships.toarray()
    assert memberships.shape == (8, 3 + 2)
    for level in memberships[:, :3], memberships[:, 3:]:
        assert (level.max(axis=1) > 0.9 * level.sum(axis=1)).all()


def test_coarse_rounds_read_a_share_of_each_leaf_but_enough_of_a_small_one():
    X, target = prose(1200)
    cleaned = as_it_is(X[:, X.any(axis=0)])
    leaves = search.last_round(cleaned, target, 4, 0.0, Settings())
    labels = np.repeat(np.arange(4), [800, 300, 60, 40])
    settings = Settings(coarse_entries=cleaned.block.counts.nnz / 4, coarse_rows=50)
    read = coarse.with_memberships(
        cleaned, leaves._replace(labels=labels), settings
    ).memberships.sum(axis=1)
    assert read.tolist() == [200, 75, 50, 40]


def test_overgrowth_finds_topics_that_the_first_splits_cut_through():
    X, target = prose(1200, n_topics=20, length=60)
    with_it, without = (
        np.mean([adjusted_rand_score(target, tree(20, s, **more).fit_predict(X)) for s in (0, 1)])
        for more in ({}, {"overgrowth": 1, "fine_overgrowth": 1})
    )
    assert with_it > max(without + 0.03, 0.8)


@pytest.mark.parametrize("estimator", [HierarchicalMoMClustering, SIDIWO])
def test_scaling_words_lets_topics_show_through_a_few_frequent_ones(estimator):
    rng = np.random.default_rng(0)
    target, style = rng.integers(2, size=(2, 600))
    frequent = rng.multinomial(30, np.array([[0.65, 0.35], [0.35, 0.65]])[style])
    X = np.hstack([frequent, rng.multinomial(20, np.eye(2).repeat(50, axis=1)[target] / 50)])
    # Documents are equally long, so the two weightings differ only in scaling the words.
    scaled, plain = (
        adjusted_rand_score(target, estimator(2, weighting=weighting, refine=False).fit_predict(X))
        for weighting in ("balanced", "pooled")
    )
    assert plain < 0.5 < 0.95 < scaled


def test_a_rare_topic_comes_before_pieces_of_a_large_one():
    X, target = planted([0.6, 0.3, 0.095, 0.005], 30_000, 2000, 25)

    def purity(labels):
        return np.mean(target[labels == np.bincount(labels[target == 3]).argmax()] == 3)

    assert purity(tree(4, misfit_share=0).fit_predict(X)) < 0.2
    assert purity(tree(4).fit_predict(X)) > 0.8


def test_words_that_the_sample_missed_count_once_the_whole_corpus_is_read(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ENTRIES", 4000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS_PER_CLUSTER", 10)
    X, target = planted([0.5, 0.5], 6000, 600, 20)
    model = tree(2).fit(X)
    assert adjusted_rand_score(target, model.labels_) > 0.85
    is_used = X.sum(axis=0) > 0
    assert (model.word_weights_[is_used] > 0).all()
    assert (centers_of(model).statistics.counts.sum(axis=0) > 0).all()


def test_overlapping_topics_are_not_biased_by_their_hard_clusters():
    corpus = make_single_topic(
        40_000, n_words=20, n_topics=2, document_length=5, topic_concentration=2, random_state=0
    )
    model = tree(2).fit(corpus.data)
    hard = np.eye(2)[model.labels_].T @ corpus.data

    def error(topics):
        return min(np.abs(topics[::step] - corpus.components).sum() for step in (1, -1))

    assert error(model.components_) < error(hard / hard.sum(axis=1, keepdims=True)) / 3


def test_raw_text_keeps_its_accuracy():
    X, target, _ = scipy_docs()
    scores = [normalized_mutual_info_score(target, tree(8, s).fit_predict(X)) for s in range(3)]
    assert np.mean(scores) > 0.6


@pytest.mark.parametrize("n_documents", [40, 100])
def test_auto_finds_topics_in_few_documents(n_documents):
    X, _ = prose(n_documents, n_topics=3, length=150)
    assert HierarchicalMoMClustering("auto").fit(X).n_clusters_ == 3
    X, _ = prose(n_documents, n_topics=1, length=150)
    assert HierarchicalMoMClustering("auto").fit(X[:, :600]).n_clusters_ == 1
