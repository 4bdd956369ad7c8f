"""A bundle in a run: the exact figures from the baskets, beside the ranks and thresholds that the run stored."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import orjson
from django.http import Http404

from miner.analysis.drilldown import Bundle
from miner.data.amounts import amount
from miner.data.catalog import fold
from miner.output import comparisons
from miner.output.figures import Figure
from thudsweb.explore import stored
from thudsweb.runs import windows
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of
from thudsweb.runs.windows import summaries_of

CHART_WINDOWS, TABLE_WINDOWS, PAGE_ORDERS = 400, 15, 20
DRIVEN_BY_ONE_ORDER = 0.5
_TABLE_BYTES = 2 << 20


class BundleInRun:
    """A bundle, named by its items or by its rank, seen from one window of a run (the newest by default).

    A rank is taken from that window, or else from the window `ranked_in`.
    """

    def __init__(
        self, run: Run, items: Sequence[str], window: int | None, rank: int | None = None, ranked_in: int | None = None
    ) -> None:
        self.run = run
        self.summary = stored.summary_of(run, window)
        self.window: int = self.summary["window"]
        body = stored.body_of(run, self.window)
        self._body_size, answer = len(body), orjson.loads(body)
        if rank is not None and not items:
            source = answer if ranked_in is None else orjson.loads(stored.body_of(run, ranked_in))
            if not 1 <= rank <= len(source["itemsets"]):
                raise Http404(f"Window {source['window']} has no row {rank}.")
            items = source["itemsets"][rank - 1]["items"]
        self.kept = stored.window_range(run, self.summary)
        if self.window not in self.kept:
            raise Http404(f"The stream no longer keeps the baskets of window {self.window}. Choose a later window.")
        self.bundle = Bundle(self.kept.log, items)
        self.rank = self._rank_in(answer)
        self.history = self.bundle.history(*self.kept.bounds())
        self.standing = self.bundle.standing(*self.kept.basket_range(self.window))

    def _rank_in(self, answer: dict[str, Any]) -> int | None:
        labels = list(self.bundle.labels)
        return next((rank for rank, row in enumerate(answer["itemsets"], 1) if row["items"] == labels), None)

    @property
    def is_driven_by_one_order(self) -> bool:
        return (self.standing.largest_order_share or 0) > DRIVEN_BY_ONE_ORDER

    def items(self) -> list[dict[str, Any]]:
        columns = (self.bundle.labels, self.bundle.names, self.standing.parts, self.standing.item_baskets)
        return [dict(zip(("label", "name", "part", "baskets"), row, strict=True)) for row in zip(*columns, strict=True)]

    def orders(self, skip: int = 0, limit: int = PAGE_ORDERS) -> list[dict[str, Any]]:
        first, stop = self.kept.basket_range(self.window)
        return [asdict(order) for order in self.bundle.orders(first, stop, skip, limit)]

    def point(self, window: int) -> dict[str, Any]:
        utilities, baskets = self.history
        place = window - self.kept.first
        return {
            "window": window,
            "utility": amount(utilities[place], self.kept.log.scale),
            "baskets": int(baskets[place]),
        }

    def nearby(self) -> list[dict[str, Any]]:
        """The windows around the chosen one, newest first, with the bundle's rank in each."""
        count = min(max(_TABLE_BYTES // self._body_size, 1), TABLE_WINDOWS)
        first = max(min(self.window - count // 2, self.kept.stop - count), self.kept.first)
        bodies = windows.page(self.run, first - 1, min(count, self.kept.stop - first))
        answers = [orjson.loads(body) for index, body in reversed(bodies.items()) if index in self.kept]
        return [answer | self.point(answer["window"]) | {"rank": self._rank_in(answer)} for answer in answers]

    def figure(self) -> Figure:
        charted = self.kept.first + _extremes(self.history.utilities, CHART_WINDOWS // 2)
        summaries = summaries_of(self.run, {*charted.tolist(), self.window})
        points = [self.point(summary["window"]) for summary in summaries]
        by_utility = self.run.query.rank == "utility"
        return comparisons.bundle_history(summaries, points, measure_of(self.run), self.window, by_utility)

    def why_unranked(self) -> str:
        query, standing = self.run.query, self.standing
        labels, threshold = self.bundle.labels, self.summary["threshold"]
        spellings = set(map(fold, labels + self.bundle.names))
        reasons = [
            (not self.summary["complete"], "the window ran out of its budget, so it has no ranking"),
            (not standing.baskets, "no basket holds all of it"),
            (spellings & set(map(fold, query.without_items)), "the run leaves out one of its items"),
            (set(map(fold, query.with_items)) - spellings, "it lacks an item that the run requires"),
            (not query.min_items <= len(labels) <= (query.max_items or len(labels)), "its size is outside the limits"),
            (standing.baskets < query.min_baskets, f"it is in fewer than {query.min_baskets:,} baskets"),
            (standing.utility <= 0, "it earns nothing"),
            (query.rank == "excess" and len(labels) == 1, "only bundles of two items or more are ranked"),
            (query.rank == "excess", "it adds too little above chance to the rows that are listed"),
            (float(standing.utility) < (threshold or 0), "it earns less than was needed to enter"),
            (query.closed and float(standing.utility) != threshold, "it is not closed"),
        ]
        last = "it is not closed, or it lost a tie" if query.closed else "it lost a tie for the last place"
        return next((reason for applies, reason in reasons if applies), last)


def _extremes(values: np.ndarray, spans: int) -> np.ndarray:
    """The places of both ends and of each span's lowest and highest value, so that a chart of them loses no peak."""
    if len(values) <= 2 * spans:
        return np.arange(len(values))
    places = [0, len(values) - 1]
    for span in np.array_split(np.arange(len(values)), spans):
        places += [span[values[span].argmin()], span[values[span].argmax()]]
    return np.unique(places)
