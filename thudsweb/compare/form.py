"""What the page's form shows: its tabs, the fields of each side, and the choices for them."""

import calendar
from typing import Any

from django.db.models import Case, When

from miner.analysis.comparison.periods import Days
from miner.analysis.comparison.results import Comparison, SideSummary, Split
from miner.analysis.comparison.sides import DAYPARTS, Side
from miner.analysis.comparison.split import MAX_SEGMENTS
from miner.data.catalog import fold
from miner.errors import QueryError
from thudsweb.compare.asking import BEFORE_EXCLUSION, Asked
from thudsweb.compare.subjects import Subject
from thudsweb.runs.models import Run

_OTHER_RUNS = 50
_PRESETS = {"previous": "The period before", "last-year": "The same period last year", "rest": "All the others"}


def tab_of(asked: Asked, chosen: str) -> str:
    if asked.by or asked.promoted or asked.other:
        return "split" if asked.by else "promotion" if asked.promoted else "runs"
    return chosen if chosen in ("split", "promotion", "runs") else "sides"


def context(subject: Subject, asked: Asked, tab: str, answer: Comparison | Split | None) -> dict[str, Any]:
    ledger, columns = subject.ledger, subject.columns()
    data = None if ledger.times is None else Days.of(ledger.times)
    a, b = (_parsed(name, texts) for name, texts in (("a", asked.a), ("b", asked.b)))
    shown_a, shown_b = (answer.a, answer.b) if isinstance(answer, Comparison) else (None, None)
    presets = {name: title for name, title in _PRESETS.items() if data or name != "last-year"}
    tabs = {"sides": "Two sides", "split": columns and "Split", "promotion": data and "Promotion"}
    tabs["runs"] = "Two runs" if subject.run and subject.is_owner else None
    values = {"weekday": list(calendar.day_name), "daypart": list(DAYPARTS)}
    values |= {name: sorted(ledger.columns[name].labels)[:MAX_SEGMENTS] for name in columns if name in ledger.columns}
    usual = "rest" if b.has_conditions and not (b.days or b.span) else "previous"
    items = [item for label in asked.promoted for item in ledger.catalog.match(label)]
    return {
        "tab": tab,
        "tabs": {name: title for name, title in tabs.items() if title},
        "asked": asked,
        "data": data,
        "size": ledger.size,
        "columns": columns,
        "presets": presets,
        "preset": a.preset or ("" if asked.a or asked.against is not None else usual),
        "side_a": _fields("a", a, shown_a, columns),
        "side_b": _fields("b", b, shown_b, columns),
        "measures": list(ledger.measures) if len(ledger.measures) > 1 and not subject.run else [],
        "others": _others(subject) if tab == "runs" else {},
        "choices": {"values": values, "names": [[ledger.catalog.labels[n], ledger.catalog.name(n)] for n in items]},
        "months": _months(data) if data and tab == "sides" else [],
    }


def _parsed(name: str, texts: tuple[str, ...]) -> Side:
    try:
        return Side.parse(name, texts)
    except QueryError:
        return Side()


def _fields(name: str, side: Side, shown: SideSummary | None, columns: list[str]) -> dict[str, Any]:
    """Days that were not asked for are those that the answer chose."""
    column, values = next(iter((side.where or side.where_not).items()), ("", ()))
    first, last = side.span or side.days or ((shown.start, shown.end) if shown else (None, None))
    return {
        "name": name,
        "first": str(first or ""),
        "last": str(last or ""),
        "by_place": bool(side.span),
        "column": next((each for each in columns if fold(each) == fold(column)), ""),
        "negated": not side.where and bool(side.where_not),
        "values": "\n".join(values),
    }


def _months(data: Days) -> list[tuple[str, str]]:
    """The latest calendar months that have a month before them, newest first."""
    newest = data.last.year * 12 + data.last.month - 1
    numbers = range(newest, max(newest - 3, data.first.year * 12 + data.first.month - 1), -1)
    return [(f"{n // 12}-{n % 12 + 1:02}", f"{calendar.month_abbr[n % 12 + 1]} {n // 12}") for n in numbers]


def _others(subject: Subject) -> dict[str, str]:
    run = subject.run
    if run is None or not subject.is_owner:
        return {}
    runs = Run.objects.filter(owner=run.owner_id, next_window__gt=0).exclude(pk__in=run.group).select_related("dataset")
    runs = runs.filter(primary=None).order_by(Case(When(dataset=run.dataset_id, then=0), default=1), "-created")
    others = {str(each.pk): f"{each.dataset.name}: {each} ({each.created:%d %b %H:%M})" for each in runs[:_OTHER_RUNS]}
    has_exclusions = run.query.without_items or run.query.without_orders
    return ({BEFORE_EXCLUSION: "This run, before and after its exclusions"} if has_exclusions else {}) | others
