"""Merging against recomputing every cost."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sklearn_hmom._fit.options import Settings
from sklearn_hmom._model.centers import Centers
from sklearn_hmom._model.statistics import Statistics
from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom._refine.merge import Merger
from sklearn_hmom._refine.reassign import Partition


def partition_of(counts, overlap):
    statistics = Statistics(sparse.csr_array(counts, dtype=float), overlap.sum(axis=1) / 2)
    return Partition.of(Centers(statistics, 1.0), overlap)


def cheapest_pair(counts, overlap, groups, evenness):
    masses, overlap = counts.sum(axis=1), overlap / overlap.sum()
    roots = np.sqrt(counts / masses[:, None])

    def cost(pair):
        a, b = (groups == group for group in pair)
        gap = np.average(roots[a], 0, masses[a]) - np.average(roots[b], 0, masses[b])
        ward = gap @ gap / (1 / masses[a].sum() + 1 / masses[b].sum())
        return ward * (overlap[a].sum() * overlap[b].sum()) ** evenness / overlap[a][:, b].sum()

    return min(combinations(np.unique(groups), 2), key=cost)


@pytest.mark.parametrize("build", available_builds())
@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from([0.5, 0.8, 1.0]))
def test_every_merge_is_the_cheapest_by_brute_force(build, seed, n_clusters, evenness):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.exponential(3, (n_clusters, 1)), (n_clusters, 30)) + np.eye(30)[0]
    overlap = rng.exponential(size=(n_clusters, n_clusters))
    overlap += overlap.T
    with using(build):
        merger = Merger(partition_of(counts, overlap), evenness, 1e-12)
        while merger.n_alive > 1:
            pair = merger.best_pair()
            assert set(pair) == set(cheapest_pair(counts, overlap, merger.group, evenness))
            merger.merge(*pair)


@pytest.mark.parametrize("build", available_builds())
def test_a_cluster_that_takes_in_a_theme_cannot_take_another(build):
    partition = partition_of(np.array([[60, 40], [59, 41], [55, 45], [1, 99]]), 1 + 9 * np.eye(4))
    with using(build):
        merger = Merger(partition, 1, 1e-9, apart=np.array([False, True, True, False]))
        merger.merge_down(2, 0.0, strict=False)
    assert merger.group[0] == merger.group[1] != merger.group[2]


@pytest.mark.parametrize(("border", "pair"), [(0.1, {2, 3}), (400, {0, 1})])
def test_the_halves_of_a_large_class_go_before_two_small_classes(border, pair):
    counts = np.array([[600, 400, 0, 0], [400, 600, 0, 0], [0, 0, 9, 1], [0, 0, 1, 9]])
    overlap = np.diag([1000, 1000, 10, 10]) + 0.1
    overlap[0, 1] = overlap[1, 0] = border
    assert set(Merger(partition_of(counts, overlap), 0.5, 1e-9).best_pair()) == pair


def test_a_sharp_subtopic_joins_its_topic_before_two_large_topics_join():
    counts = np.array([[600, 400, 0, 0, 0], [0, 400, 600, 0, 0], [0, 0, 0, 900, 100]])
    counts = np.vstack([counts, [0, 0, 0, 40, 60]])
    overlap = np.diag([1000, 1000, 1000, 100]) + 0.01
    overlap[0, 1] = overlap[1, 0] = 50
    partition = partition_of(counts, overlap)
    assert set(Merger(partition, 0.5, 1e-9).best_pair()) == {0, 1}
    assert set(Merger(partition, 0.5, Settings.min_confusion).best_pair()) == {2, 3}


def test_a_stray_that_nothing_is_confused_with_goes_first():
    counts = np.array([[600, 400, 0], [400, 600, 0], [0, 0, 9]])
    overlap = np.array([[900, 100, 0], [100, 900, 0], [0, 0, 2.0]])
    merger = Merger(partition_of(counts, overlap), 0.5, 1e-9)
    assert 2 not in merger.best_pair()
    assert 2 in merger.best_pair(min_support=10)


def test_coarser_memberships_outweigh_a_small_difference_in_words():
    partition = partition_of(np.array([[60, 40], [55, 45], [45, 55]]), 1 + 9 * np.eye(3))
    assert set(Merger(partition, 1, 1e-9).best_pair()) == {0, 1}
    memberships = sparse.csr_array([[9.0, 1], [1, 9], [2, 8]])
    assert set(Merger(partition._replace(memberships=memberships), 1, 1e-9).best_pair()) == {1, 2}
