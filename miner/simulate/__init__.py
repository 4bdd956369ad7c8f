"""A seeded shop whose baskets can be made again from any position. Importing this loads no numpy."""

from typing import TYPE_CHECKING, Any

from miner.simulate.scenarios import BASKETS_A_DAY, EVENT_KINDS, SCENARIOS, Event

if TYPE_CHECKING:
    from miner.simulate.shop import Shop

__all__ = ["BASKETS_A_DAY", "EVENT_KINDS", "SCENARIOS", "Event", "Shop"]


def __getattr__(name: str) -> Any:
    if name != "Shop":
        raise AttributeError(name)
    from miner.simulate.shop import Shop

    return Shop
