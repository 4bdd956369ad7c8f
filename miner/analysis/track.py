"""How listed bundles did in the next window that did not overlap theirs, and so what to expect of today's."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from miner.analysis.affinity import Bundles, score_bundles
from miner.analysis.association import Flags
from miner.analysis.chance import Floats
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog

LEVEL = 0.8
_TRIALS, _TRIALS_A_WINDOW, _FEWEST_ROWS, _FEWEST_ALIKE = 12, 4, 10, 30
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
    changes: Floats  # for each row: of its baskets, of its utility
    were_confirmed: Flags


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
    after = score_bundles(later, catalog.ranks(), bundles)
    held = after.baskets > after.expected + _ONE_SIDED_95 * np.sqrt(after.expected)
    before, confirmed = _figures(rows)
    return Trial(
        window["window"],
        len(rows),
        int(held.sum()),
        int(confirmed.sum()),
        int(held[confirmed].sum()),
        _changes(before, np.column_stack([after.baskets, after.utilities / 10**scale])),
        confirmed,
    )


def track_record(window: Window, trials: Sequence[Trial]) -> TrackRecord:
    """Split conformal prediction: a row's range is that of the past rows' changes, rescaled to its own size."""
    if window["partial"] or sum(trial.rows for trial in trials) < _FEWEST_ROWS:
        return TrackRecord(list(trials), [])
    now, confirmed = _figures(window["itemsets"])
    changes = np.concatenate([trial.changes for trial in trials])
    were_confirmed = np.concatenate([trial.were_confirmed for trial in trials])
    ranges = np.zeros((2, len(now), 2))
    # Rows that are not confirmed were partly lucky and fall back, so each kind learns from its own where it can.
    for kind in (True, False):
        alike = changes[were_confirmed == kind]
        ranges[:, confirmed == kind] = _ranges(
            now[confirmed == kind], alike if len(alike) >= _FEWEST_ALIKE else changes
        )
    least, most = ranges[..., 0].round(6)
    counts = np.sort([np.ceil(least), np.floor(most)], axis=0).T.astype(int).tolist()
    amounts = ranges[..., 1].T.round(2).tolist()
    return TrackRecord(list(trials), [Forecast(tuple(a), tuple(b)) for a, b in zip(counts, amounts, strict=True)])


def _figures(rows: Sequence[Mapping[str, Any]]) -> tuple[Floats, Flags]:
    """Each row's baskets and utility, and whether it is confirmed."""
    figures = np.array([(row["baskets"], row["utility"]) for row in rows], float).reshape(-1, 2)
    return figures, np.array([bool(row.get("confirmed")) for row in rows], bool)


def _changes(before: Floats, after: Floats) -> Floats:
    """Log ratios in standard deviations. Both sides get one more basket's worth, so that nothing is zero."""
    baskets = before[:, :1]
    one = before / baskets
    return np.log((np.maximum(after, 0) + one) / (before + one)) / np.sqrt(1 / baskets + _DRIFT)


def _ranges(now: Floats, changes: Floats) -> Floats:
    """The least figures of each row, then the most."""
    ends = np.quantile(changes, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="weibull")
    baskets = now[:, :1]
    one = now / baskets
    return np.maximum((now + one) * np.exp(ends[:, None] * np.sqrt(1 / baskets + _DRIFT)) - one, 0)
