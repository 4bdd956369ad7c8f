"""A shop's lines once read, with every measure and kept column; and the baskets that one query mines from them."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from miner.data import mapped
from miner.data.baskets import Baskets, Int32s, Int64s, offsets
from miner.data.catalog import Catalog, fold
from miner.errors import InputError, QueryError
from miner.messages import Message
from miner.query import Query

FORMAT_VERSION = 1
HISTORY = "history"

# An array, or the file that holds it.
Stored = Path | NDArray[Any]


class Measure(NamedTuple):
    """A value for each line, in whole units of 10 ** -scale."""

    values: Int64s
    scale: int


class Column(NamedTuple):
    """A kept column, such as the store or the category: line `n` says `labels[codes[n]]`."""

    codes: Int32s
    labels: list[str]


class LeftOut(NamedTuple):
    """The excluded orders' places in the stream, and all its `times`. Batches are cut as if they were still there."""

    places: Int64s
    times: Int64s | None


@dataclass(frozen=True)
class BasketLog:
    """The stream that a query mines. `orders` (UTF-8) and `times` (seconds, ascending) go with the baskets."""

    baskets: Baskets
    catalog: Catalog
    scale: int = 0
    times: Int64s | None = None
    orders: NDArray[np.bytes_] | None = None
    left_out: LeftOut | None = None

    def order(self, basket: int) -> str:
        """The basket's order number, or else its place in the stream, counted from 1."""
        return str(basket + 1) if self.orders is None else self.orders[basket].decode()


@dataclass(frozen=True)
class Ledger:
    """Lines grouped by basket, in stream order, laid out as in `Baskets`.

    An item repeats in a basket only where its lines differ in a kept column. The first measure is the default;
    the usual names are `revenue`, `profit` and `units`.
    """

    starts: Int64s
    items: Int32s
    catalog: Catalog
    measures: dict[str, Measure]
    columns: dict[str, Column] = field(default_factory=dict)
    times: Int64s | None = None
    orders: NDArray[np.bytes_] | None = None
    # What the reader needs in order to append. Mining never opens it.
    history: dict[str, Stored] = field(default_factory=dict, repr=False, compare=False)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def select(self, query: Query) -> BasketLog:
        """Apply the query's measure, filters, roll-up and excluded orders. A basket left with no line is gone."""
        name = query.measure or next(iter(self.measures))
        values, scale = _named(self.measures, name, "measure", "measure")
        items, catalog = self._rolled_up(query) if query.roll_up else (self.items, self.catalog)
        lines = Baskets(self.starts, items, values)
        filters, merges = query.where or query.without_orders, query.roll_up or self._repeats_items()
        if not (filters or merges):
            return BasketLog(lines, catalog, scale, self.times, self.orders)

        streamed, excluded = np.ones(self.size, bool), self._excluded_orders(query)
        if filters:
            kept = self._wanted_lines(query)
            if query.where:
                streamed = np.diff(offsets(kept.view(np.int8))[self.starts]) > 0
            kept &= np.repeat(~excluded, np.diff(self.starts))
            lines = Baskets(self.starts - np.flatnonzero(~kept).searchsorted(self.starts), items[kept], values[kept])
        if merges:
            lines = Baskets.from_lines(self.size, lines.owners(), lines.items, lines.values)
        left = np.flatnonzero(streamed & ~excluded)
        if not len(left):
            raise QueryError("where" if query.where else "without_orders", Message("no_baskets", "leaves no baskets"))
        lines = lines._replace(starts=offsets(np.diff(lines.starts)[left]))
        times, all_times = (None, None) if self.times is None else (self.times[left], self.times[streamed])
        left_out = LeftOut(np.flatnonzero(excluded[streamed]), all_times)
        return BasketLog(lines, catalog, scale, times, self._orders(left), left_out)

    def _rolled_up(self, query: Query) -> tuple[Int32s, Catalog]:
        """A product that the query excludes stays an item apart, so that its lines count for no category."""
        items, labels = _named(self.columns, str(query.roll_up), "roll_up", "kept column")
        catalog, apart = Catalog(labels), np.full(len(self.catalog), -1, np.int32)
        for text in query.without_items:
            if catalog.find(text) is None and (products := self.catalog.match(text)):
                apart[products] = catalog.add(text)
        if len(catalog) > len(labels):
            items = np.where((own := apart[self.items]) < 0, items, own)
        return items, catalog

    def _repeats_items(self) -> bool:
        if not self.columns:
            return False
        twins = np.flatnonzero(self.items[1:] == self.items[:-1]) + 1
        return bool(np.any(self.starts[np.searchsorted(self.starts, twins)] != twins))

    def _orders(self, baskets: Int64s) -> NDArray[np.bytes_]:
        return (baskets + 1).astype("S10") if self.orders is None else self.orders[baskets]

    def _wanted_lines(self, query: Query) -> NDArray[np.bool_]:
        kept = np.ones(len(self.items), bool)
        for name, wanted in query.where.items():
            codes, labels = _named(self.columns, name, "where", "kept column")
            spellings = [fold(label) for label in labels]
            if unknown := [value for value in wanted if fold(value) not in spellings]:
                raise QueryError(
                    "where",
                    Message("unknown_value", "no line has {value!r} as its {column}", value=unknown[0], column=name),
                )
            kept &= np.isin(spellings, [fold(value) for value in wanted])[codes]
        return kept

    def _excluded_orders(self, query: Query) -> NDArray[np.bool_]:
        if not query.without_orders:
            return np.zeros(self.size, bool)
        orders = self._orders(np.arange(self.size)) if self.orders is None else self.orders
        excluded = np.isin(orders, [order.encode() for order in query.without_orders])
        if unknown := sorted(set(query.without_orders) - {order.decode() for order in orders[excluded]}):
            raise QueryError("without_orders", f"there is no order {unknown[0]!r}")
        return excluded

    def save(self, folder: Path) -> None:
        """Write one file for each array, so that `load` can map them instead of reading them."""
        arrays: dict[str, Any] = {
            "starts": self.starts,
            "items": self.items,
            "times": self.times,
            "orders": self.orders,
        }
        arrays |= {f"measure-{n}": measure.values for n, measure in enumerate(self.measures.values())}
        arrays |= {f"column-{n}": column.codes for n, column in enumerate(self.columns.values())}
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in arrays.items():
            if array is not None:
                np.save(folder / f"{name}.npy", array)
        _save_history(folder / HISTORY, self.history)
        index = {
            "version": FORMAT_VERSION,
            "labels": self.catalog.labels,
            "names": self.catalog.names,
            "measures": {name: measure.scale for name, measure in self.measures.items()},
            "columns": {name: column.labels for name, column in self.columns.items()},
        }
        (folder / "ledger.json").write_text(json.dumps(index))

    @classmethod
    def load(cls, folder: Path) -> Self:
        index = json.loads((folder / "ledger.json").read_text())
        if index["version"] > FORMAT_VERSION:
            raise InputError("This dataset was stored by a newer release. Upgrade thudsweb to open it.")

        def array(name: str) -> Any:
            # Copy-on-write keeps the arrays writable, so kernels need no second, read-only compilation.
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))

        measures, columns = index["measures"].items(), index["columns"].items()
        return cls(
            starts=array("starts"),
            items=array("items"),
            catalog=Catalog(index["labels"], index["names"]),
            measures={name: Measure(array(f"measure-{n}"), scale) for n, (name, scale) in enumerate(measures)},
            columns={name: Column(array(f"column-{n}"), labels) for n, (name, labels) in enumerate(columns)},
            history={path.stem: path for path in (folder / HISTORY).glob("*.npy")},
            **{name: array(name) for name in ("times", "orders") if (folder / f"{name}.npy").exists()},
        )


def _save_history(folder: Path, arrays: dict[str, Stored]) -> None:
    """A file is never written to again, so that ledgers can share it by a hard link where the disk has those."""
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.npy"):
        if not (isinstance(own := arrays.get(path.stem), Path) and own.samefile(path)):
            path.unlink()
    for name, array in arrays.items():
        if (path := folder / f"{name}.npy").exists():
            continue
        if not isinstance(array, Path):
            mapped.save(path, array)
            continue
        try:
            path.hardlink_to(array)
        except OSError:
            shutil.copyfile(array, path)


def _named(choices: dict[str, Any], name: str, setting: str, kind: str) -> Any:
    for known, choice in choices.items():
        if fold(known) == fold(name):
            return choice
    raise QueryError(setting, f"this data has no {kind} {name!r}; it has {', '.join(choices) or 'none'}")
