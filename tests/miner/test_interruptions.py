"""A stream outlives Ctrl+C, a second thread and pickling."""

import pickle
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import miner
from miner.data.catalog import Catalog
from miner.mining.driver import Driver
from tests import reference


def rows(result):
    return [(row.items, row.utility, row.baskets) for row in result.itemsets]


def batches(seed, number):
    """The catalogue and the decimal scale grow along the way."""
    rng = random.Random(seed)
    for step in range(number):
        labels, unit = "mbzaqcx0k9"[: 4 + step // 3], 0.5 if step > 12 else 1
        yield [{label: rng.randint(1, 30) * unit for label in rng.sample(labels, 3)} for _ in range(4)]


def press_ctrl_c():
    raise KeyboardInterrupt


def interrupted(work, line, by=press_ctrl_c):
    """Call `by` at this thread's nth line of the library. False unless that raised KeyboardInterrupt."""
    lines, last = count(), None

    def trace(frame, event, _):
        nonlocal last
        # Raising on the way into a handler, where no signal lands, would leave its exception current for good.
        handling, last = last == "exception" or sys.exception(), event
        if event == "line" and not handling and next(lines) == line:
            by()
        return trace if frame.f_globals["__name__"].startswith("miner") else None

    usual = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(usual)
    assert not sys.exception()
    return False


@pytest.mark.parametrize("engine", ["closure", "thuds", "lattice"])
@pytest.mark.parametrize("seed", range(6))
def test_an_interrupted_update_is_taken_whole_or_not_at_all(engine, seed):
    rng, stream, taken = random.Random(seed), miner.StreamMiner(k=4, window=10, engine=engine), []
    for step, batch in enumerate(batches(seed, 60)):
        if step % 2 and step > 10:
            interrupted(lambda: stream.update(batch), rng.randrange(90))  # noqa: B023
            maybe = batch
            continue
        if result := stream.update(batch):
            taken += [maybe] if result.window > len(taken) - 9 else []
            assert rows(result) == reference.answer([each for kept in [*taken, batch][-10:] for each in kept], k=4)
        taken.append(batch)


def endless_search():
    rng = random.Random(1)
    return [{item: rng.randint(1, 9) for item in rng.sample(range(400), 300)} for _ in range(400)]


@pytest.fixture
def ctrl_c(monkeypatch):
    """Press Ctrl+C once, a moment into the search of a large batch."""
    push, timer = Driver.push, threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])

    def pushing(driver, batch):
        if batch.baskets.size > 100 and not timer.ident:
            timer.start()
        return push(driver, batch)

    monkeypatch.setattr(Driver, "push", pushing)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_search_that_would_take_a_day(ctrl_c, threads):
    stream = miner.StreamMiner(k=1, window=1, max_seconds=86_400, threads=threads)
    stream.update([{"a": 1}])
    with pytest.raises(KeyboardInterrupt):
        stream.update(endless_search())
    result = stream.update([{"a": 2}])
    assert (result.window, rows(result), result.itemsets[0].change) == (1, [(("a",), 2, 1)], "same")


def test_results_go_on_from_the_window_that_was_interrupted(ctrl_c):
    results = miner.mine(endless_search(), max_seconds=1)
    with pytest.raises(KeyboardInterrupt):
        next(results)
    assert next(results).window == 0


def test_a_second_thread_is_refused_and_does_no_harm():
    stream = miner.StreamMiner(window=1)

    def slowly():
        with ThreadPoolExecutor() as other, pytest.raises(miner.MinerError, match="Another thread"):
            other.submit(stream.update, [{"b": 1}]).result()
        yield {"a": 1}

    result = stream.update(slowly())
    assert (result.window, rows(result)) == (0, [(("a",), 1, 1)])


@pytest.mark.parametrize("line", range(6))
def test_runs_that_share_a_catalog_get_its_ranks_whichever_is_first(line):
    ranks = random.Random(line).sample(range(10), 10)
    catalog, seen = Catalog(map(str, ranks)), []

    def rank():
        seen.append(catalog.ranks().tolist())

    interrupted(rank, line, by=rank)
    assert seen == [ranks, ranks]


@pytest.mark.parametrize("engine", ["closure", "thuds", "lattice"])
def test_a_pickled_stream_carries_on_with_the_same_answers(engine):
    unbroken, copied = (miner.StreamMiner(query=miner.Query(k=5, engine=engine), window=3) for _ in range(2))
    for batch in batches(1, 20):
        copied = pickle.loads(pickle.dumps(copied))
        one, other = (
            (result := stream.update(batch)) and (result.window, result.itemsets, result.gone, result.covered)
            for stream in (unbroken, copied)
        )
        assert one == other
    assert one[0] == 17
