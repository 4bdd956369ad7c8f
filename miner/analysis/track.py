"""How listed bundles did in the next window that did not overlap theirs, and so what to expect of today's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from miner.analysis.affinity import Affinity, Bundles
from miner.analysis.chance import Floats
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog

LEVEL = 0.8
_TRIALS, _TRIALS_A_WINDOW, _FEWEST_ROWS = 12, 4, 10
# A row's change, in logs, varies by one over its baskets, as a count does, and by this much for trends and seasons.
_DRIFT = 0.05
_ONE_SIDED_95 = 1.645

Window = Mapping[str, Any]  # as `WindowResult.to_dict` gives it


class Trial(NamedTuple):
    """A past window's rows in the next window. A row `held` if it was again clearly above chance."""

    window: int
    rows: int
    held: int
    confirmed: int
    confirmed_held: int
    basket_changes: Floats
    utility_changes: Floats


class Forecast(NamedTuple):
    """For one row, the least and the most that LEVEL of outcomes in the next window lie between."""

    baskets: tuple[int, int]
    utility: tuple[float, float]


class TrackRecord(NamedTuple):
    """`forecasts` go with the window's rows. There are none without enough history, or for a partial window."""

    trials: list[Trial]
    forecasts: list[Forecast]


def trial_windows(window: Window, width: int, first: int = 0) -> range:
    """The latest windows whose next one had ended when this one did, oldest first. A window has `width` batches."""
    last = window["window"] - window["partial"] - width
    return range(last, first - 1, -max(width // _TRIALS_A_WINDOW, 1))[:_TRIALS][::-1]


def run_trial(window: Window, later: Baskets, catalog: Catalog, scale: int) -> Trial:
    rows = window["itemsets"]
    bundles = Bundles.of([[catalog.match(label)[0] for label in row["items"]] for row in rows])
    after = Affinity(later, catalog.ranks()).score(bundles)
    held = after.baskets > after.expected + _ONE_SIDED_95 * np.sqrt(after.expected)
    confirmed = np.array([bool(row.get("confirmed")) for row in rows], bool)
    baskets, utilities = _figures(rows)
    return Trial(
        window["window"],
        len(rows),
        int(held.sum()),
        int(confirmed.sum()),
        int(held[confirmed].sum()),
        _changes(baskets, after.baskets.astype(float), baskets),
        _changes(utilities, after.utilities / 10**scale, baskets),
    )


def track_record(window: Window, trials: Sequence[Trial]) -> TrackRecord:
    """Split conformal prediction: a row's range is that of the past rows' changes, rescaled to its own size."""
    if window["partial"] or sum(trial.rows for trial in trials) < _FEWEST_ROWS:
        return TrackRecord(list(trials), [])
    baskets, utilities = _figures(window["itemsets"])
    counts = _ranges(baskets, [trial.basket_changes for trial in trials], baskets).round().astype(int).tolist()
    amounts = _ranges(utilities, [trial.utility_changes for trial in trials], baskets).round(2).tolist()
    return TrackRecord(list(trials), [Forecast(tuple(a), tuple(b)) for a, b in zip(counts, amounts, strict=True)])


def _figures(rows: Sequence[Mapping[str, Any]]) -> tuple[Floats, Floats]:
    return np.array([row["baskets"] for row in rows], float), np.array([row["utility"] for row in rows], float)


def _changes(before: Floats, after: Floats, baskets: Floats) -> Floats:
    """Log ratios in standard deviations. Both sides get one more basket's worth, so that nothing is zero."""
    one = before / baskets
    return np.log((np.maximum(after, 0) + one) / (before + one)) / np.sqrt(1 / baskets + _DRIFT)


def _ranges(now: Floats, changes: list[Floats], baskets: Floats) -> Floats:
    ends = np.quantile(np.concatenate(changes), [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="weibull")
    one = (now / baskets)[:, None]
    return np.maximum((now[:, None] + one) * np.exp(np.outer(np.sqrt(1 / baskets + _DRIFT), ends)) - one, 0)
