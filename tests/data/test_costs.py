"""What a call may cost in memory, and what it may do to the process."""

import inspect
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier, get_ident

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from refining import centers_of
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom._data import memory
from sklearn_hmom._data.corpus import add_up
from sklearn_hmom._data.threads import thread_pool
from sklearn_hmom._numeric.sharing import share_work
from sklearn_hmom.datasets import make_single_topic

X = make_single_topic(400, random_state=0).data


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def widened(matrix, factor):
    columns = matrix.indices.astype(np.int64) * factor
    shape = matrix.shape[0], matrix.shape[1] * factor
    return sparse.csr_array((matrix.data, columns, matrix.indptr), shape)


def test_unused_columns_cost_nothing():
    wide, model = widened(X, 2**24), HierarchicalMoMClustering(5)
    assert peak_bytes(lambda: model.fit(wide).predict(wide[:1])) < 2e7
    assert_array_equal(model.labels_, HierarchicalMoMClustering(5).fit_predict(X))


def test_a_notebook_does_not_build_the_dense_components():
    wide = HierarchicalMoMClustering(5).fit(widened(X, 2**12))
    assert peak_bytes(lambda: inspect.getmembers(wide)) < 1e6
    assert wide.components_.shape == (5, 2**12 * X.shape[1])
    assert {"components_", "predict"} <= set(dir(HierarchicalMoMClustering(5).fit(X)))


def test_transform_needs_little_beyond_its_result():
    model = HierarchicalMoMClustering(100, refine=False).fit(X)
    words = np.arange(50_000) % X.shape[1]
    many = sparse.csr_array((np.ones(50_000), words, np.arange(50_001)), (50_000, X.shape[1]))
    assert peak_bytes(lambda: model.transform(many)) < 1.3 * 8 * 50_000 * 100


def test_work_beyond_the_memory_is_refused_with_a_remedy(monkeypatch):
    model = HierarchicalMoMClustering(5).fit(X)
    monkeypatch.setattr(memory, "memory_limit", lambda: 5000)
    with pytest.raises(MemoryError, match=r"shape \(400, 5\) needs .* in batches"):
        model.transform(X)
    with pytest.raises(MemoryError, match="top_words"):
        _ = model.components_
    with pytest.raises(MemoryError, match="Ask for fewer"):
        SIDIWO(5).fit(X)
    assert_array_equal(model.predict(X), model.labels_)


def test_a_refused_allocation_gets_the_remedy_too(monkeypatch):
    assert memory.memory_limit() > 2**27
    monkeypatch.setattr(memory, "memory_limit", lambda: np.inf)
    monkeypatch.setattr(np, "empty", lambda *_: (_ for _ in ()).throw(MemoryError))
    with pytest.raises(MemoryError, match="Try less"):
        memory.allocate((2, 2), float, "Try less.")


def test_blas_is_restored_by_the_last_of_overlapping_calls():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with ExitStack() as second:
            with thread_pool(1):
                second.enter_context(thread_pool(1))
            assert blas_threads() <= {1}
        assert blas_threads() == before


def test_all_threads_work_at_once_and_results_keep_their_order():
    barrier = Barrier(3, timeout=60)
    with thread_pool(3):
        results = list(share_work(lambda n: (n, barrier.wait(), get_ident()), range(9)))
    assert [result[0] for result in results] == list(range(9))
    assert len({result[2] for result in results}) == 3


def test_an_interruption_drops_the_work_that_has_not_begun():
    barrier, begun, caller = Barrier(2, timeout=60), [], get_ident()

    def work(item):
        begun.append(item)
        if item < 2:
            barrier.wait()
        if get_ident() == caller:
            raise KeyboardInterrupt
        np.sort(np.arange(10**5))

    with pytest.raises(KeyboardInterrupt), thread_pool(2):
        list(share_work(work, range(10**5)))
    assert len(begun) < 10**4


def test_one_model_predicts_from_many_threads():
    model = HierarchicalMoMClustering(5).fit(X)
    with ThreadPoolExecutor(4) as threads:
        for labels in threads.map(model.predict, [X] * 8):
            assert_array_equal(labels, model.labels_)


def test_a_sum_over_many_blocks_holds_only_a_few_of_them():
    term = sparse.csr_array(np.arange(100_000.0).reshape(20, -1) % 3)

    def total():
        return add_up(term * number for number in range(40))

    assert_array_equal(total().toarray(), term.toarray() * sum(range(40)))
    assert peak_bytes(total) < 8 * term.toarray().nbytes


def test_a_fit_keeps_no_tables_for_scoring_until_they_are_needed():
    model = HierarchicalMoMClustering(5).fit(X)
    assert "mixture" not in vars(centers_of(model))
    model.predict(X)
    assert "mixture" in vars(centers_of(model))
