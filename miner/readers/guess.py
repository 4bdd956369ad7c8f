"""Which column plays which role: from the user's choices, then from the names, then from the values."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

from miner.readers.errors import Question
from miner.readers.options import LIST_ROLES, ROLES, ReadOptions
from miner.readers.sample import Column, Sample
from miner.readers.vocabulary import named, plain, rank, roles_named

_MOST_KEPT = 6


class Guess:
    """`from_lookups` are the columns that come from lookup tables, and so hold no amount for a whole line."""

    def __init__(
        self,
        sample: Sample,
        options: ReadOptions,
        shape: str,
        settled: dict[str, str],
        from_lookups: Collection[str] = (),
    ) -> None:
        self.sample = sample
        self.options = options
        self.shape = shape
        self.from_lookups = from_lookups
        self.notes: list[str] = []
        self.roles: dict[str, Any] = {}
        for role in (*ROLES, *LIST_ROLES):
            given = getattr(options, role)
            if isinstance(given, tuple):
                self.roles[role] = tuple(dict.fromkeys(sample.find(role, name) for name in given))
            elif given is not None:
                self.roles[role] = given and sample.find(role, given)
        # A unit price from a lookup table may stand in for the values that the shape has.
        self.roles = {role: name for role, name in settled.items() if role != "value" or not options.price} | self.roles

    def mapping(self) -> ReadOptions:
        self._times()
        self._pick("customer", lambda column: bool(column.filled) or len(column.cells) > 500)
        self._order_by_name()
        self._pick("quantity", _may_be_numbers)
        self._item()
        self._order_by_values()
        self._name()
        self._money()
        self._amounts_by_values()
        self._keep()
        blank: dict[str, Any] = dict.fromkeys(ROLES, "") | dict.fromkeys(LIST_ROLES, ())
        return replace(self.options, **blank | self.roles, shape=self.shape)

    def _free(self) -> list[str]:
        taken = {
            name
            for role, each in self.roles.items()
            if role != "keep"
            for name in (each if role == "order" else [each])
        }
        return [name for name in self.sample if name not in taken]

    def _named(self, sign: str, fits: Callable[[Column], bool] = lambda column: bool(column.filled)) -> list[str]:
        return [name for name in named(sign, self._free()) if fits(self.sample[name])]

    def _unknown(self) -> list[str]:
        """The free columns whose names say nothing, so that only their values can."""
        return [name for name in self._free() if self.sample[name].filled and not _has_meaning(name)]

    def _pick(self, role: str, fits: Callable[[Column], bool]) -> None:
        self._settle(role, self._named(role, fits))

    def _settle(self, role: str, candidates: list[str]) -> None:
        if candidates and role not in self.roles:
            self.roles[role] = candidates[0]

    def _times(self) -> None:
        # Of two dates the fuller is the order's: `Paid at` is empty until it is paid.
        dated = self._named("time", lambda column: column.dated)
        most = max((len(self.sample[name].filled) for name in dated), default=0)
        self._settle("time", [name for name in dated if len(self.sample[name].filled) >= 0.9 * most])
        other = re.compile("ship|deliver|birth|due|expir|updated|modified|cancel|refund|liefer|join|since")
        self._settle(
            "time",
            [name for name in self._unknown() if self.sample[name].holds("date") and not other.search(plain(name))],
        )
        if not (time := self.roles.get("time")):
            if self.options.time is None and (
                unread := self._named("time", lambda column: not column.holds("clock") and bool(column.filled))
            ):
                self.notes.append(f"{unread[0]} holds no dates that can be read, so the baskets are in file order.")
            return
        if not any(
            re.search(r"\d:\d\d", cell) and not re.search("00:00:00", cell) for cell in self.sample[time].filled
        ):
            self._pick(
                "clock",
                lambda column: (
                    column.holds("clock")
                    or all(re.match(r"0[.,]\d+$|1899-|1900-", cell) for cell in column.filled or ["-"])
                ),
            )
            self._settle("clock", [name for name in self._unknown() if self.sample[name].holds("clock")])

    def _order_by_name(self) -> None:
        if "order" in self.roles:
            return
        found = [name for name in self._named("order") if name not in self.from_lookups]
        if self.shape == "lines":
            # An id that differs on every line numbers the lines, if another candidate does repeat.
            found.sort(key=lambda name: self.sample[name].distinct == len(self.sample[name].cells))
        if found:
            self.roles["order"] = (found[0],)

    def likely_item(self) -> str | None:
        self._times()
        self._order_by_name()
        self._pick("quantity", _may_be_numbers)
        self._item()
        return self.roles.get("item")

    def _item(self) -> None:
        """A code is the item if every line has one and it tells the names apart; otherwise the name is."""
        names = [name for name in self._named("name") if name not in self.from_lookups]
        codes = [name for name in self._named("code") if name not in self.from_lookups]
        self._settle("item", [code for code in codes if not names or self._stands_for(code, names[0])] + names)
        if "item" not in self.roles:
            self._settle("item", self._items_by_values())

    def _stands_for(self, code: str, name: str) -> bool:
        codes, names = self.sample[code], self.sample[name]
        complete = all(
            each or not other or "total" in other.lower() for each, other in zip(codes.cells, names.cells, strict=True)
        )
        counts_lines = codes.distinct == len(codes.filled) and names.distinct < 0.7 * codes.distinct
        is_position = all(cell.isdecimal() for cell in codes.filled) and self._restarts(code)
        return complete and not counts_lines and not is_position and self.sample.decides(code, name) > 0.7

    def _restarts(self, code: str) -> bool:
        """The column counts 1, 2, 3 within each order."""
        numbers = [int(cell[:9]) for cell in self.sample[code].filled]
        return (
            len(numbers) > 2
            and all(after in (1, before + 1) for before, after in pairwise([0, *numbers]))
            and numbers.count(1) > 1
        )

    def _items_by_values(self) -> list[str]:
        free = [
            name
            for name in self._free()
            if not _has_meaning(name) or plain(name) == "name" or rank("category", name) is not None
        ]
        free = [name for name in free if self.sample[name].filled and name not in self.from_lookups]
        order = (self.roles.get("order") or self._orders_by_values(free) or [None])[0]
        free = [name for name in free if name != order]
        varying = [name for name in free if not (order and self.sample.is_per_order(name, order))] or free
        words = [name for name in varying if self.sample[name].holds("text") and "@" not in self.sample[name].filled[0]]
        repeating = [name for name in varying if self.sample[name].distinct < len(self.sample[name].filled)] or varying
        codes = [name for name in repeating if self.sample[name].holds("whole")]
        if words:
            most = max(self.sample[name].distinct for name in words)
            return [name for name in words if self.sample[name].distinct >= 0.8 * most]
        return codes

    def _orders_by_values(self, names: list[str]) -> list[str]:
        """An order's lines lie together, and its number has digits."""

        def fits(column: Column) -> bool:
            together = column.runs <= 1.2 * column.distinct and column.distinct < len(column.filled)
            numbered = column.holds("whole", "text") and sum(
                bool(re.search(r"\d", cell)) for cell in column.filled
            ) > 0.8 * len(column.filled)
            return together and numbered and (column.distinct > 1 or len(column.cells) < 10)

        return sorted((name for name in names if fits(self.sample[name])), key=lambda name: -self.sample[name].distinct)

    def _order_by_values(self) -> None:
        if "order" in self.roles:
            return
        vague = [
            name
            for name in self._free()
            if re.fullmatch(r"id|name|no|nr|number|ref(erence)?|column\d+", plain(name))
            and name not in self.from_lookups
        ]
        if self.shape != "lines":
            self.roles["order"] = tuple(
                name for name in vague[:1] if self.sample[name].runs == self.sample[name].distinct
            )
            return
        numbered = [
            name
            for name in vague
            if plain(name) == "name" and all(re.search(r"\d", cell) for cell in self.sample[name].filled or ["-"])
        ]
        repeated = [
            name
            for name in vague
            if self.sample[name].holds("whole", "text") and self.sample[name].distinct < len(self.sample[name].filled)
        ]
        found = numbered or self._orders_by_values(vague) or self._orders_by_values(self._unknown())
        visit = [self.roles.get(role) for role in ("customer", "time", "clock")]
        if found:
            self.roles["order"] = (found[0],)
        elif visit[1] and (visit[0] or visit[2] or any(":" in cell for cell in self.sample[visit[1]].filled)):
            self.roles["order"] = tuple(filter(None, visit))
            self.notes.append(
                f"There is no order number, so the lines with one {' and '.join(self.roles['order'])} make a basket."
            )
        elif repeated and repeated[0] == "column 1":
            self.roles["order"] = (repeated[0],)

    def _name(self) -> None:
        if not (item := self.roles.get("item")) or (self.sample[item].holds("text") and rank("name", item) is not None):
            return
        bare = [
            name
            for name in self._free()
            if plain(name) == "name" and (name in self.from_lookups or rank("code", item) is not None)
        ]
        fitting = [
            name
            for name in self._named("name") + bare
            if self.sample[name].holds("text") and self.sample.decides(item, name) > 0.7
        ]
        self._settle("name", fitting)

    def _money(self) -> None:
        if not (self.roles.get("price") or self.roles.get("value")):
            self._price_or_value()
        value = self.roles.get("value")
        # Other values have had their discount taken off already.
        if self.roles.get("price") or (value and re.search("gross|brutto", plain(value))):
            self._settle(
                "discount",
                [
                    name
                    for name in self._per_line("discount")
                    if any(re.search("[1-9]", cell) for cell in self.sample[name].filled)
                ],
            )
        if (
            (self.roles.get("price") or value)
            and not (self.roles.get("cost") or self.roles.get("profit"))
            and not (value and rank("profit", value) is not None)
        ):
            self._settle(
                "profit", [name for name in self._per_line("profit") if "%" not in name + self.sample[name].filled[0]]
            )
            if not self.roles.get("profit"):
                self._settle("cost", self._named("cost", _numbers))

    def _per_line(self, sign: str) -> list[str]:
        """Columns of amounts that are not the whole order's, repeated on each of its lines."""
        order = (self.roles.get("order") or [None])[0]

        def per_line(name: str) -> bool:
            certain = re.match("line|item", plain(name)) or (
                sign in ("value", "profit") and len(self.sample[name].cells) < 20
            )
            rate = sign == "discount" and (
                _is_rate(name, self.sample[name])
                or all(re.fullmatch(r"0([.,]\d+)?", cell) for cell in self.sample[name].filled)
            )
            return bool(certain or rate) or not (order and self.sample.is_per_order(name, order))

        fits = _may_be_numbers if sign in ("value", "total") else _numbers
        return [name for name in self._named(sign, fits) if name not in self.from_lookups and per_line(name)]

    def _price_or_value(self) -> None:
        prices = self._named("price", _may_be_numbers) if "price" not in self.roles else []
        values = self._per_line("value") if "value" not in self.roles else []
        totals = self._per_line("total") if "value" not in self.roles else []
        if prices and "quantity" not in self.roles:
            counts = [name for name in totals if plain(name) == "amount" and self.sample[name].holds("whole")]
            self._settle("quantity", counts)
            totals = [name for name in totals if name not in counts]
        # A bare "total" may hold tax, so price times quantity is the safer of the two.
        if values or (totals and not (prices and self.roles.get("quantity"))):
            self._settle("value", values + totals)
            return
        listed = [
            name
            for name in self._free()
            if name in self.from_lookups
            and any(rank(sign, name) is not None for sign in ("profit", "value"))
            and not rank("total", name)
        ]
        costs = [name for name in self._named("cost", _numbers) if plain(name) in ("itemcost", "cost")]
        self._settle(
            "price",
            prices
            + self._named("unit_profit", _numbers)
            + [name for name in listed if _numbers(self.sample[name])]
            + costs,
        )
        if not self.roles.get("price"):
            self._settle("value", self._per_line("profit"))

    def _amounts_by_values(self) -> None:
        numeric = [name for name in self._unknown() if self.sample[name].numeric]
        if self.shape == "lines":
            unnamed = [name for name in numeric if name.startswith("column ")]
            small = [
                name
                for name in unnamed
                if self.sample[name].holds("whole")
                and not self.sample[name].kinds["number"]
                and _median_length(self.sample[name]) <= 2
                and self.sample[name].distinct < max(len(self.sample[name].filled), 5)
            ]
            self._settle("quantity", small)
            if not self.roles.get("value"):
                self._settle(
                    "price", [name for name in unnamed if self.sample[name].kinds["number"] and name in self._free()]
                )
        if not (self.roles.get("price") or self.roles.get("value")) and self.options.price is None:
            unused = [
                name
                for name in self._free()
                if self.sample[name].numeric and (self.sample[name].kinds["number"] or rank("total", name) is not None)
            ]
            if unused:
                self.notes.append(
                    f"No column is taken as money, so items count by units. If {' or '.join(unused[:3])} is a price or a line value, give --price or --value."
                )

    def _keep(self) -> None:
        if "keep" not in self.roles:
            kept = self._named("category")[:2] + [
                name for sign in ("store", "place", "status") for name in self._named(sign)[:1]
            ]
            kept += (
                self._named("currency", lambda column: column.distinct > 1)[:1]
                + self._named("place")[1:2]
                + self._named("group")
            )
            self.roles["keep"] = tuple(dict.fromkeys(kept))[:_MOST_KEPT]


def check_complete(mapping: ReadOptions, sample: Sample, file: str) -> None:
    choices = {name: name for name in sample}
    if not mapping.item:
        raise Question("item", f"Which column of {file} holds the item?", choices)
    if mapping.shape == "lines" and not mapping.order:
        raise Question("order", f"Which column of {file} says what order a line belongs to?", choices)


def _has_meaning(name: str) -> bool:
    return bool(roles_named([name])) or bool(
        re.search(
            "name|mail|address|phone|zip|postal|note|comment|tax|vat|mwst|city|cashier|staff|employee", plain(name)
        )
    )


def _numbers(column: Column) -> bool:
    return column.numeric


def _may_be_numbers(column: Column) -> bool:
    """A column called Quantity is the quantity even if it is garbled: better to stop than to count 1 a line."""
    return any(re.search(r"\d", cell) for cell in column.filled)


def _median_length(column: Column) -> int:
    return sorted(len(cell.lstrip("-").removesuffix(".0")) for cell in column.filled)[len(column.filled) // 2]


def _is_rate(name: str, column: Column) -> bool:
    return bool(re.search("%|percent|pct|rate|prozent", name, re.I)) or any("%" in cell for cell in column.filled)
