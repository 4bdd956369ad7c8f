"""One table of bundles by segment: the values of a kept column, the weekdays or the parts of the day."""

import numpy as np

from miner.analysis.comparison.evidence import GroupedBaskets
from miner.analysis.comparison.movers import moved_bundles
from miner.analysis.comparison.results import SegmentSales, SideSummary, Split, SplitRow
from miner.analysis.comparison.samples import rearranged
from miner.analysis.comparison.sides import Side, column_named
from miner.analysis.comparison.two_sides import check_rows, described, in_money
from miner.data.amounts import amount, amounts
from miner.data.baskets import Int32s
from miner.data.ledger import Ledger
from miner.errors import QueryError
from miner.query import Query

MAX_SEGMENTS = 2_000


def split(ledger: Ledger, query: Query, measure: str, by: str, side: Side) -> Split:
    """Each segment of the side's baskets is set against all the others together."""
    check_rows(query)
    title, (codes, labels) = column_named(ledger, "by", by)
    notes = []
    if title in ledger.columns:
        if side.span:
            raise QueryError("b", "a split by a column takes days or values, and not baskets by place")
        baskets, (ledger, codes) = ledger.size, _one_value_a_basket(ledger, codes)
        if ledger.size > baskets:
            notes.append(f"Some baskets have lines of more than one {title}. Each part counts as a basket of its own.")
    sample = side.sample("b", ledger, query)
    log, codes = sample.log, codes[sample.places]
    present = np.flatnonzero(np.bincount(codes))
    if not 2 <= len(present) <= MAX_SEGMENTS:
        raise QueryError(
            "by", f"needs 2 to {MAX_SEGMENTS:,} values of {title}, and these baskets have {len(present):,}"
        )
    if title in ledger.columns:
        present = np.array(sorted(present, key=labels.__getitem__))
    numbers = np.zeros(len(labels), np.int32)
    numbers[present] = np.arange(len(present))
    groups = GroupedBaskets(log.baskets, numbers[codes], log.catalog.ranks())
    totals = np.zeros(len(present), np.int64)
    np.add.at(totals, numbers[codes], np.add.reduceat(log.baskets.values, log.baskets.starts[:-1]))
    names = [labels[code] for code in present]

    bundles, evidence, *_ = moved_bundles(groups, log.catalog, query)
    rows = []
    for row, (counts, utilities, expected, change, _, confirmed) in enumerate(zip(*evidence, strict=True)):
        exact = amounts(utilities.tolist(), log.scale), counts.tolist()
        changes = [in_money(units, log.scale) for units in change]
        cells = list(map(SegmentSales, names, *exact, expected.round(1).tolist(), changes, confirmed.tolist()))
        items = described(log.catalog, groups.affinity.catalog_items[bundles.bundle(row)])
        rows.append(
            SplitRow(*items, amount(utilities.sum(), log.scale), int(counts.sum()), bool(confirmed.any()), cells)
        )
    segments = list(map(SideSummary, names, groups.sizes.tolist(), amounts(totals.tolist(), log.scale)))
    return Split(measure=measure, notes=notes, by=title, baskets=sample.summary(), segments=segments, rows=rows)


def _one_value_a_basket(ledger: Ledger, codes: Int32s) -> tuple[Ledger, Int32s]:
    """The ledger with a basket for each value that a basket's lines have, and each basket's value."""
    sizes = np.diff(ledger.starts)
    firsts = codes[np.minimum(ledger.starts[:-1], len(codes) - 1)]
    if np.array_equal(np.repeat(firsts, sizes), codes):
        return ledger, firsts
    keys = np.repeat(np.arange(ledger.size), sizes) << 32 | codes
    order = np.argsort(keys, kind="stable")
    parts, starts = np.unique(keys[order], return_index=True)
    owners = parts >> 32
    return rearranged(ledger, owners, order, np.append(starts, len(keys))), parts.astype(np.int32)
