"""A cursor column's values: numbers, or times. SQLite keeps times as ISO text."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from miner.data.spans import Span
from miner.errors import SettingError

NUMBERS = (int, float, Decimal)
USUAL_TIME = "3d"
USUAL_NUMBER = "1000"


def look_back_for(sample: Any, chosen: str) -> str:
    """The look-back that suits a cursor with this value."""
    if isinstance(sample, NUMBERS) and not isinstance(sample, bool):
        if chosen and not chosen.isdecimal():
            raise SettingError("look_back", f"must be a whole number, such as {USUAL_NUMBER}, since the cursor is one")
        return chosen or USUAL_NUMBER
    if _time(sample) is None:
        raise SettingError("cursor", "must hold numbers, or times such as 2025-03-01 09:30")
    if chosen and not Span.parse(chosen):
        raise SettingError("look_back", f"must be a span, such as 6h or {USUAL_TIME}, since the cursor is a time")
    return chosen or USUAL_TIME


def advanced(position: str, values: set[Any]) -> str:
    """The position after these values. One row that is dated in the future must not hide all that arrive until then."""
    if numbers := [int(value) for value in values if isinstance(value, NUMBERS)]:
        return str(max(*numbers, int(position or numbers[0])))
    now = _time(datetime.now(UTC))
    times = [time for time in map(_time, [position, *values]) if time and now and time <= now]
    return max(times).isoformat(" ") if times else ""


def start(sample: Any, position: str, look_back: str) -> Any:
    """The lowest value to fetch again, of a type that the database can compare with `sample`."""
    if isinstance(sample, NUMBERS):
        return int(position) - int(look_back)
    span = Span.parse(look_back)
    assert span
    since = datetime.fromisoformat(position) - timedelta(seconds=span.start(1) - span.start(0))
    if isinstance(sample, datetime):
        return since.replace(tzinfo=UTC) if sample.tzinfo else since
    # Text sorts by its date whatever follows it. The day before, because what follows may be an offset.
    return (since - timedelta(days=1)).date().isoformat() if isinstance(sample, str) else since.date()


def _time(value: Any) -> datetime | None:
    """In UTC if it has a zone, and then without one."""
    if isinstance(value, date | str) and re.match(r"\d{4}-\d\d-\d\d", text := str(value)):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(text)
            return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    return None
