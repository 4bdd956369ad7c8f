"""The state of an engine comparison: each run's work on the same windows, and whether their answers agree."""

from math import fsum
from typing import Any

import orjson
from django.core.cache import cache

from miner.output import comparisons
from miner.output.figures import PALETTE
from thudsweb.explore.engine_comparison import title_of
from thudsweb.runs import state, windows
from thudsweb.runs.models import Run, StreamOffset
from thudsweb.runs.timeline import measure_of

MOST_WINDOWS = 5_000
_READ_AT_ONCE = 1_000
_KEPT = ("window", "start", "end", "complete", "digest", "seconds", "candidates", "tree_nodes", "threshold")

Points = dict[int, dict[str, Any]]


def scoreboard(base: Run) -> dict[str, Any]:
    """Windows are numbered as in `base`. Totals cover the windows that every run with any answer has answered."""
    runs = [base, *Run.objects.filter(engine_run__base=base).order_by("engine_run__pk")]
    # Runs that joined a stream at different times count their windows from different batches.
    origins = dict(StreamOffset.objects.filter(run__in=runs).values_list("run_id", "origin"))
    series, loading = [], False
    for run in runs:
        points, more = _points(run)
        shift = (origins.get(run.pk) or 0) - (origins.get(base.pk) or 0)
        series.append({index + shift: point | {"window": index + shift} for index, point in points.items()})
        loading |= more

    answered = [{index: point for index, point in points.items() if point["complete"]} for points in series]
    shared = set.intersection(*[set(points) for points in answered if points] or [set()])
    reference: dict[int, Any] = {}
    rows: list[dict[str, Any]] = []
    for run, described, points, answers in zip(runs, state.describe_all(runs), series, answered, strict=True):
        checked = [index for index in answers if index in reference and run.version_id == base.version_id]
        differing = [index for index in checked if answers[index]["digest"] != reference[index]]
        reference = {index: point["digest"] for index, point in answers.items()} | reference
        common = [answers[index] for index in shared if index in answers]
        rows.append(
            _totals(run, described["notice"], common)
            | {"over_budget": len(points) - len(answers), "checked": len(checked), "differing": len(differing)}
            | {"first_difference": min(differing, default=None), "colour": PALETTE[len(rows) % len(PALETTE)]}
        )
    named = {row["title"]: list(points.values()) for row, points in zip(rows, series, strict=True)}
    return {
        "runs": rows,
        "shared_windows": len(shared),
        "agree": not any(row["differing"] for row in rows) if any(row["checked"] for row in rows) else None,
        "live": loading or any(run.status in Run.UNFINISHED for run in runs),
        "figures": comparisons.engine_figures(named, measure_of(base)),
    }


def _totals(run: Run, notice: str | None, points: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "id": run.pk,
        "url": run.get_absolute_url(),
        "title": title_of(run.query),
        "status": run.status,
        "note": run.error or notice,
        "windows": run.next_window,
        "total_windows": run.total_windows,
        "seconds": fsum(point["seconds"] for point in points) if points else None,
        "candidates": sum(point["candidates"] for point in points) if points else None,
        "tree_nodes": max((point["tree_nodes"] for point in points), default=None),
    }


def _points(run: Run) -> tuple[Points, bool]:
    """A file's first MOST_WINDOWS windows or a stream's latest, and whether some are still to be read.

    A page that asks every second reads each of them once, unless windows are revised.
    """
    key = f"engine-points:{run.pk}:{run.edition}"
    points: Points = cache.get(key, {})
    stop = run.next_window if run.is_endless else min(run.next_window, MOST_WINDOWS)
    first = max(run.first_window, stop - MOST_WINDOWS)
    unread = max(max(points, default=-1) + 1, first)
    if unread < stop:
        points = {index: point for index, point in points.items() if index >= first}
        for index, stored in windows.summaries(run, unread - 1, min(stop - unread, _READ_AT_ONCE)).items():
            summary = orjson.loads(stored)
            steps = {"started_at": summary["thresholds"].get("start"), "phase-1": summary["thresholds"].get("phase-1")}
            points[index] = {name: summary[name] for name in _KEPT} | steps
        cache.set(key, points)
    return points, unread + _READ_AT_ONCE < stop
