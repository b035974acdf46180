"""Kernels that are missing or do not load give way, each by itself."""

import importlib

import pytest
from numpy.testing import assert_array_equal

from sklearn_hmom import HierarchicalMoMClustering, show_config
from sklearn_hmom._numeric import compiled
from sklearn_hmom.datasets import make_single_topic

pytestmark = pytest.mark.skipif(len(compiled.available_builds()) < 2, reason="needs kernels")


@pytest.fixture
def block(monkeypatch):
    """Return a function that makes the modules whose names hold a string fail to load."""

    def forget():
        compiled._load.cache_clear()
        compiled.available_builds.cache_clear()

    def block(part):
        def import_module(name):
            if part in name.rpartition(".")[2]:
                raise ImportError("invalid ELF header")
            return importlib.import_module(name)

        monkeypatch.delenv(compiled.SWITCH, raising=False)
        monkeypatch.setattr(compiled, "_build", None)
        monkeypatch.setattr(compiled, "_load_errors", {})
        monkeypatch.setattr(compiled, "import_module", import_module)
        forget()

    yield block
    forget()


@pytest.mark.parametrize("name", compiled._FILES)
def test_one_broken_kernel_leaves_the_others(block, capsys, name):
    X = make_single_topic(200, n_words=60, random_state=0).data
    expected = HierarchicalMoMClustering(2).fit(X).labels_
    block(f"{name}_")
    assert [each for each in compiled._FILES if not compiled.compiled_module(each)] == [name]
    assert_array_equal(HierarchicalMoMClustering(2).fit(X).labels_, expected)
    show_config()
    first, second, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("kernels: partly compiled")
    assert second == f"  {name} does not load: invalid ELF header"


def test_a_broken_avx2_build_gives_way_to_the_portable_one(block):
    block("rows_avx2")
    assert compiled.compiled_module("rows").__name__.endswith("rows_portable")


def test_numpy_runs_if_nothing_loads(block, capsys):
    block("_")
    assert compiled.available_builds() == ("numpy",)
    show_config()
    assert "rows does not load: invalid ELF header" in capsys.readouterr().out
    with pytest.raises(ValueError, match="cannot run here"), compiled.using("portable"):
        pass
