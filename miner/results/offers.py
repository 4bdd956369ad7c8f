"""The table of offers, for Python, a notebook or a terminal."""

from itertools import groupby
from typing import Any, NamedTuple

from miner.results import display, frames

DEFAULT_OFFERS, MAX_OFFERS = 5, 100
_HEADINGS = ("#", "Baskets", "Attach rate", "By chance", "Excess", "Confirmed", "Offer")


class Offer(NamedTuple):
    """The rates are shares of the item's baskets. `excess` is what the offer earns in them beyond chance."""

    item: str
    item_name: str
    rank: int
    offer: str
    offer_name: str
    baskets: int
    item_baskets: int
    attach_rate: float
    expected_rate: float
    excess: float
    confirmed: bool


class Offers(list[Offer]):
    """Each item's offers stand together, best first."""

    def _repr_html_(self) -> str:
        shown = self[: display.NOTEBOOK_ROWS]
        cells = [(display.labelled(offer.item, offer.item_name), *_cells(offer)) for offer in shown]
        return display.html_table(f"{len(shown):,} of {len(self):,} offers", [("With", *_HEADINGS), *cells])

    def to_frame(self, library: frames.Library = "pandas") -> Any:
        """A pandas or polars DataFrame with a row for each offer."""
        return frames.module_of(library).DataFrame(
            {name: [row[n] for row in self] for n, name in enumerate(Offer._fields)}
        )

    def lines(self) -> list[str]:
        """A table for each item."""
        lines = []
        for (item, name, baskets), offers in groupby(self, lambda row: (row.item, row.item_name, row.item_baskets)):
            lines += ["", f"With {display.labelled(item, name)}, in {display.count(baskets, 'basket')}:"]
            lines += display.aligned([_HEADINGS, *map(_cells, offers)], ">>>>>><")
        return lines[1:]


def _cells(offer: Offer) -> tuple[str, ...]:
    return (
        str(offer.rank),
        f"{offer.baskets:,}",
        f"{offer.attach_rate:.1%}",
        f"{offer.expected_rate:.1%}",
        f"{offer.excess:,.2f}",
        "yes" if offer.confirmed else "no",
        display.labelled(offer.offer, offer.offer_name),
    )
