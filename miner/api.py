"""`mine`: one call from a file, a frame or plain baskets to the answer for every window."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Unpack, overload

from miner import readers
from miner.analysis.suggest import suggest as suggested
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from miner.data.plain import Converter
from miner.data.units import check_fits
from miner.engines import engine_for
from miner.errors import InputError, QueryError
from miner.keywords import Labels, MineKeywords, shows_keywords
from miner.mining.replay import Replay
from miner.mining.threads import interruptibly
from miner.query import Query, texts
from miner.results import frames
from miner.results.offers import DEFAULT_OFFERS, Offers
from miner.results.window import WindowResult

if TYPE_CHECKING:
    from miner.analysis.track import TrackRecord

_QUERY_NAMES = [each.name for each in fields(Query)]
_READING_NAMES = [*(each.name for each in fields(readers.ReadOptions)), "lookup"]


class Results(Sequence[WindowResult]):
    """The windows of one query, mined when they are asked for.

    A loop keeps no window, so its memory stays flat; `list(results)` keeps them all. `reading` says how the files
    were read, and is None for data that needed no reading.
    """

    def __init__(self, ledger: Ledger, query: Query, reading: readers.Reading | None = None) -> None:
        self.ledger = ledger
        self.query = query
        self.reading = reading
        self._replay = Replay(ledger.select(query), query)
        self._picked: dict[int, WindowResult] = {}
        self._cursor: Iterator[WindowResult] | None = None
        self._next = 0

    def __repr__(self) -> str:
        return f"<Results: {len(self)} windows over {self._replay.schedule.log.baskets.size} baskets>"

    def _repr_html_(self) -> str:
        lead = f"<p>The last of {len(self):,} windows:</p>" if len(self) > 1 else ""
        return lead + self[-1]._repr_html_()

    def __len__(self) -> int:
        return self._replay.schedule.windows

    def __iter__(self) -> Iterator[WindowResult]:
        return self._replay.results(interruptible=True)

    def __next__(self) -> WindowResult:
        # An interrupted generator is finished, so it is kept only after it has answered.
        cursor, self._cursor = self._cursor or self._replay.results(self._next, interruptible=True), None
        result = next(cursor)
        self._cursor, self._next = cursor, result.window + 1
        return result

    @overload
    def __getitem__(self, index: int) -> WindowResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[WindowResult]: ...
    def __getitem__(self, index: int | slice) -> WindowResult | list[WindowResult]:
        try:
            wanted = range(len(self))[index]
        except IndexError:
            raise IndexError(f"There is no window {index}: they run from 0 to {len(self) - 1}.") from None
        windows = [wanted] if isinstance(wanted, int) else wanted
        if missing := set(windows) - self._picked.keys():
            mined = self._replay.results(min(missing), max(missing) + 1, interruptible=True)
            self._picked |= {result.window: result for result in mined if result.window in missing}
        return self._picked[wanted] if isinstance(wanted, int) else [self._picked[window] for window in wanted]

    def to_frame(self, library: frames.Library = "pandas") -> Any:
        """A pandas or polars DataFrame with a row for each itemset of each window."""
        return frames.to_frame(self, library)

    def offers(self, for_items: Labels = (), k: int = DEFAULT_OFFERS, window: int | None = None) -> Offers:
        """What to offer with these items, or with every item, in a window: by default the last full one."""
        from miner.analysis.offers import find_offers

        log, labels = self._replay.log, texts("for_items", for_items)
        given = self._baskets(window), log.catalog, log.scale, k, labels, self.query.without_items
        return interruptibly(lambda: find_offers(*given))

    def track_record(self, window: int | None = None) -> "TrackRecord":
        """How earlier windows' rows did next, and a range for each row of this one: by default the last full one."""
        from miner.analysis.track import run_trial, track_record, trial_windows

        log, schedule = self._replay.log, self._replay.schedule
        shown = self[schedule.last_full if window is None else window].to_dict()
        past = trial_windows(shown, schedule.window)
        trials = [
            run_trial(result.to_dict(), self._baskets(result.window + schedule.window), log.catalog, log.scale)
            for result in (self[past.start : past.stop : past.step] if past else ())
        ]
        return track_record(shown, trials)

    def _baskets(self, window: int | None) -> Baskets:
        schedule = self._replay.schedule
        index = schedule.last_full if window is None else range(len(self))[window]
        return schedule.log.baskets.slice(*schedule.basket_range(index))


@shows_keywords(MineKeywords)
def mine(
    data: Any, /, *, query: Query | None = None, suggest: bool = False, **settings: Unpack[MineKeywords]
) -> Results:
    """Read the data and check the settings now; mine each window when it is asked for.

    `data` is a path, an open binary file or a pandas or polars frame, or a list of these; a `Ledger`; or plain baskets
    as `StreamMiner.update` takes them. The settings are the fields of `Query`, which override those of `query`, and
    of `ReadOptions`, and `lookup`. With `suggest`, those not given are chosen from the data, as in the browser.

    >>> best = mine([{"tea": 3, "milk": 1}, {"tea": 6, "milk": 2}, {"milk": 1}], k=1)[0].itemsets[0]
    >>> best.items, best.utility
    (('milk', 'tea'), 12)
    """
    _check_names(settings)
    chosen = {name: value for name, value in settings.items() if name in _QUERY_NAMES and value is not None}
    query = (query or Query()).changed(chosen)
    engine_for(query)
    options = {name: value for name, value in settings.items() if name in _READING_NAMES and value is not None}
    reading = None
    if isinstance(data, Iterator) and not _is_source(data):
        data = list(data)
    sources = _as_list(data)
    if sources and _is_source(sources[0]):
        reading = _read(sources, options)
        ledger, notes = reading.ledger, list[str](reading.notes)
    elif options:
        raise QueryError(next(iter(options)), "applies only to files and frames")
    else:
        ledger, notes = data if isinstance(data, Ledger) else _plain_ledger(data), []
    if suggest:
        query, _, reasons = suggested(ledger, chosen | query.departures())
        notes += reasons
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Results(ledger, query, reading)


@shows_keywords(MineKeywords)
def offers(data: Any, /, for_items: Labels = (), **settings: Unpack[MineKeywords]) -> Offers:
    """The `k` best offers (default 5) for each of `for_items`, or for every item. The rest is as for `mine`.

    >>> baskets = [["tea", "scone"], ["coffee", "toast"], ["tea", "jam", "scone"], ["toast", "jam"]] * 20
    >>> [(each.offer, each.attach_rate, each.confirmed) for each in offers(baskets, "tea", k=1)]
    [('scone', 1.0, True)]
    """
    k = settings.pop("k", None)
    return mine(data, **settings).offers(for_items, DEFAULT_OFFERS if k is None else k)


def _plain_ledger(baskets: Any) -> Ledger:
    converter = Converter(Catalog())
    lines = converter.flatten(baskets)
    units = lines.units
    if not lines.labels:
        raise InputError("There is nothing to mine: no basket holds an item.")
    check_fits(units.weight(), units.scale)
    units.report_rounding()
    starts, items, values = converter.baskets(lines, units.scale)
    return Ledger(starts, items, converter.catalog, {"value": Measure(values, units.scale)})


def _check_names(settings: Mapping[str, Any]) -> None:
    known = _QUERY_NAMES + _READING_NAMES
    for name in settings:
        if name not in known:
            raise QueryError(name, f"is not a setting; the nearest is {get_close_matches(name, known, 1, 0)[0]}")


def _as_list(data: Any) -> list[Any]:
    return list(data) if isinstance(data, list | tuple) else [data]


def _is_source(data: object) -> bool:
    is_file_or_frame = hasattr(data, "read") or hasattr(type(data), "columns")
    return is_file_or_frame or isinstance(data, str | os.PathLike | readers.InputFile)


def _read(sources: list[Any], options: dict[str, Any]) -> readers.Reading:
    lookups = _as_list(options.pop("lookup", []))
    return readers.read(sources, readers.ReadOptions.from_dict(options), lookups=lookups, appendable=False)
