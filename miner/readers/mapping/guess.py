"""Which column plays which role: from the user's choices, then from the names, then from the values."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from miner.messages import Message, Option
from miner.readers.errors import Question
from miner.readers.mapping.assignment import Casting
from miner.readers.mapping.guess_amounts import guess_money, guess_quantity
from miner.readers.mapping.vocabulary import named, plain, rank
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.sample import Column, Sample

_MOST_KEPT = 6
_OTHER_DATE = re.compile("ship|deliver|birth|due|expir|updated|modified|cancel|refund|liefer|join|since")
_VAGUE = re.compile(r"id|name|no|nr|num|number|ref(erence)?|column\d+")
# A spreadsheet keeps a time of day as a fraction of a day, or as a time on its first day.
_SHEET_CLOCK = r"0[.,]\d+|(1899|1900)-.*"


def guess_item(cast: Casting) -> Column | None:
    _times(cast)
    cast.settle("customer", cast.named("customer"))
    # An id that differs on every line numbers the lines, if another candidate does repeat.
    cast.settle("order", sorted(cast.own(cast.named("order")), key=lambda column: not column.repeats))
    guess_quantity(cast)
    names, codes = cast.own(cast.named("name")), cast.own(cast.named("code"))
    names.sort(key=lambda column: column.is_position_in(cast["order"]))
    cast.settle("item", [code for code in codes if not names or _stands_for(code, names[0])] + names)
    if cast.is_open("item"):
        cast.settle("item", _items_by_values(cast))
        if (item := cast["item"]) and not re.fullmatch(r"column\d+|.*id", plain(item.name)):
            cast.notes.append(
                Message(
                    "item_guessed",
                    "{column} looks like the item. If it is not, set {option}.",
                    Option("item"),
                    column=item.name,
                )
            )
    return cast["item"]


def guess_mapping(cast: Casting, shape: str) -> ReadOptions:
    guess_item(cast)
    if cast.is_open("order"):
        _order_by_values(cast, shape)
    _display_name(cast)
    guess_money(cast, shape)
    if cast.is_open("keep"):
        cast.roles["keep"] = _worth_keeping(cast)
    none: dict[str, Any] = dict.fromkeys(ROLES, "") | dict.fromkeys(LIST_ROLES, ())
    return replace(cast.given, **none | cast.roles, shape=shape)


def check_complete(mapping: ReadOptions, sample: Sample, file: str) -> None:
    choices = {name: name for name in sample}
    if not mapping.item:
        raise Question("item", f"Which column of {file} holds the item?", choices)
    if mapping.shape == "lines" and not mapping.order:
        raise Question("order", f"Which column of {file} says what order a line belongs to?", choices)


def _times(cast: Casting) -> None:
    if (time := cast["time"]) and time.holds("clock") and not cast["clock"]:
        cast.roles["clock"] = cast.roles.pop("time")
    # Of two dates the fuller is the order's: `Paid at` is empty until it is paid.
    dated = [column for column in cast.named("time") if column.dated]
    most = max((len(column.filled) for column in dated), default=0)
    cast.settle("time", (column for column in dated if len(column.filled) >= 0.9 * most))
    cast.settle(
        "time", (each for each in cast.unknown() if each.holds("date") and not _OTHER_DATE.search(plain(each.name)))
    )
    if any(column.holds("clock") for column in cast.free()):
        cast.settle("time", (each for each in cast.unknown() if each.every(r"4\d{4}")))  # a spreadsheet's day count
    if time := cast["time"]:
        if not time.some(r"(?<![+:\d-])(?!0?0:00)\d\d?:\d\d"):
            cast.settle(
                "clock", (each for each in cast.named("clock") if each.holds("clock") or each.every(_SHEET_CLOCK))
            )
            cast.settle("clock", (each for each in cast.unknown() if each.holds("clock")))
    elif cast.is_open("time") and (unread := cast.named("time") or [*filter(None, [cast["clock"]])]):
        cast.notes.append(
            Message(
                "no_dates",
                "{column} holds no dates that can be read, so the baskets are in file order.",
                column=unread[0].name,
            )
        )


def _stands_for(code: Column, name: Column) -> bool:
    """A code is the item if every line has one and it tells the names apart; otherwise the name is."""
    pairs = zip(code.cells, name.cells, strict=True)
    complete = all(each or not other or "total" in other.lower() for each, other in pairs)
    counts_lines = not code.repeats and name.distinct < 0.7 * code.distinct
    return complete and not counts_lines and not _counts_within_orders(code) and code.decides(name)


def _counts_within_orders(column: Column) -> bool:
    if not column.every("[0-9]{1,4}"):
        return False
    numbers = list(map(int, column.filled))
    return numbers.count(1) > 1 and all(after in (1, before + 1) for before, after in pairwise([0, *numbers]))


def _items_by_values(cast: Casting) -> list[Column]:
    """The item differs between an order's lines, and is the wordy column with the most to say."""
    bare = [column for column in cast.free() if plain(column.name) == "name"]
    free = cast.own(cast.unknown() + bare + cast.named("category"))
    order = cast["order"] or next(iter(_orders_by_values(free)), None)
    free = [column for column in free if column is not order]
    varying = [column for column in free if not (order and column.is_constant_within(order))] or free
    if words := [column for column in varying if column.holds("text") and not column.some("@")]:
        most = max(column.distinct for column in words)
        return [column for column in words if column.distinct >= 0.8 * most]
    numbers = [column for column in varying if column.holds("whole")]
    numbers = [column for column in numbers if re.fullmatch(r"column\d+|.*(id|code|no|nr)", plain(column.name))]
    return [column for column in numbers if column.repeats] or numbers


def _orders_by_values(columns: list[Column]) -> list[Column]:
    """An order's lines lie together, and its number has digits."""

    def fits(column: Column) -> bool:
        together = column.repeats and column.runs <= 1.2 * column.distinct
        numbered = column.holds("whole", "text") and column.share(r"\d") > 0.8
        return together and numbered and (column.distinct > 1 or len(column.cells) < 10)

    return sorted(filter(fits, columns), key=lambda column: -column.distinct)


def _order_by_values(cast: Casting, shape: str) -> None:
    vague = [column for column in cast.own(cast.free()) if _VAGUE.fullmatch(plain(column.name))]
    if shape != "lines":
        cast.settle(
            "order", (column for column in vague if column.runs == column.distinct and column.holds("whole", "text"))
        )
        return
    # Some web shops call the order's number its name, but so do ledgers the customer.
    names = [column for column in vague if plain(column.name) == "name" and column.share(r"\d") > 0.8]
    cast.settle("order", _orders_by_values(names) + _orders_by_values(vague) + names)
    customer, time, clock = cast["customer"], cast["time"], cast["clock"]
    unnamed = [
        each
        for each in _orders_by_values(cast.own(cast.unknown()))
        if not customer or customer.is_constant_within(each)
    ]
    if cast.is_open("order") and unnamed:
        cast.settle("order", unnamed)
        cast.notes.append(
            Message(
                "order_guessed",
                "{column} looks like the order number. If it is not, set {option}.",
                Option("order"),
                column=unnamed[0].name,
            )
        )
    if cast.is_open("order") and time and (customer or clock or time.some(":")):
        cast.roles["order"] = visit = tuple(column.name for column in (customer, time, clock) if column)
        cast.notes.append(
            Message(
                "no_order",
                "There is no order number, so the lines with one {columns} make a basket.",
                columns=" and ".join(visit),
            )
        )
    cast.settle("order", (column for column in vague if column.name == "column 1" and column.repeats))


def _display_name(cast: Casting) -> None:
    item = cast["item"]
    if not item or (item.holds("text") and rank("name", item.name) is not None):
        return

    def is_the_items(column: Column) -> bool:
        """A bare "name" may as well be the customer's."""
        if column.name in cast.joined:
            return cast.joined[column.name] == item.name
        return rank("code", item.name) is not None and item.repeats and not cast.is_per_order(column)

    bare = [column for column in cast.free() if plain(column.name) == "name" and is_the_items(column)]
    finer = rank("category", item.name) is not None
    cast.settle(
        "name", (each for each in cast.named("name") + bare if not finer and each.holds("text") and item.decides(each))
    )


def _worth_keeping(cast: Casting) -> tuple[str, ...]:
    wanted = {"category": 2, "store": 1, "status": 1, "currency": 1, "place": 2, "group": 2}
    kept = [column for sign, most in wanted.items() for column in cast.named(sign)[:most]]
    names = [column.name for column in kept if column.distinct > 1 or not named("currency", [column.name])]
    return tuple(names[:_MOST_KEPT])
