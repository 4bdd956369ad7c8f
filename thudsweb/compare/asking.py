"""A comparison's address, which the page and the API share, and its answer."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.http import Http404, HttpRequest

from miner.analysis.comparison.periods import Days
from miner.analysis.comparison.question import Inquiry
from miner.analysis.comparison.results import Comparison, Split
from miner.analysis.comparison.sides import CLOCK_COLUMNS, Side
from miner.analysis.comparison.two_sides import compare_samples
from miner.data.catalog import fold
from miner.errors import QueryError
from miner.mining.schedule import Schedule
from miner.query import DEFAULT_K, Query
from thudsweb.compare import windows
from thudsweb.compare.subjects import Subject
from thudsweb.explore.stored import StoredWindow, last_full
from thudsweb.runs.execution import compiler
from thudsweb.runs.lookup import owned_run

BEFORE_EXCLUSION = "before-exclusion"
# A question about all of this many lines takes about as long as a page may.
QUICK_LINES = 400_000


class Asked(NamedTuple):
    """The parameters that docs/compare.md lists."""

    a: tuple[str, ...] = ()
    b: tuple[str, ...] = ()
    by: str = ""
    promoted: tuple[str, ...] = ()
    k: int | None = None
    measure: str = ""
    window: int | None = None
    against: int | None = None
    other: str = ""

    def question(self) -> Inquiry:
        return Inquiry.parse(self.a, self.b, self.by, self.promoted)


def answer(request: HttpRequest, subject: Subject, asked: Asked) -> Comparison | Split:
    question = asked.question()
    named = [asked.by, *(name for side in (question.a, question.b) for name in (*side.where, *side.where_not))]
    if not subject.is_owner and not {"", *CLOCK_COLUMNS}.issuperset(map(fold, named)):
        raise QueryError("by" if asked.by else "b", "a share link compares only days, weekdays and parts of the day")
    if subject.run and asked.measure:
        raise QueryError("measure", "is the run's own; compare from the dataset to choose another")
    if not subject.run and (asked.other or asked.window is not None or asked.against is not None):
        raise QueryError("other" if asked.other else "window", "applies only to a run")
    return _answer(subject, _other(request, subject, asked.other), asked)


def is_quick(request: HttpRequest, subject: Subject, asked: Asked) -> bool:
    """Whether the data is small, or the answer is remembered."""
    if not subject.version or len(subject.ledger.items) <= QUICK_LINES:
        return True
    return bool(_kept(subject, _other(request, subject, asked.other), asked))


def _other(request: HttpRequest, subject: Subject, text: str) -> Subject | None:
    """A share link opens its own run only, so the second run must be the visitor's."""
    if text == BEFORE_EXCLUSION and subject.is_owner:
        return subject
    try:
        return Subject.of_run(owned_run(request, UUID(text)), True) if text else None
    except ValueError:
        raise Http404("There is no such run.") from None


def _answer(subject: Subject, other: Subject | None, asked: Asked) -> Comparison | Split:
    if not (kept := _kept(subject, other, asked)):
        kept.append(_worked_out(subject, other, asked))
    return kept[0]


def _kept(subject: Subject, other: Subject | None, asked: Asked) -> list[Comparison | Split]:
    """Where the answer is kept once it is known. A subject holds its baskets, so only its identity is in the key."""
    is_stored = subject.version and (other is None or other.version)
    return _remembered(subject.identity, subject.is_owner, other and other.identity, asked) if is_stored else []


@lru_cache(maxsize=16)
def _remembered(*question: object) -> list[Comparison | Split]:
    return []


def _worked_out(subject: Subject, other: Subject | None, asked: Asked) -> Comparison | Split:
    query = subject.query.changed({"k": DEFAULT_K if asked.k is None else asked.k, "measure": asked.measure or None})
    question, run = asked.question(), subject.run
    compiler.load("compare")
    if other:
        return _two_settings(subject, other, asked, query)
    if run and run.next_window and question == Inquiry.parse():
        now = _window(subject, asked)
        before = windows.earlier(now) if asked.against is None else StoredWindow.of(run, asked.against)
        if before and abs(before.index - now.index) < run.query.window:
            raise QueryError("against", f"overlaps window {now.index}; they must be {run.query.window} windows apart")
        if before:
            return windows.compare_windows(before, now, query)
    found = question.answer(subject.ledger, query)
    if run and run.query.batch and asked.window is not None and question == Inquiry.parse():
        found.notes.insert(0, "No earlier window is clear of that one, so these are the latest baskets instead.")
    if not subject.version:
        found.notes.append(f"These come from the stream's latest {subject.ledger.size:,} baskets.")
    return found


def _window(subject: Subject, asked: Asked) -> StoredWindow:
    assert subject.run is not None
    return last_full(subject.run) if asked.window is None else StoredWindow.of(subject.run, asked.window)


def _two_settings(subject: Subject, other: Subject, asked: Asked, query: Query) -> Comparison:
    """This run is A and the other is B, on the same days. An exclusion's sides are before it and after."""
    if asked.a or asked.by or asked.promoted:
        raise QueryError("other", "takes only side B, for the days on which both runs' settings are compared")
    queries, names = [subject.query, other.query], [str(subject.run), str(other.run)]
    if asked.other == BEFORE_EXCLUSION:
        queries[0], names = replace(query, without_items=(), without_orders=()), ["before exclusions", "after"]
    elif subject.dataset != other.dataset:
        names = [f"{each.dataset.name}: {each.run}" for each in (subject, other)]
    if fold(queries[0].roll_up or "") != fold(queries[1].roll_up or ""):
        raise QueryError("other", "is rolled up differently from this run, so they have no bundle in common")
    side = Side.parse("b", asked.b) if asked.b else _window_side(subject, _window(subject, asked), other)
    samples, measures = [], []
    for each, settings, name in zip((subject, other), queries, names, strict=True):
        sample = side.sample("b", each.ledger, settings)
        places = sample.places if subject.dataset == other.dataset and subject.version == other.version else None
        samples.append(replace(sample, label=f"{name}, {sample.label}", places=places))
        measures.append(settings.measure or next(iter(each.ledger.measures)))
    limits = replace(query, without_items=tuple(set(queries[0].without_items) & set(queries[1].without_items)))
    return compare_samples(samples[0], samples[1], limits, " and ".join(dict.fromkeys(measures)))


def _window_side(subject: Subject, window: StoredWindow, other: Subject) -> Side:
    """The window's days; or its very baskets, if it is not whole days and both runs have the same file."""
    if days := windows.whole_days(window):
        return Side(days)
    if subject.version and subject.version == other.version:
        query = replace(subject.query, without_items=())
        places = Side().sample("b", subject.ledger, query).places
        first, stop = Schedule(subject.ledger.select(query), query).basket_range(window.index)
        if places is not None and first < stop:
            return Side(span=(int(places[first]) + 1, int(places[stop - 1]) + 1))
    times = window.log().times
    return Side(Days.of(times) if times is not None and len(times) and other.ledger.times is not None else None)
