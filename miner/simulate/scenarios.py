"""The kinds of shop that can be simulated, and the things that can happen in one."""

from typing import Literal, NamedTuple

BASKETS_A_DAY = 1_000
EVENT_KINDS = ("promotion", "stock-out")


class Event(NamedTuple):
    """From basket `first` up to `stop`, a planted bundle is promoted, or its leading product is out of stock."""

    kind: str
    bundle: int
    first: int
    stop: int


class Scenario(NamedTuple):
    title: str
    description: str
    items: int
    basket_size: float
    shape: Literal["retail", "quest", "uniform"] = "retail"
    seasonal: bool = False
    recurring: str | None = None  # the kind of event that comes round by itself


SCENARIOS = {
    "steady": Scenario("Steady", "A grocer whose best bundles stay the same.", 400, 6),
    "seasonal": Scenario("Seasonal drift", "Bundles rise and fade over a 60-day cycle.", 400, 6, seasonal=True),
    "promotion": Scenario(
        "Promotions", "Every 30 days a quiet bundle is promoted for 10 days.", 400, 6, recurring="promotion"
    ),
    "stock-out": Scenario(
        "Stock-outs", "Every 30 days a leading bundle loses a product for 10 days.", 400, 6, recurring="stock-out"
    ),
    "t10i4": Scenario(
        "T10I4", "In the manner of IBM Quest: baskets of about 10 items, from patterns of about 4.", 1_000, 10, "quest"
    ),
    "t5-9": Scenario(
        "T5-9.I20-100", "Dense and patternless: 5 to 9 of 60 items. Try 20 to 100 items.", 60, 7, "uniform"
    ),
    "chainstore": Scenario(
        "ChainStore's shape", "A sparse chain store: 46,000 items, about 7 a basket.", 46_000, 7.2, seasonal=True
    ),
}
