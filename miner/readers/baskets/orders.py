"""Which lines make one basket, and when each basket was bought."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.data.baskets import Int32s, Int64s
from miner.data.spans import DAY
from miner.errors import InputError
from miner.messages import Message, Option
from miner.readers.baskets.arrays import (
    NEVER,
    Integers,
    combined,
    dense,
    distinct,
    filled_from_group,
    first_lines,
    least,
    spread,
)
from miner.readers.baskets.lines import NO_ORDER, MappedLines
from miner.readers.errors import Question
from miner.readers.mapping.vocabulary import named, rank
from miner.readers.tables.database import Cells, Flags, Spilled
from miner.readers.values.times import Times, read_clock, read_times

# In a basket's label, what follows this is the day or the file that tells a reused number apart.
APART = b" @ "
_LONGEST_LABEL = 200
_OPEN_TAB = 12 * 3_600


class Orders(NamedTuple):
    """Line `n` is in basket `owners[n]`. Baskets are numbered in stream order; one may have no kept line."""

    owners: Int32s
    size: int
    labels: NDArray[np.bytes_] | None
    times: Int64s | None
    line_times: Spilled | None


def find_orders(lines: MappedLines, items: Int32s, is_sale: Flags) -> Orders:
    times = _times(lines)
    parts = [lines.column(name) for name in lines.mapping.order or ()]
    if parts:
        parts = _numbered(lines, parts, times)
        owners = dense(combined(*(cells.codes for cells in parts)) if len(parts) > 1 else parts[0].codes)
    else:
        owners = dense(lines.audit.records(np.arange(len(items))))
    if times:
        times = _on_every_line(lines, times, owners)
    suffix = None
    if parts and lines.mapping.shape == "lines":
        owners, parts, suffix = _tell_apart(lines, owners, parts, times, items, is_sale)

    kept, size = lines.audit.kept, int(owners.max()) + 1
    firsts = first_lines(owners, kept, size)
    stream = np.argsort(firsts)[: np.count_nonzero(firsts != NEVER)]
    basket_times = None
    if times:
        earliest = least(owners, times.seconds, size, kept)
        instants = earliest if times.shifts is None else least(owners, times.seconds - times.shifts, size, kept)
        stream = stream[np.argsort(instants[stream], kind="stable")]
        # When the clocks go back, the repeated hour keeps its order and stands still.
        basket_times = np.maximum.accumulate(earliest[stream])
    places = np.zeros(size, np.int32)
    places[stream] = np.arange(len(stream))
    labels = _labels(lines, parts, firsts[stream], suffix, times) if parts else None
    line_times, times = lines.lookups.database.spill(times.seconds) if times else None, None
    return Orders(places[owners], len(stream), labels, basket_times, line_times)


def _times(lines: MappedLines) -> Times | None:
    if not (name := lines.mapping.time):
        return None
    audit = lines.audit
    try:
        times = read_times(name, lines.column(name), audit.kept, lines.given.date_order, audit.place)
    except Question as question:
        if not (lines.profile and lines.profile.date_order in question.choices):
            raise
        times = read_times(name, lines.column(name), audit.kept, lines.profile.date_order, audit.place)
    lines.refuse(times.unreadable, name, "a date")
    lines.decide(date_order=times.date_order or lines.given.date_order)
    if clock := lines.mapping.clock:
        seconds, unreadable = read_clock(lines.column(clock))
        lines.refuse(unreadable, clock, "a time of day")
        times.seconds[:] += np.where(lines.column(clock).blank, 0, seconds - times.seconds % DAY)
    return times


def _numbered(lines: MappedLines, parts: list[Cells], times: Times | None) -> list[Cells]:
    """Reports and merged cells give the order number only on its first line; otherwise a line needs its own."""
    kept = lines.audit.kept
    blank = np.logical_and.reduce([cells.blank for cells in parts]) & kept
    if not blank.any():
        return parts
    numbered = np.logical_or.reduce([~cells.blank for cells in parts])
    keys = combined(lines.files[numbered & kept], *(cells.codes[numbered & kept] for cells in parts))
    undated = not times or not times.known[blank].any()
    if (
        lines.mapping.shape == "lines"
        and undated
        and len(distinct(keys)) == len(keys)
        and numbered[: blank.argmax()].any()
    ):
        above = np.maximum.accumulate(np.where(numbered, np.arange(len(kept)), 0))
        lines.notes.append(
            Message(
                "orders_filled_down",
                "{count:,} lines have no order number, and are taken to belong to the order above them.",
                count=int(blank.sum()),
            )
        )
        return [cells.take(above) for cells in parts]
    lines.audit.leave_out(blank, NO_ORDER)
    return parts


def _on_every_line(lines: MappedLines, times: Times, owners: Int32s) -> Times:
    """A line with no time has that of its order."""
    if (missing := ~times.known & lines.audit.kept).any():
        source = first_lines(owners, times.known, int(owners.max()) + 1)[owners]
        lines.refuse(missing & (source == NEVER), lines.mapping.time or "", "a date")
        missing &= source != NEVER
        for values in (times.seconds, times.shifts):
            if values is not None:
                values[missing] = values[source[missing]]
    return times


def _tell_apart(
    lines: MappedLines, owners: Int32s, parts: list[Cells], times: Times | None, items: Int32s, is_sale: Flags
) -> tuple[Int32s, list[Cells], str | None]:
    """Split order numbers that start again in each store, on each day or in each file."""
    mapping, choice = lines.mapping, lines.given.reused_orders
    order = " and ".join(mapping.order or ())
    if choice == "join":
        return owners, parts, None
    sales = lines.audit.kept & is_sale
    # Whoever makes baskets by customer, say, means them to span days.
    may_split = (
        bool(choice)
        or not lines.given.order
        or any(rank("order", name) is not None for name in mapping.order or ())
        or order.startswith("column ")
    )

    def reused(where: str, values: NDArray[np.integer], within: int = 0) -> bool:
        spans = spread(owners, values, int(owners.max()) + 1, sales)
        count, total = int((spans > within).sum()), int((spans >= 0).sum())
        # An order may well be added to on a later day, but it seldom moves to another store.
        common = (count > bool(within) and 3 * count > total) or (count >= 20 and 10 * count > total)
        split = count > 0 if choice else may_split and common
        finding = {"count": count, "column": order, "where": where}
        if split and not choice:
            lines.notes.append(
                Message(
                    "orders_split",
                    "Values of {column} come up {where} ({count:,} of them), so each such visit is its own basket. "
                    "To join them, set {option}.",
                    Option("reused_orders", "join"),
                    **finding,
                )
            )
        elif count and not split:
            lines.notes.append(
                Message(
                    "orders_joined",
                    "Values of {column} come up {where} ({count:,} of them), and each is one basket. "
                    "If numbers are reused, set {option}.",
                    Option("reused_orders", "split"),
                    **finding,
                )
            )
        return split

    for name in named("store", [name for name in lines.cells if name not in (mapping.order or ())]):
        store = lines.column(name)
        codes = filled_from_group(store.codes, owners, int(owners.max()) + 1)
        if not choice and times and _at_one_moment(owners[sales], codes[sales], times.seconds[sales]):
            continue
        if reused(f"under more than one {name}", codes):
            owners, parts = (
                dense(combined(owners, codes)),
                [*parts, Cells(store.database, store.words, store.size, codes)],
            )
    if times and reused("on more than one day", times.seconds, 0 if choice else _OPEN_TAB):
        return dense(combined(owners, dense(times.seconds // DAY))), parts, "day"
    if len(lines.audit.table.files) > 1:
        files = lines.files
        if _restart_in_each_file(owners[sales], files[sales], items[sales], choice):
            text = "The files use the same values of {column} for different orders, which are kept apart."
            lines.notes.append(Message("orders_per_file", text, column=order))
            return dense(combined(owners, files)), parts, "file"
    return owners, parts, None


def _at_one_moment(owners: Int32s, stores: Int32s, seconds: Int64s) -> bool:
    """Lines with one number and one time of day are one order, sent from several places."""
    size = int(owners.max(initial=0)) + 1
    shared = spread(owners, stores, size) > 0
    if shared.sum() < 5 or len(distinct(seconds[shared[owners]] % DAY)) < 5:
        return False
    return bool((spread(owners, seconds, size)[shared] == 0).mean() > 0.9)


def _restart_in_each_file(owners: Int32s, files: Integers, items: Int32s, choice: str | None) -> bool:
    """Where exports overlap, a shared order has the same items in both. Where numbers restart, it mostly has not."""
    shared = (spread(owners, files, int(owners.max(initial=0)) + 1) > 0)[owners]
    if len(distinct(owners[shared])) <= len(distinct(files[shared])) - 1 and not choice:
        return False  # no more than one order at each seam, where a long export was cut into pieces
    pairs = dense(combined(owners[shared], items[shared]))
    repeated = (spread(pairs, files[shared], len(pairs)) > 0)[pairs]
    return bool(shared.any() and repeated.mean() < 0.6)


def _labels(
    lines: MappedLines, parts: list[Cells], firsts: Int64s, suffix: str | None, times: Times | None
) -> NDArray[np.bytes_]:
    names = lines.mapping.order or ()
    # A customer's id may be an email address, so baskets made by customer get a number in its place.
    if (
        lines.mapping.customer in names
        and not lines.given.order
        and parts[names.index(lines.mapping.customer)].matches(".*[@ ].*").any()
    ):
        return np.arange(1, len(firsts) + 1).astype("S10")
    labels = _encoded(lines, parts[0], firsts)
    for cells in parts[1:]:
        labels = labels + b" / " + _encoded(lines, cells, firsts)
    if suffix == "day" and times:
        labels = labels + APART + (times.seconds[firsts] // DAY).astype("datetime64[D]").astype("S10")
    elif suffix == "file":
        labels = labels + APART + b"file " + (lines.audit.table.file_of(firsts) + 1).astype("S5")
    return labels


def _encoded(lines: MappedLines, cells: Cells, firsts: Int64s) -> NDArray[np.bytes_]:
    codes = cells.codes[firsts]
    [lengths] = cells.compute("strlen(text)")
    if (width := int(lengths[codes].max(initial=1))) > _LONGEST_LABEL:
        place = lines.audit.place(int(firsts[lengths[codes].argmax()]))
        raise InputError(
            f"{place} has an order number over {_LONGEST_LABEL} characters long. Is the right column mapped?"
        )
    labels = np.zeros(cells.size, f"S{max(width, 1)}")
    for piece, texts in cells.texts_in_pieces():
        labels[piece] = list(map(str.encode, texts))
    return labels[codes]
