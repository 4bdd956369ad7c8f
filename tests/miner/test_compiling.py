"""The cache of compiled kernels is used only for the source and the processor that it was made for."""

import shutil
import subprocess
import sys

import llvmlite.binding
import pytest

from miner.engines import ENGINES
from miner.kernels import cache
from miner.mining import compiler
from miner.mining.driver import warm_up

COMPILED_LATER = """
import os, sys, numpy as np
from miner.kernels.jit import kernel
from miner.mining.driver import exercise
exercise("closure")
os.environ["NUMBA_CACHE_DIR"] = sys.argv[1]
print(kernel(lambda count: np.sum(np.arange(count) ** 2))(4))
"""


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


def test_chance_figures_need_no_kernel_beyond_those_compiled_for_them():
    compiler.compile_kernels("chance")
    script = """
import miner
from miner.analysis import association
miner.mine([["tea", "jam"], ["tea", "milk"]] * 9, chance=True)[0]
counting = association.count_bundles.stats
print(len(counting.cache_hits), len(counting.cache_misses), len(association.best_additions.signatures))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "0", "0"]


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


@pytest.mark.parametrize("kernels", [*ENGINES, "excess", compiler.COMPARE])
def test_a_new_process_runs_cached_kernels_without_loading_what_numba_compiles_with(kernels):
    warm_up(kernels)
    program = f"import sys, miner.mining.driver as driver; driver.exercise({kernels!r}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=cache.ROOT, capture_output=True, text=True, check=True)
    assert "numba.np.arraymath" not in done.stdout.split()


def test_a_process_that_has_loaded_kernels_can_still_compile_one(compiled, tmp_path):
    (script := tmp_path / "later.py").write_text(COMPILED_LATER)
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(script)!r})", tmp_path]
    assert subprocess.run(command, cwd=cache.ROOT, capture_output=True, check=True).stdout.strip() == b"14"
