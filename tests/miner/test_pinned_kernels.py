"""Pinned kernels skip numba's type check, so this makes it for them."""

import sys
from dataclasses import replace

import numba
import numpy as np
import pytest

import miner
from miner.mining.compiler import run_job
from miner.mining.driver import warm_up
from miner.simulate import Shop

SETTINGS = [
    {"k": 5},
    {"k": 5, "threads": 2, "closed": True},
    {"min_utility": "4%", "max_items": 2, "min_baskets": 2},
    {"k": 5, "with_items": ["nothing"]},
    {"k": 5, "roll_up": "category", "measure": "profit"},
    {"k": 5, "engine": "thuds"},
]


@pytest.fixture
def calls(monkeypatch):
    """Each call of a pinned kernel: its name, and whether the arguments had the compiled types."""
    warm_up("closure")
    made = []

    def checked(pinned):
        def call(*arguments):
            made.append((pinned.__name__, [tuple(map(numba.typeof, arguments))] == pinned.__wrapped__.signatures))
            return pinned(*arguments)

        return call

    for module in [module for name, module in sys.modules.items() if name.startswith("miner.")]:
        for name, value in list(vars(module).items()):
            if isinstance(getattr(value, "__dict__", {}).get("__wrapped__"), numba.core.dispatcher.Dispatcher):
                monkeypatch.setattr(module, name, checked(value))
    return made


def test_every_call_has_the_compiled_types(calls):
    ledger = Shop().ledger(600)
    for settings in SETTINGS:
        for window in (2, 10):
            list(miner.mine(ledger, batch=50, window=window, **settings))
    stream = miner.StreamMiner(k=3, window=10)
    for step in range(14):
        stream.update([{"a": step - 2, str(step): 0.5**step * 2**8}] if step % 5 else [])
    assert {"search", "push", "follow"} <= {name for name, _ in calls}
    assert not {name for name, right in calls if not right}


def test_compiling_ahead_uses_the_types_of_a_real_run(calls):
    for job in ("searching", "statistics", "storing"):
        run_job(job)
    assert {"search", "push", "follow", "_write_rows", "offer_singles"} <= {name for name, _ in calls}
    assert all(right for _, right in calls)


def test_arrays_of_another_layout_give_the_same_answer():
    ledger = Shop().ledger(600)
    odd = replace(ledger, items=np.repeat(ledger.items.astype(np.int64), 2)[::2])
    usual, other = ([each.digest() for each in miner.mine(data, batch=50, window=10)] for data in (ledger, odd))
    assert usual == other
