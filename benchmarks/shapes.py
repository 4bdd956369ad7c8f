"""Generated data in shapes that the engine was not tuned to. Values follow the T-HUDS paper's recipe."""

from collections.abc import Callable

import numpy as np

from miner.data.baskets import Baskets, Int64s
from miner.simulate import Shop

Lines = tuple[Int64s, Int64s]


def _attributes(count: int, rng: np.random.Generator) -> Lines:
    """Like a game's positions: 37 yes-or-no attributes, many lopsided, which depend on a few hidden causes."""
    leanings = rng.normal(size=(count, 5)) @ rng.normal(scale=0.7, size=(5, 37)) + rng.normal(size=(count, 37))
    answers = leanings > np.linspace(0, 3.5, 37)
    return np.repeat(np.arange(count), 37), (2 * np.arange(37) + answers).ravel()


def _clicks(count: int, rng: np.random.Generator) -> Lines:
    """Visits to a site of 30,000 pages: a few pages are in most visits, and a few visits are long."""
    owners = np.repeat(np.arange(count), np.ceil(rng.lognormal(1.4, 1, count)).clip(1, 300).astype(int))
    return owners, rng.zipf(1.15, len(owners)) % 30_000


def _aisles(count: int, rng: np.random.Generator) -> Lines:
    """Each basket draws on two of 60 aisles of 50 items."""
    owners = np.repeat(np.arange(count), 2 + rng.poisson(9, count))
    aisles = (rng.random((count, 2)) ** 2 * 60).astype(int)[owners, rng.integers(2, size=len(owners))]
    return owners, 50 * aisles + (rng.random(len(owners)) ** 2 * 50).astype(int)


SHAPES: dict[str, Callable[[int, np.random.Generator], Lines]] = {
    "attributes": _attributes,
    "clicks": _clicks,
    "aisles": _aisles,
}


def generated(name: str, count: int) -> Baskets:
    """Baskets of one of the shapes, or of a scenario of the simulator."""
    if name not in SHAPES:
        return Shop(name).baskets(0, count)
    rng = np.random.default_rng(0)
    owners, items = SHAPES[name](count, rng)
    baskets = Baskets.from_lines(count, owners, items, np.ones(len(items), np.int64))
    prices = np.rint(100 * rng.lognormal(1, 0.6, items.max() + 1).clip(1, 10)).astype(np.int64)
    return baskets._replace(values=prices[baskets.items] * rng.integers(1, 11, len(baskets.items)))
