"""Threads, blocks, sampling, progress and interruption."""

import sys

import numpy as np
import pytest
from models import assert_sound, each_model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_info

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._data import corpus, sample, threads
from sklearn_hmom._fit import options
from sklearn_hmom.datasets import make_single_topic

CORPUS = make_single_topic(2000, document_length=20, topic_concentration=0.5, random_state=0)
X = CORPUS.data


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_BLOCK_ENTRIES", 5000)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ENTRIES", 8000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS_PER_CLUSTER", 10)


@each_model()
def test_blocks_and_threads_do_not_change_the_model(make, request):
    whole = make(5).fit(X)
    request.getfixturevalue("small_blocks")
    serial, threaded = make(5).fit(X), make(5, n_jobs=3).fit(X)
    assert_array_equal(threaded.transform(X), serial.transform(X))
    assert_array_equal(threaded.labels_, whole.labels_)
    assert_allclose(threaded.components_, whole.components_, atol=1e-7)


def test_an_error_in_any_block_reaches_the_caller(small_blocks):
    for row in (0, 1000, 1999):
        bad = X.copy()
        bad.data[bad.indptr[row]] = -1
        with pytest.raises(ValueError, match="Negative values"):
            HierarchicalMoMClustering(n_jobs=3).fit(bad)


def test_blas_is_held_to_one_thread_while_ours_run():
    def blas_threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = blas_threads()
    with threads.thread_pool(2):
        assert set(blas_threads()) <= {1}
    assert blas_threads() == before


@each_model("tree", "flat")
def test_a_sampled_search_labels_everything_whatever_the_row_order(make, request):
    complete = adjusted_rand_score(CORPUS.target, make(5).fit_predict(X))
    request.getfixturevalue("small_sample")
    model, order = make(5).fit(X), np.random.default_rng(0).permutation(2000)
    assert_sound(model, X)
    assert adjusted_rand_score(CORPUS.target, model.labels_) > complete - 0.02 > 0.9
    assert_array_equal(make(5).fit_predict(X[order]), model.labels_[order])


def test_a_sample_of_copies_is_drawn_again_until_it_has_them_all(small_sample):
    target = np.arange(30_000) % 3
    data = np.array([[5, 4, 1, 0, 0, 0], [0, 1, 5, 4, 0, 0], [1, 0, 0, 0, 4, 5]])[target]
    assert adjusted_rand_score(target, HierarchicalMoMClustering(3).fit_predict(data)) == 1


def test_an_interrupted_fit_leaves_the_estimator_as_it_was(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    fresh, fitted = HierarchicalMoMClustering(5), HierarchicalMoMClustering(5).fit(X)
    labels = fitted.labels_
    monkeypatch.setattr(options, "build_tree", interrupt)
    for model in (fresh, fitted):
        with pytest.raises(KeyboardInterrupt):
            model.fit(X[:500, :100])
    with pytest.raises(NotFittedError):
        fresh.predict(X)
    assert_array_equal(fitted.labels_, labels)
    assert_array_equal(fitted.predict(X), labels)


@each_model("tree", "paper-tree", "lda")
def test_progress_is_a_bar_or_plain_lines_or_nothing(make, capsys, monkeypatch):
    make(5).fit(X[:300])
    assert capsys.readouterr() == ("", "")
    make(5, verbose=True).fit(X[:300])
    assert "100%" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "tqdm", None)
    make(5, verbose=True).fit(X[:300])
    stages = [line.split(": ")[1] for line in capsys.readouterr().err.splitlines()]
    assert stages[:2] + stages[-2:] == ["reading", "solving moments", "labeling", "done"]
