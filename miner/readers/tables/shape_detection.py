"""The signs by which a table's shape is told from its first rows."""

import re
from collections import Counter
from itertools import pairwise

from miner.readers.mapping.vocabulary import MISSING, NO, YES, named, plain, rank, roles_named
from miner.readers.options import ReadOptions
from miner.readers.tables.dialect import NUMBERED_ITEM
from miner.readers.tables.sample import SampleColumn, TableSample
from miner.readers.tables.split_date import find_split_date
from miner.readers.tables.table import Table

COUNTED = r"^(\d+(?:\.\d+)?) ?[x×] (.+)$"
DESCRIBING = ("order", "time", "clock", "customer", "store", "place", "status", "currency")
_OF_THE_BASKET = {"value", "price", "quantity", "discount", "order_discount", "refund", "order_total", "profit"}


def guess_shape(table: Table, sample: TableSample, options: ReadOptions) -> str:
    if options.item and options.item != "item":
        return "lines"
    if _is_matrix(table, sample, options):
        return "matrix"
    if table.layout.header:
        numbered = sum(bool(NUMBERED_ITEM.fullmatch(name)) or name.isdecimal() for name in table.names)
        unnamed = sum(name.startswith("column ") and bool(sample[name].filled) for name in table.names[1:])
        longer = any(any(row[len(table.names) :]) for row in table.layout.rows)
        plural = bool(named("name", [name for name in table.names[:3] if plain(name).endswith("s")]))
        return "baskets" if numbered > 1 or len(sample) == 1 or (plural and (unnamed or longer)) else "lines"
    rest = [column for name, column in sample.items() if name not in leading_columns(sample) and column.filled]
    if len({len(row) for row in table.layout.rows}) > 3 and len({sum(map(bool, row)) for row in table.layout.rows}) > 3:
        words = sum(column.holds("text") for column in rest)
        return "baskets" if words in (0, len(rest)) or _share_words(rest) else "lines"
    if not all(column.holds("text") for column in rest):
        return "lines"
    return "lines" if len(rest) == 2 and _is_order_number(rest[0]) and not _share_words(rest) else "baskets"


def _share_words(columns: list[SampleColumn]) -> bool:
    return len(columns) > 1 and bool(set(columns[0].filled) & set(columns[1].filled))


def _is_order_number(column: SampleColumn) -> bool:
    return all(re.search(r"\d", cell) for cell in column.filled) and column.distinct < len(column.filled)


def leading_columns(sample: TableSample) -> list[str]:
    """The first columns of headerless baskets, where they hold a date, a time or a serial number."""
    leading = []
    for (name, column), (_, following) in pairwise(sample.items()):
        forms = {re.sub(r"\d+", "0", cell) for cell in column.filled}
        serial = column.distinct == len(column.cells) > 1 and len(forms) == 1 and "0" in min(forms)
        alike = bool(following.filled) and re.sub(r"\d+", "0", following.filled[0]) in forms
        if not (column.holds("date", "clock") or (serial and not alike)):
            break
        leading.append(name)
    return leading


def remarks_column(sample: TableSample) -> list[str]:
    """The last column of headerless baskets, if it stands apart from the items and has phrases, not names."""
    *items, last = sample.values()
    if not items or not last.filled or any(set(last.filled) & set(column.filled) for column in items):
        return []
    names = [cell for column in items for cell in column.filled]
    # Items fill a row from the left.
    is_apart = any(cell and not before for before, cell in zip(items[-1].cells, last.cells, strict=True))
    usual, own = (sum(len(cell.split()) for cell in cells) / max(len(cells), 1) for cells in (names, last.filled))
    return [last.name] if is_apart and own >= max(2, 1.5 * usual) else []


def beside_matrix(table: Table, sample: TableSample, options: ReadOptions) -> list[str]:
    chosen = [options.time, options.clock, options.customer, *(options.order or ()), *(options.keep or ())]
    beside = {sample.find("order", name) for name in chosen if name}
    beside |= set(date.parts if (date := find_split_date(sample)) else ())
    for place, (name, column) in enumerate(sample.items()):
        described = any(rank(role, name) is not None for role in DESCRIBING) and not _holds_flags(column)
        index = (
            not place
            and column.distinct == len(column.cells) > 2
            and plain(name) in ("id", "no", "index", "column1", "unnamed0")
        )
        summed = _is_of_basket(name) and not _holds_flags(column)
        if described or index or summed or not (column.numeric or _holds_flags(column)):
            beside.add(name)
    return [name for name in table.names if name in beside]


def _is_of_basket(name: str) -> bool:
    """A sum of money or a count of items, such as Total or Number of items."""
    return bool(roles_named([name]) & _OF_THE_BASKET) or plain(name) in ("sum", "items", "totalitems", "basketsize")


def _holds_flags(column: SampleColumn) -> bool:
    flag = re.compile(f"{YES}|{NO}|1([.,]0)?", re.I).fullmatch
    counts = Counter(column.filled)
    return sum(count for cell, count in counts.items() if flag(cell)) >= 0.9 * len(column.filled)


def _is_matrix(table: Table, sample: TableSample, options: ReadOptions) -> bool:
    roles = roles_named(name for name in table.names if not NUMBERED_ITEM.fullmatch(name))
    if len(roles & {"item", "quantity", "price"}) > 1 or {"item", "order"} <= roles:
        return False
    beside = beside_matrix(table, sample, ReadOptions())
    items = [column for name, column in sample.items() if name not in beside and column.filled]
    others = [name for name in beside if not (roles_named([name]) or sample[name].numeric)]
    if len(items) < max(2, len(others), len(beside) / 2) or any(NUMBERED_ITEM.fullmatch(name) for name in beside):
        return False
    if all(map(_holds_flags, items)):
        return True
    absent = re.compile(f"{NO}|{MISSING}", re.I).fullmatch
    gappy = sum(any(map(absent, set(column.cells))) for column in items)
    coded = all(NUMBERED_ITEM.fullmatch(name) for name in sample if name not in beside) and not any(
        "0" in column.cells for column in items
    )
    # Beside order lines, a quantity would have an item.
    is_of_lines = "price" in roles or ("quantity" in roles and not _counts_items(sample, items))
    return table.layout.header and not coded and not is_of_lines and 2 * gappy >= len(items)


def _counts_items(sample: TableSample, items: list[SampleColumn]) -> bool:
    """The column of quantities has each row's sum, or its number of different items."""
    [counts, *rest] = (
        [float(cell) if re.fullmatch(r"\d+(\.\d+)?", cell) else 0 for cell in column.cells]
        for column in (sample[named("quantity", sample)[0]], *items)
    )
    return all(count in (sum(row), sum(map(bool, row))) for count, *row in zip(counts, *rest, strict=True))


def is_bracketed(column: SampleColumn) -> bool:
    return bool(column.filled) and all(cell[0] + cell[-1] in ("[]", "{}") for cell in column.filled)


def list_separator(table: Table, column: SampleColumn) -> str:
    if not column.some("[,;|]"):
        return later_separator(table, column) or ","
    return max(",;|", key=lambda mark: sum(mark in cell for cell in column.filled))


def later_separator(table: Table, column: SampleColumn) -> str:
    """Where the first rows have one item each: the mark between two of those items further down, if there is one."""
    items = "|".join(re.escape(item) for item, _ in Counter(column.filled).most_common(20))
    between = next(table.find(f"(?:{items})[,;|](?= ?(?:{items}))"), "") if items else ""
    return between[-1:]


def orders_span_rows(table: Table, sample: TableSample, but: str = "") -> bool:
    """Judged from the first file alone, since overlapping files repeat orders too."""
    orders = [name for name in named("order", table.names) if name != but]
    numbers = [cell for name in orders[:1] for cell in sample[name].cells[: len(table.layout.rows)] if cell]
    return len(set(numbers)) < 0.9 * len(numbers)


def list_column(table: Table, sample: TableSample, options: ReadOptions) -> str | None:
    """The column that lists each basket's items. One that only has commas in its names is not it."""
    names = table.names
    if options.item:
        candidates = [name for name in names if plain(name) == plain(options.item)]
    else:
        baskets = [name for name in names if plain(name) in ("basket", "cart", "transaction")]
        candidates = named("name", names) or baskets or named("code", names)
    if not candidates and len(names) == 1 and table.files[0].part.origin != "records":
        candidates = names  # whole baskets in quotes, as a spreadsheet saves a single column
    if not candidates or sum(bool(NUMBERED_ITEM.fullmatch(name)) for name in names) > 1:
        return None
    name = candidates[0]
    column = sample[name]
    if options.shape is None and orders_span_rows(table, sample, but=name):
        return None
    plural = plain(name).endswith(("s", "list", "purchased", "basket", "cart")) or "(s)" in name
    if not (is_bracketed(column) or column.some("[,;|]")):
        return name if plural and later_separator(table, column) else None
    separator = list_separator(table, column)
    cells = [[entry.strip() for entry in cell.split(separator)] for cell in column.filled[:300]]
    several = sum(len(entries) > 1 for entries in cells)
    if is_bracketed(column) or (several and (options.shape or column.every(COUNTED))):
        return name
    # In "Mug, large" the second word never comes first, but a listed item can stand anywhere.
    mixed = {entries[0] for entries in cells} & {entry for entries in cells for entry in entries[1:]}
    per_line = roles_named(each for each in names if "items" not in plain(each)) & {"quantity", "price"}
    return name if 5 * several > len(cells) and (plural or (mixed and not per_line)) else None
