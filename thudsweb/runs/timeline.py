"""A stretch of a run as charts and a feed. The work is bounded by what is drawn, however long the run is."""

from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any, Literal

from miner.output import figures, limits
from miner.output.figures import Summary
from thudsweb.runs import offsets, windows
from thudsweb.runs.models import Run

MOST_POINTS = 250
MOST_CHANGES = 40
FEED_WINDOWS = 60


def measure_of(run: Run) -> str:
    return run.query.measure or run.dataset.summary.get("measure") or "utility"


def charts(
    run: Run, viewed: int, newest: int, by: Literal["rank", "utility"], span: int, history: int
) -> dict[str, Any]:
    """The charts around the viewed window. Ranks are readable only over a short `span`; the others show `history`."""
    kept = range(run.first_window, min(newest + 1, run.next_window))
    near, far = _stretch(kept, viewed, span), _stretch(kept, viewed, history)
    found = windows.summaries_of(run, {*near, *far})
    recent, long = ([summary for summary in found if summary["window"] in wanted] for wanted in (near, far))
    leaders_of = next((summary for summary in recent if summary["window"] == viewed and summary["top"]), None)
    measure = limits.score(run.query, measure_of(run))
    evolution = figures.evolution(recent, by, measure, leaders_of)
    evolution["layout"]["showlegend"] = False  # the table is its legend
    drawn = {
        "evolution": (evolution, recent),
        "threshold": (figures.thresholds(long, measure), long),
        "tree": (figures.tree_size(long), long),
    }
    marks = offsets.marks(run)
    band = viewed if viewed < kept.stop - 1 else None
    return {
        name: figures.marked(figure, summaries, marks, band) | {"windows": [each["window"] for each in summaries]}
        for name, (figure, summaries) in drawn.items()
    }


def _stretch(kept: range, viewed: int, span: int) -> set[int]:
    """The windows to draw, of the `span` around the viewed one, or of all when it is 0."""
    first, stop = kept.start, kept.stop
    if span:
        stop = min(stop, max(viewed + span // 2 + 1, first + span))
        first = max(first, stop - span)
    # A stride that doubles keeps the same windows on the chart as the run grows, so that the lines do not shimmer.
    stride = 1 << (max(stop - first - 1, 0) // MOST_POINTS).bit_length()
    return {first, viewed, max(stop - 1, first), *range(first + -first % stride, stop, stride)}


def partial_window(run: Run) -> int | None:
    """The newest window, if the data ends before it does."""
    return next((each["window"] for each in windows.summaries_of(run, [run.next_window - 1]) if each["partial"]), None)


def changes(run: Run, upto: int, top: int, after: int = -1) -> list[dict[str, Any]]:
    """What entered and left the first `top` rows in the windows after `after`, up to `upto`, newest first."""
    summaries = windows.summaries_of(run, range(max(upto - FEED_WINDOWS, 0), upto + 1))
    # An incomplete window has no ranking, which is not the same as every bundle leaving.
    steps = list(pairwise(summary for summary in summaries if summary["complete"]))
    found = (move for old, new in reversed(steps) if new["window"] > after for move in _moves(old, new, top))
    return list(islice(found, MOST_CHANGES))


def _moves(old: Summary, new: Summary, top: int) -> Iterable[dict[str, Any]]:
    when = {"window": new["window"], "period": figures.period(new)}
    for kind, here, there in (("entered", new, old), ("left", old, new)):
        others = {row[0] for row in there["top"][:top]}
        for rank, (key, label, _) in enumerate(here["top"][:top], 1):
            if key not in others:
                yield when | {"kind": kind, "label": label, "rank": rank, "ranked_in": here["window"]}
