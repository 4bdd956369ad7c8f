"""What one new window has to report: rises and falls, new bundles, and watched bundles."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import orjson

from miner.analysis.comparison.results import Mover
from miner.analysis.drilldown import Bundle
from miner.errors import QueryError
from miner.output.figures import period
from miner.output.words import against_chance, listed, money
from miner.results.display import count
from thudsweb.alerts.episodes import Episodes
from thudsweb.alerts.findings import Finding, bundle_path
from thudsweb.alerts.models import Watch
from thudsweb.compare.windows import WindowChanges, earlier, window_changes
from thudsweb.explore import evidence
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs import windows
from thudsweb.runs.timeline import measure_of

# A bundle is new among the leading rows if none of this many windows had it.
KNOWN_WINDOWS, LEADING_ROWS = 100, 20


def changes(window: StoredWindow, episodes: Episodes) -> Iterator[Finding]:
    run = window.run
    if not (found := window_changes(run, window.index)):
        return
    for mover in found.changes:
        if episodes.begins(window, mover.items, mover.rose, mover.drivers):
            text = _moved(mover, found, measure_of(run))
            path = bundle_path(run, window.index, mover.items)
            yield Finding("rise" if mover.rose else "fall", text, path, window.index)


def _moved(mover: Mover, found: WindowChanges, measure: str) -> str:
    held = f"{count(mover.b.baskets, 'basket')} in {found.now}"
    start, now = f"{listed(mover.names)} {'rose' if mover.rose else 'fell'} to {held}", money(mover.b.utility)
    if not mover.a.baskets:
        return f"{start}, from none in {found.before}, with {measure} of {now}."
    return (
        f"{start}, against {mover.expected_baskets:,.0f} at the rate of {found.before}. "
        f"Its {measure} went from {money(mover.a.utility)} to {now}."
    )


def new_bundles(window: StoredWindow, episodes: Episodes) -> Iterator[Finding]:
    """`window` is of the ranking by excess."""
    run, before = window.run, earlier(window)
    rows = [row for row in window.body(LEADING_ROWS)["itemsets"] if row["confirmed"]]
    if not (before and before.summary["baskets"] and rows):
        return
    rows = _never_listed(window, rows)
    # A bundle that only lacked a place in the list is not new.
    past = evidence.against_chance(before, tuple(tuple(row["items"]) for row in rows)) if rows else []
    for row, then in zip(rows, past, strict=True):
        if not then["confirmed"] and episodes.begins(window, row["items"], rose=True):
            text = (
                f"{listed(row.get('names') or row['items'])} are newly confirmed as bought together in "
                f"{period(window.summary)} ({against_chance(row)}), with {measure_of(run)} of {money(row['utility'])}."
            )
            yield Finding("bundle", text, bundle_path(run, window.index, row["items"]), window.index)


def _never_listed(window: StoredWindow, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows that share no pair with an earlier confirmed one. Those that do are variations of it."""
    for index in reversed(range(max(window.index - KNOWN_WINDOWS, 0), window.index)):
        if rows and (body := windows.one(window.run, index)):
            confirmed = (row["items"] for row in orjson.loads(body)["itemsets"] if row["confirmed"])
            known = {pair for items in confirmed for pair in combinations(items, 2)}
            rows = [row for row in rows if known.isdisjoint(combinations(row["items"], 2))]
    return rows


def crossings(window: StoredWindow, watches: list[Watch]) -> Iterator[Finding]:
    """Updates each watch's `rearms_in`, without saving it."""
    if not watches:
        return
    run, log = window.run, window.log()
    for watch in watches:
        try:
            standing = Bundle(log, watch.items).standing(0, log.baskets.size)
            utility, baskets = standing.utility, standing.baskets
        except QueryError:  # an item has left the data
            utility, baskets = 0, 0
        if not watch.is_passed_by(float(utility)):
            watch.rearms_in = max(watch.rearms_in - 1, 0)
            continue
        if not watch.rearms_in:
            text = (
                f"{listed(watch.names)} went {watch.direction} {money(watch.value)}: its {measure_of(run)} in "
                f"{period(window.summary)} is {money(utility)}, from {count(baskets, 'basket')}."
            )
            yield Finding("watch", text, bundle_path(run, window.index, watch.items), window.index)
        watch.rearms_in = run.query.window
