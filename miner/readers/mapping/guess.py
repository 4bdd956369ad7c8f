"""Which column plays which role: from the user's choices, a vendor's profile, the names, and then the values."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from miner.messages import Message, Option
from miner.readers.errors import Question
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.guess_amounts import guess_money, guess_quantity
from miner.readers.mapping.profile import columns_among
from miner.readers.mapping.recognition import recognise
from miner.readers.mapping.vocabulary import plain, rank, roles_named
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.tables.sample import Column, Sample

_MOST_KEPT = 10
_KEPT_OF_EACH = {"category": 4, "store": 1, "status": 1, "brand": 1, "place": 2, "group": 2}
_MOST_RIVALS = 8
_OTHER_DATE = re.compile("ship|deliver|birth|due|expir|updated|modified|cancel|refund|liefer|join|since")
_OF_OTHERS = re.compile("supplier|vendor|maker|manufacturer|file|image|unit|size|colou?r")
_ORDER_STATE = r"(?i)^(cancel+ed|complete|failed|void)"
_VAGUE = re.compile(r"id|name|no|nr|num|number|ref(erence)?|column\d+")
# A spreadsheet keeps a time of day as a fraction of a day, or as a time on its first day.
_SHEET_CLOCK = r"0[.,]\d+|(1899|1900)-.*"


def guess_item(assigned: Assignment) -> Column | None:
    _times(assigned)
    assigned.settle("customer", assigned.named("customer"))
    # The order's number is on every line, and repeats. An id that differs on every line numbers the lines.
    orders = assigned.own(assigned.named("order") + [each for each in assigned.free() if _is_hash_number(each)])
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
            assigned.notes.append(
                Message(
                    "item_guessed",
                    "{column} looks like the item. If it is not, set {option}.",
                    Option("item"),
                    column=item.name,
                )
            )
    return assigned["item"]


def guess_mapping(assigned: Assignment, shape: str, header: Iterable[str]) -> ReadOptions:
    """`header` is the table's own, before its shape made lines of it."""
    profile = recognise(assigned, header)
    assigned.doubts.guessed = set(filter(assigned.is_open, (*ROLES, *LIST_ROLES)))
    guess_item(assigned)
    if assigned.is_open("order"):
        _order_by_values(assigned, shape)
    guess_money(assigned, shape)
    assigned.roles.setdefault("status", _statuses(assigned))
    known = columns_among(profile.keep, assigned.sample) if profile else []
    assigned.roles.setdefault("keep", _worth_keeping(assigned, known))
    _display_name(assigned)
    assigned.doubts.rivals = {
        "order": _fuller(assigned, "order", "order"),
        "item": _fuller(assigned, "item", "name", "code"),
    }
    none: dict[str, Any] = dict.fromkeys(ROLES, "") | dict.fromkeys(LIST_ROLES, ())
    return replace(assigned.given, **none | assigned.roles | assigned.options, shape=shape)


def check_complete(mapping: ReadOptions, sample: Sample, file: str) -> None:
    choices = {name: name for name in sample}
    if not mapping.item:
        raise Question("item", f"Which column of {file} holds the item?", choices)
    if mapping.shape == "lines" and not mapping.order:
        raise Question("order", f"Which column of {file} says what order a line belongs to?", choices)


def _is_not_the_sales(assigned: Assignment, column: Column) -> bool:
    """A table of products or customers has dates of its own."""
    return bool(roles_named([assigned.joined.get(column.name, "")]) & {"item", "customer", "store"})


def _is_hash_number(column: Column) -> bool:
    return bool(_VAGUE.fullmatch(plain(column.name))) and column.every(r"#[A-Za-z-]*\d+")


def _times(assigned: Assignment) -> None:
    if (time := assigned["time"]) and time.holds("clock") and not assigned["clock"]:
        assigned.roles["clock"] = assigned.roles.pop("time")
    # Of two dates the fuller is the order's: a date of payment is empty until it is paid.
    dated = [column for column in assigned.named("time") if column.dated and not _is_not_the_sales(assigned, column)]
    most = max((len(column.filled) for column in dated), default=0)
    assigned.settle("time", (column for column in dated if len(column.filled) >= 0.9 * most))
    assigned.settle(
        "time", (each for each in assigned.unknown() if each.holds("date") and not _OTHER_DATE.search(plain(each.name)))
    )
    if any(column.holds("clock") for column in assigned.free()):
        assigned.settle(
            "time", (each for each in assigned.unknown() if each.every(r"4\d{4}"))
        )  # a spreadsheet's day count
    if time := assigned["time"]:
        if not time.some(r"(?<![+:\d-])(?!0?0:00)\d\d?:\d\d"):
            assigned.settle(
                "clock", (each for each in assigned.named("clock") if each.holds("clock") or each.every(_SHEET_CLOCK))
            )
            assigned.settle("clock", (each for each in assigned.unknown() if each.holds("clock")))
    elif assigned.is_open("time") and (unread := assigned.named("time") or [*filter(None, [assigned["clock"]])]):
        assigned.notes.append(
            Message(
                "no_dates",
                "{column} holds no dates that can be read, so the baskets are in file order.",
                column=unread[0].name,
            )
        )


def _items_by_values(assigned: Assignment) -> list[Column]:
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


def _orders_by_values(columns: list[Column]) -> list[Column]:
    """An order's lines lie together, and its number has digits."""

    def fits(column: Column) -> bool:
        together = column.repeats and column.runs <= 1.2 * column.distinct
        numbered = column.holds("whole", "text") and column.share(r"\d") > 0.8
        return together and numbered and (column.distinct > 1 or len(column.cells) < 10)

    return sorted(filter(fits, columns), key=lambda column: -column.distinct)


def _order_by_values(assigned: Assignment, shape: str) -> None:
    vague = [column for column in assigned.own(assigned.free()) if _VAGUE.fullmatch(plain(column.name))]
    if shape != "lines":
        assigned.settle(
            "order", (column for column in vague if column.runs == column.distinct and column.holds("whole", "text"))
        )
        return
    assigned.settle("order", _orders_by_values(vague))
    customer, time, clock = assigned["customer"], assigned["time"], assigned["clock"]
    unnamed = [
        each
        for each in _orders_by_values(assigned.own(assigned.unknown()))
        if not customer or customer.is_constant_within(each)
    ]
    if assigned.is_open("order") and unnamed:
        assigned.settle("order", unnamed)
        assigned.notes.append(
            Message(
                "order_guessed",
                "{column} looks like the order number. If it is not, set {option}.",
                Option("order"),
                column=unnamed[0].name,
            )
        )
    if assigned.is_open("order") and time and (customer or clock or time.some(":")):
        assigned.roles["order"] = visit = tuple(column.name for column in (customer, time, clock) if column)
        assigned.notes.append(
            Message(
                "no_order",
                "There is no order number, so the lines with one {columns} make a basket.",
                columns=" and ".join(visit),
            )
        )
    assigned.settle("order", (column for column in vague if column.name == "column 1" and column.repeats))


def _display_name(assigned: Assignment) -> None:
    item = assigned["item"]
    if not item or rank("category", item.name) is not None:
        return
    listed = [column for column in assigned.free() if assigned.is_of("item", column) and column.holds("text")]
    if item.holds("text") and rank("name", item.name) is not None:
        names = [column for column in assigned.named("name") if column in listed]
    else:
        # A bare "name" on the lines may as well be the customer's.
        is_coded = rank("code", item.name) is not None and item.repeats
        own = [column for column in assigned.own(assigned.free()) if is_coded and not assigned.is_per_order(column)]
        names = assigned.named("name") + [column for column in listed + own if plain(column.name) == "name"]
    if item.share(r"\d") > 0.8:
        # A table of products that has no names still has words for them, and its finest grouping says most.
        names += [
            column
            for column in listed
            if re.search("desc|name|title|label", plain(column.name))
            and not roles_named([column.name])
            and not _OF_OTHERS.search(plain(column.name))
        ]
        names += sorted(
            (each for each in assigned.named("category")[::-1] if each in listed), key=lambda each: -each.distinct
        )
    assigned.settle("name", (each for each in names if each.holds("text") and item.decides(each)))


def _statuses(assigned: Assignment) -> tuple[str, ...]:
    """A product's or a customer's status says nothing of the order, and a bare "state" is more often a place."""
    states = [each for each in assigned.free() if plain(each.name) == "state" and each.some(_ORDER_STATE)]
    columns = assigned.named("void", empty_too=True) + assigned.named("status", empty_too=True) + states
    return tuple(each.name for each in columns if each.name not in assigned.joined or assigned.is_of("order", each))


def _worth_keeping(assigned: Assignment, known: list[str]) -> tuple[str, ...]:
    kept = [name for name in known if assigned.sample[name].filled]
    for sign, most in _KEPT_OF_EACH.items():
        columns = assigned.named(sign)
        if sign in ("category", "brand"):
            columns = [column for column in columns if column.holds("text") and not _is_code(column)] or columns
        kept += [column.name for column in columns[:most]]
    return tuple(dict.fromkeys(kept))[:_MOST_KEPT]


def _is_code(column: Column) -> bool:
    return plain(column.name).endswith(("id", "code"))


def _fuller(assigned: Assignment, role: str, *signs: str) -> list[str]:
    """The columns to offer if the one with the role turns out to leave many lines out."""
    named = [column for sign in signs for column in assigned.named(sign)]
    others = [each for each in assigned.free() if each.holds("whole", "text") and each.distinct > 1]
    columns = assigned.own(named + [each for each in others if not roles_named([each.name])])
    least = len(chosen.filled) if (chosen := assigned[role]) else 0
    return list(dict.fromkeys(column.name for column in columns if len(column.filled) >= least))[:_MOST_RIVALS]
