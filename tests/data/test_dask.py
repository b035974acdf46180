"""Dask arrays, on the local scheduler and on a real cluster of two worker processes."""

import copy
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from models import each_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._data import sample
from sklearn_hmom.datasets import make_single_topic

X = make_single_topic(600, document_length=20, topic_concentration=0.3, random_state=0).data


def stacked(chunks, n_rows):
    meta = sparse.csr_matrix((0, 0))
    parts = [
        da.from_delayed(chunk, (rows, X.shape[1]), dtype=float, meta=meta)
        for chunk, rows in zip(chunks, n_rows, strict=True)
    ]
    return da.concatenate(parts, allow_unknown_chunksizes=True)


def chunked(matrix, chunks=((250, 100, 250), -1)):
    return da.from_array(matrix, chunks=chunks, asarray=False)


def on_disk(folder, load=sparse.load_npz):
    paths = [folder / f"{start}.npz" for start in range(0, 600, 100)]
    for index, path in enumerate(paths):
        sparse.save_npz(path, X[100 * index : 100 * index + 100])
    return stacked([dask.delayed(load)(path) for path in paths], [100] * 6)


@pytest.fixture(scope="module")
def reference():
    return HierarchicalMoMClustering(5).fit(X)


@each_model()
def test_dask_agrees_with_memory(make):
    weights = np.arange(600) % 3
    expected = make(5).fit(X, sample_weight=weights)
    model = make(5).fit(chunked(X), sample_weight=weights)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.components_, expected.components_, atol=1e-7)
    assert_allclose(model.transform(chunked(X)).compute(), expected.transform(X), atol=1e-5)
    assert model.score(chunked(X)) == pytest.approx(expected.score(X))


def test_a_sampled_search_does_not_depend_on_the_chunks(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ENTRIES", 4000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS_PER_CLUSTER", 1)
    expected = HierarchicalMoMClustering("auto").fit(X)
    assert expected.n_clusters_ > 1
    assert_array_equal(HierarchicalMoMClustering("auto").fit_predict(chunked(X)), expected.labels_)


@pytest.mark.parametrize(
    "array",
    [
        chunked(X, (200, 70)),
        chunked(X.toarray(), (200, 70)),
        chunked(X, ((0, 300, 0, 300, 0), -1)),
        stacked([dask.delayed(X[:100]), dask.delayed(X[100:])], [np.nan, np.nan]),
    ],
    ids=["column chunks", "dense", "empty chunks", "unknown sizes"],
)
def test_awkward_chunks(reference, array):
    model = HierarchicalMoMClustering(5).fit(array, sample_weight=np.ones(600))
    assert_array_equal(model.labels_, reference.labels_)
    assert_array_equal(model.predict(array).compute(), reference.labels_)


def test_chunks_on_disk_are_fitted_and_predicted_lazily(reference, tmp_path):
    reads = []
    array = on_disk(tmp_path, lambda path: reads.append(path) or sparse.load_npz(path))
    labels, probabilities = reference.predict(array), reference.transform(array)
    assert (labels.shape, probabilities.shape, reads) == ((600,), (600, 5), [])
    assert_array_equal(labels.compute(), reference.labels_)
    assert_array_equal(HierarchicalMoMClustering(5).fit_predict(array), reference.labels_)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_a_bad_value_in_any_chunk_gives_the_same_error_as_in_memory(value):
    bad = X.astype(float)
    bad.data[-1] = value
    messages = set()
    for data in (bad, chunked(bad)):
        with pytest.raises(ValueError, match="X ") as error:
            HierarchicalMoMClustering().fit(data)
        messages.add(str(error.value))
    assert len(messages) == 1


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (da.ones(5), "2D Dask array"),
        (da.from_array(np.array(["some text"])), "TextVectorizer"),
        (da.ones((4, 4))[:, da.ones(4) > 0], "compute_chunk_sizes"),
        (stacked([dask.delayed(X[:, :5])], [600]), "true shape"),
    ],
)
def test_unusable_arrays_are_refused(array, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalMoMClustering().fit(array)


def test_a_fit_before_distributed_is_imported_leaves_its_settings_alone():
    # This process has imported distributed already, which would hide the fault.
    program = """
import dask, dask.array as da, numpy as np
from sklearn_hmom import HierarchicalMoMClustering
model = HierarchicalMoMClustering(2).fit(da.from_array(9 * np.eye(2).repeat([3, 2], axis=0)))
import distributed
assert dask.config.get("distributed") == dask.config.merge(*dask.config.defaults)["distributed"]
print(model.labels_)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.strip() == "[0 0 0 1 1]", result.stderr


@pytest.mark.skipif(dask.__version__ < "2025", reason="its query planning lacks map_blocks")
def test_arrays_with_query_planning():
    # Dask reads this setting once, on import.
    program = """
import dask
dask.config.set({"array.query-planning": True})
import dask.array as da, numpy as np
from sklearn_hmom import HierarchicalMoMClustering
X = 9 * np.eye(3)[[0, 0, 0, 2, 2]]
lazy = da.from_array(X / 2, chunks=2) * 2
model = HierarchicalMoMClustering(2).fit(lazy, sample_weight=np.ones(5))
assert np.array_equal(model.transform(lazy).compute(), model.transform(X))
print(model.labels_, model.predict(lazy).compute())
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.strip() == "[0 0 0 1 1] [0 0 0 1 1]", result.stderr


def test_overlapping_fits_leave_the_settings_of_dask_alone():
    before = copy.deepcopy(dask.config.config)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda k: HierarchicalMoMClustering(k).fit(chunked(X)), [2, 3, 4, 2]))
    assert dask.config.config == before


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@each_model("tree", "paper-tree", "flat")
def test_on_a_cluster_documents_are_read_by_the_workers_only(client, make, tmp_path):
    def load(path):
        path.with_name(f"{os.getpid()}.reader").touch()
        return sparse.load_npz(path)

    with dask.config.set(scheduler=client):
        model = make(3).fit(on_disk(tmp_path, load))
    assert_array_equal(model.labels_, make(3).fit_predict(X))
    readers = {int(path.stem) for path in tmp_path.glob("*.reader")}
    assert readers == set(client.run(os.getpid).values())


@pytest.mark.skipif(dask.__version__ < "2025", reason="its cluster then hangs on closing")
def test_a_worker_killed_mid_fit_changes_nothing(client, reference, tmp_path):
    def load(path):
        with (tmp_path / "reads").open("a") as log:
            log.write(".")
        # By the ninth read the first pass is over, and the second is under way.
        if (tmp_path / "reads").stat().st_size >= 9:
            with suppress(FileExistsError):  # atomic, so that only one of the workers dies
                (tmp_path / "killed").touch(exist_ok=False)
                os._exit(1)
        return sparse.load_npz(path)

    with dask.config.set(scheduler=client):
        model = HierarchicalMoMClustering(5).fit(on_disk(tmp_path, load))
    assert (tmp_path / "killed").exists()
    assert_array_equal(model.labels_, reference.labels_)
    assert_array_equal(model.tree_.parent, reference.tree_.parent)
    assert_allclose(model.components_, reference.components_)
