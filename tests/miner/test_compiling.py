"""The cache of compiled kernels is used only for the source and the processor that it was made for."""

import shutil

import llvmlite.binding
import pytest

from miner.kernels import cache
from miner.mining import compiler
from miner.mining.driver import warm_up


@pytest.fixture
def forget():
    def clear():
        for cached in (cache._source, cache._imports, compiler._marker, compiler._target):
            cached.cache_clear()

    yield clear
    clear()


@pytest.fixture
def compiled():
    compiler.compile_kernels("closure")
    warm_up("closure")
    assert compiler.is_compiled("closure")


def test_another_processor_compiles_again(compiled, forget, monkeypatch):
    monkeypatch.setattr(llvmlite.binding, "get_host_cpu_name", lambda: "another")
    forget()
    assert not compiler.is_compiled("closure")


@pytest.mark.parametrize(
    ("edited", "stays"), [("mining/budget.py", False), ("data/baskets.py", False), ("output/csv.py", True)]
)
def test_only_an_edit_that_kernels_can_see_compiles_again(compiled, forget, monkeypatch, tmp_path, edited, stays):
    shutil.copytree(cache.ROOT / "miner", tmp_path / "miner", ignore=shutil.ignore_patterns("__pycache__", "*.js"))
    with (tmp_path / "miner" / edited).open("a") as source:
        source.write("# edited\n")
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    forget()
    assert compiler.is_compiled("closure") == stays
