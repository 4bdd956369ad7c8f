"""A till's request, checked and turned into exact whole units. One bad basket refuses the whole request."""

import codecs
import re
from bisect import bisect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Context, Decimal, InvalidOperation, localcontext
from functools import lru_cache, partial
from itertools import accumulate
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec

from miner.errors import InputError

MAX_BASKETS = 10_000
MAX_LINES = 5_000
MAX_REQUEST_LINES = 500_000
MAX_AHEAD = 300  # seconds by which a till's clock may be fast
MAX_UNITS = 10**15  # so that no basket can overflow 64 bits
UNITS_SCALE = 3

_EXACT = Context(prec=80, traps=[InvalidOperation])
_CONTROL = re.compile(r"[\x00-\x1f]")

Label = Annotated[str, msgspec.Meta(max_length=200)]
Number = Any  # as it was sent: a fraction stays text until it becomes a Decimal
Worth = tuple[int, int, bool]  # revenue, units, and whether either was rounded


class PushedLine(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    item: Label | int
    quantity: Number = 1
    price: Number = None
    value: Number = None


class Basket(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    items: list[PushedLine | Label | int] | dict[Label, Number]
    id: Annotated[str, msgspec.Meta(max_length=100)] | int | None = None
    time: str | float | None = None


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    baskets: list[msgspec.Raw]


_decode_basket = msgspec.json.Decoder(Basket, float_hook=str).decode


@dataclass
class Push:
    """The first three lists have an entry for each basket, the next three for each line."""

    ids: list[str] = field(default_factory=list)  # empty where the till gave none
    times: list[int | None] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    revenue: list[int] = field(default_factory=list)
    units: list[int] = field(default_factory=list)
    rounded: list[int] = field(default_factory=list)  # the basket of each line that had too many decimals


class TooLarge(InputError):
    """The request is past a stated limit, and should be sent in parts."""


def parse(body: bytes, scale: int, zone: ZoneInfo, now: float) -> Push:
    """Read one basket, an array of them, `{"baskets": [...]}`, or JSON Lines."""
    baskets = _split(body.removeprefix(codecs.BOM_UTF8).strip())
    if not baskets:
        raise InputError('The request holds no baskets. Send, for example, {"id": "1", "items": {"tea": 3.5}}.')
    if len(baskets) > MAX_BASKETS:
        raise TooLarge(f"The request holds {len(baskets):,} baskets, and the limit is {MAX_BASKETS:,}.")
    push = Push()
    # Most lines repeat a quantity and price that the request has already shown.
    worth = lru_cache(maxsize=None, typed=True)(partial(_worth, scale))
    with localcontext(_EXACT):
        for number, text in enumerate(baskets, 1):
            try:
                basket = _decode_basket(text)
                push.ids.append("" if basket.id is None else _text(str(basket.id).strip(), "its id"))
                push.times.append(None if basket.time is None else _seconds(basket.time, zone, now))
                _add_lines(push, basket, worth)
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                raise InputError(f"Basket {number}: {error}. Nothing was stored.") from None
            if len(push.labels) > MAX_REQUEST_LINES:
                raise TooLarge(f"The request holds over {MAX_REQUEST_LINES:,} lines.")
    for label in dict.fromkeys(push.labels):
        if not (label.isprintable() and 0 < len(label.strip()) <= 200):
            _check_label(label, push)
    return push


def _split(body: bytes) -> list[msgspec.Raw]:
    try:
        if body.startswith(b"["):
            return msgspec.json.decode(body, type=list[msgspec.Raw])
        if re.match(rb'\{\s*"baskets"', body):
            return msgspec.json.decode(body, type=_Envelope).baskets
        return msgspec.json.Decoder(msgspec.Raw).decode_lines(body)
    except (msgspec.DecodeError, RecursionError) as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        line = body.count(b"\n", 0, int(place[1]) if place else None) + 1
        raise InputError(f"Line {line} is not JSON or JSON Lines: {error}. Nothing was stored.") from None


def _add_lines(push: Push, basket: Basket, worth: Callable[..., Worth]) -> None:
    items = basket.items
    if not 1 <= len(items) <= MAX_LINES:
        raise ValueError(f"it must have 1 to {MAX_LINES:,} items, not {len(items):,}")
    lines: Iterable[PushedLine | str | int] = items
    if isinstance(items, dict):
        lines = [PushedLine(label, value="null" if value is None else value) for label, value in items.items()]
    for entry in lines:
        line = entry if isinstance(entry, PushedLine) else PushedLine(entry)
        try:
            revenue, units, rounded = worth(line.quantity, line.price, line.value)
        except (TypeError, InvalidOperation):
            raise ValueError(f"the quantity, price and value of {line.item!r} must be numbers such as 2.5") from None
        except OverflowError as error:
            raise ValueError(f"{line.item!r} {error}") from None
        if rounded:
            push.rounded.append(len(push.sizes))
        push.labels.append(str(line.item))
        push.revenue.append(revenue)
        push.units.append(units)
    push.sizes.append(len(items))


def _worth(scale: int, quantity: Number, price: Number, value: Number) -> Worth:
    # Through text, `true` is not a number.
    count = Decimal(str(quantity))
    money = Decimal(str(value)) if value is not None else count if price is None else count * Decimal(str(price))
    money, count = money.scaleb(scale), count.scaleb(UNITS_SCALE)
    if not (-MAX_UNITS < money < MAX_UNITS and -MAX_UNITS < count < MAX_UNITS):
        most_money, most_count = MAX_UNITS // 10**scale, MAX_UNITS // 10**UNITS_SCALE
        raise OverflowError(f"needs a value under {most_money:,} and a quantity under {most_count:,}")
    revenue, units = round(money), round(count)
    return revenue, units, revenue != money or units != count


def _check_label(label: str, push: Push) -> None:
    try:
        _text(" ".join(label.split()), "an item's label")
    except ValueError as error:
        number = bisect(list(accumulate(push.sizes)), push.labels.index(label)) + 1
        raise InputError(f"Basket {number}: {error}. Nothing was stored.") from None


def _text(text: str, what: str) -> str:
    if not text or len(text) > 200 or _CONTROL.search(text):
        raise ValueError(f"{what} is empty, too long or holds a control character")
    return text


def _seconds(time: str | float, zone: ZoneInfo, now: float) -> int:
    if isinstance(time, str):
        try:
            moment = datetime.fromisoformat(time.strip())
        except ValueError:
            raise ValueError(f"its time must look like 2025-01-31T14:05:00Z, not {time[:40]!r}") from None
        if moment.tzinfo:
            seconds = moment.timestamp()
        else:
            # When the clocks go back an hour happens twice, and a till means the one nearer to now.
            both = (moment.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
            seconds = min(both, key=lambda each: abs(each - now))
    else:
        seconds = time
    if seconds < 0:
        raise ValueError(f"its time, {time}, is before 1970")
    if seconds > now + MAX_AHEAD:
        raise ValueError(
            f"its time, {time}, is over {MAX_AHEAD // 60} minutes in the future; "
            f"a number counts seconds, and a time without an offset is read as {zone}"
        )
    return int(seconds)
