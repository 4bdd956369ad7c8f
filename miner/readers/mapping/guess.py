"""Which column plays which role: from the user's choices, a vendor's profile, the names, and then the values."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from miner.messages import Option
from miner.readers.errors import Question
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.descriptive import display_names, statuses, worth_keeping
from miner.readers.mapping.guess_amounts import guess_money, guess_quantity
from miner.readers.mapping.profile import columns_among
from miner.readers.mapping.recognition import recognise
from miner.readers.mapping.vocabulary import hints, plain, roles_named
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.sample import SampleColumn, TableSample

# A spreadsheet counts days, and keeps a time of day as a fraction of one, or as a time on its first day.
_SHEET_DAY = r"4\d{4}"
_SHEET_CLOCK = r"0[.,]\d+|(1899|1900)-.*"


def guess_item(assigned: Assignment) -> SampleColumn | None:
    _times(assigned)
    assigned.settle("customer", assigned.named("customer"))
    # The order's number is on every line, and repeats. An id that differs on every line numbers the lines.
    hashed = [each for each in _vague(assigned) if each.every(r"#\D*\d+")]
    orders = assigned.own(assigned.named("order") + hashed)
    assigned.settle("order", sorted(orders, key=lambda each: (not each.repeats, not each.is_complete)))
    guess_quantity(assigned)
    names, codes = (
        [column for column in assigned.own(assigned.named(sign)) if column.name not in assigned.per_basket]
        for sign in ("name", "code")
    )
    names.sort(key=lambda column: column.is_position_in(assigned["order"]))
    assigned.settle("item", [code for code in codes if not names or code.identifies(names[0])] + names)
    if assigned.is_open("item"):
        assigned.settle("item", _items_by_values(assigned))
        if (item := assigned["item"]) and not re.fullmatch(r"column\d+|.*id", plain(item.name)):
            text = "{column} looks like the item. If it is not, set {option}."
            assigned.note("item_guessed", text, Option("item"), column=item.name)
    return assigned["item"]


def guess_mapping(assigned: Assignment, shape: str, header: Iterable[str]) -> ReadOptions:
    """`header` is the table's own, before its shape made lines of it."""
    profile = recognise(assigned, header)
    assigned.doubts.guessed = set(filter(assigned.is_open, (*ROLES, *LIST_ROLES)))
    guess_item(assigned)
    if assigned.is_open("order"):
        _order_by_values(assigned, shape)
    guess_money(assigned, shape)
    assigned.roles.setdefault("status", statuses(assigned))
    known = columns_among(profile.keep, assigned.sample) if profile else []
    assigned.roles.setdefault("keep", worth_keeping(assigned, known))
    assigned.settle("name", display_names(assigned))
    assigned.doubts.rivals |= {
        "order": assigned.rivals("order", "order"),
        "item": assigned.rivals("item", "name", "code"),
    }
    none: dict[str, Any] = dict.fromkeys(ROLES, "") | dict.fromkeys(LIST_ROLES, ())
    return replace(assigned.given, **none | assigned.roles | assigned.options, shape=shape)


def check_complete(mapping: ReadOptions, sample: TableSample, file: str) -> None:
    choices = {name: name for name in sample}
    if not mapping.item:
        raise Question("item", f"Which column of {file} holds the item?", choices)
    if mapping.shape == "lines" and not mapping.order:
        raise Question("order", f"Which column of {file} says what order a line belongs to?", choices)


def _vague(assigned: Assignment) -> list[SampleColumn]:
    columns = [each for each in assigned.own(assigned.free()) if hints("vague", each.name)]
    return sorted(columns, key=lambda each: plain(each.name) != "id")


def _times(assigned: Assignment) -> None:
    if (time := assigned["time"]) and time.holds("clock") and not assigned["clock"]:
        assigned.roles["clock"] = assigned.roles.pop("time")
    # A table of products or customers has dates of its own.
    foreign = {name for name, key in assigned.joined.items() if roles_named([key]) & {"item", "customer", "store"}}
    dated = [each for each in assigned.named("time") if each.dated and each.name not in foreign]
    # Of two dates the fuller is the order's: a date of payment is empty until it is paid.
    most = max((len(each.filled) for each in dated), default=0)
    assigned.settle("time", (each for each in dated if len(each.filled) >= 0.9 * most))
    unknown = [each for each in assigned.unknown() if each.name not in foreign]
    assigned.settle("time", (each for each in unknown if each.holds("date") and not hints("other date", each.name)))
    if any(each.holds("clock") for each in assigned.free()):
        assigned.settle("time", (each for each in unknown if each.every(_SHEET_DAY)))
    if time := assigned["time"]:
        if not time.some(r"(?<![+:\d-])(?!0?0:00)\d\d?:\d\d"):
            clocks = [each for each in assigned.named("clock") if each.holds("clock") or each.every(_SHEET_CLOCK)]
            assigned.settle("clock", clocks + [each for each in unknown if each.holds("clock")])
    elif assigned.is_open("time") and (unread := assigned.named("time") or [*filter(None, [assigned["clock"]])]):
        text = "{column} holds no dates that can be read, so the baskets are in file order."
        assigned.note("no_dates", text, column=unread[0].name)


def _items_by_values(assigned: Assignment) -> list[SampleColumn]:
    """The item differs between an order's lines, and is the wordy column with the most to say."""
    bare = [column for column in assigned.free() if plain(column.name) == "name"]
    free = assigned.own(assigned.unknown() + bare + assigned.named("category"))
    order = assigned["order"] or next(iter(_orders_by_values(free)), None)
    free = [column for column in free if column is not order]
    varying = [column for column in free if not (order and column.is_constant_within(order))] or free
    if words := [column for column in varying if column.holds("text") and not column.some("@")]:
        most = max(column.distinct for column in words)
        return [column for column in words if column.distinct >= 0.8 * most]
    numbers = [column for column in varying if column.holds("whole")]
    numbers = [column for column in numbers if re.fullmatch(r"column\d+|.*(id|code|no|nr)", plain(column.name))]
    return [column for column in numbers if column.repeats] or numbers


def _orders_by_values(columns: list[SampleColumn]) -> list[SampleColumn]:
    """An order's lines lie together, and its number has digits."""

    def fits(column: SampleColumn) -> bool:
        together = column.repeats and column.runs <= 1.2 * column.distinct
        numbered = column.holds("whole", "text") and column.share(r"\d") > 0.8
        return together and numbered and (column.distinct > 1 or len(column.cells) < 10)

    return sorted(filter(fits, columns), key=lambda column: -column.distinct)


def _order_by_values(assigned: Assignment, shape: str) -> None:
    vague = _vague(assigned)
    # A row or a record that lists its items is an order, even if the first ones have one item each.
    if shape != "lines" or assigned.lists_items:
        serial = (each for each in vague if each.runs == each.distinct and each.is_complete)
        assigned.settle("order", (each for each in serial if each.holds("whole", "text")))
    if shape != "lines":
        return
    assigned.settle("order", _orders_by_values(vague))
    customer, time, clock = assigned["customer"], assigned["time"], assigned["clock"]
    unnamed = _orders_by_values(assigned.own(assigned.unknown()))
    unnamed = [each for each in unnamed if not customer or customer.is_constant_within(each)]
    if assigned.is_open("order") and unnamed:
        assigned.settle("order", unnamed)
        text = "{column} looks like the order number. If it is not, set {option}."
        assigned.note("order_guessed", text, Option("order"), column=unnamed[0].name)
    if assigned.is_open("order") and time and (customer or clock or time.some(":")):
        assigned.roles["order"] = visit = tuple(column.name for column in (customer, time, clock) if column)
        text = "There is no order number, so the lines with one {columns} make a basket."
        assigned.note("no_order", text, columns=" and ".join(visit))
    assigned.settle("order", (column for column in vague if column.name == "column 1" and column.repeats))
