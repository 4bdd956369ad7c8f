"""Fetching a query's rows, from the cursor's position less the look-back, into a CSV file for the reader."""

import csv
import io
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from hashlib import blake2b
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from django.conf import settings
from django.utils import timezone

from miner.errors import SettingError
from thudsweb.access.rules import is_operator
from thudsweb.connections.models import Connection
from thudsweb.datasets.receiving import Received
from thudsweb.sources import cursors, databases
from thudsweb.sources.fetched import Fetched, SourceError
from thudsweb.sources.models import Source

CHUNK_ROWS = 10_000
CHECK_SECONDS = 20
PULL_SECONDS = 1800


def check(source: Source, connection: Connection) -> None:
    """Try the query, and settle the cursor's spelling and the look-back."""
    with _reading(source, connection, CHECK_SECONDS) as database:
        query = _Query(database, source)
        source.cursor = query.cursor
        if (sample := query.sample()) is not None:
            source.look_back = cursors.look_back_for(sample, source.look_back)


def fetch(source: Source, connection: Connection, folder: Path) -> Fetched:
    file = folder / "rows.csv"
    with _reading(source, connection, PULL_SECONDS) as database:
        query = _Query(database, source)
        mapping = source.dataset.current.mapping if source.dataset.current else {}
        orders = query.order_columns(mapping) if mapping else []
        sample, look_back, since = query.sample(), source.look_back, None
        if sample is not None:
            look_back = cursors.look_back_for(sample, look_back)
            since = cursors.start(sample, source.position, look_back) if source.position else None
        position, count, digest = source.position, 0, 0
        with file.open("w", encoding="utf-8-sig", newline="") as rows:
            csv.writer(rows).writerow(query.columns)
            place = query.columns.index(query.cursor)
            for chunk in query.chunks(since, orders, has_times=bool(mapping.get("time"))):
                text = io.StringIO()
                csv.writer(text).writerows(chunk)
                rows.write(text.getvalue())
                if rows.tell() > settings.THUDS_MAX_UPLOAD:
                    most = settings.THUDS_MAX_UPLOAD >> 20
                    raise SourceError(f"The rows are over the limit of {most:,} MB. Select fewer columns or days.")
                position, count = cursors.advanced(position, {row[place] for row in chunk}), count + len(chunk)
                digest += _digest(text.getvalue())
    progress = {"position": position, "look_back": look_back, "digest": f"{digest:x}"}
    if not count or progress["digest"] == source.digest:
        return Fetched()
    name = f"{connection.name} {timezone.now():%Y-%m-%d %H.%M.%S}.csv"
    return Fetched([Received(file, name, is_lookup=False)], count, progress)


def _reading(source: Source, connection: Connection, seconds: int) -> AbstractContextManager[sa.Connection]:
    return databases.reading(connection, seconds, trusted=is_operator(source.dataset.owner))


def _digest(text: str) -> int:
    """A sum, because a database may give the same rows in another order."""
    return sum(int.from_bytes(blake2b(line, digest_size=16).digest()) for line in text.encode().splitlines())


class _Query:
    """The user's query, which is only ever run as a subquery."""

    def __init__(self, database: sa.Connection, source: Source) -> None:
        self._database = database
        # Escaped, or SQLAlchemy would take a colon for a parameter. The line ends close a comment at the end.
        self._text = "\n" + source.query.strip().rstrip(";").replace(":", "\\:") + "\n"
        self.columns: list[str] = []
        with database.execute(sa.select(sa.text("*")).select_from(self._rows()).limit(0)) as probe:
            self.columns = list(probe.keys())
        folded = [name.casefold() for name in self.columns]
        if twice := [name for name in self.columns if folded.count(name.casefold()) > 1]:
            raise SettingError("query", f"gives two columns named {twice[0]}. Rename one with AS")
        if (cursor := self._column(source.cursor)) is None:
            raise SettingError("cursor", f"must be one of the query's columns: {', '.join(self.columns)}")
        self.cursor = cursor

    def sample(self) -> Any:
        cursor = self._rows().c[self.cursor]
        return self._database.scalar(sa.select(cursor).where(cursor.is_not(None)).limit(1))

    def order_columns(self, mapping: dict[str, Any]) -> list[str]:
        found = [self._column(name) for name in mapping.get("order") or ()]
        if not found or None in found:
            raise SourceError(
                "Without an order number, new rows cannot be told from those that are here. Select one in the query, "
                "and choose it in the mapping."
            )
        return [name for name in found if name]

    def chunks(self, since: Any, orders: list[str], has_times: bool) -> Iterator[Sequence[sa.Row]]:
        """Unsorted, as in an export: a sort shuffles ties, and their order decides which sale a return undoes."""
        rows = self._rows() if since is None else self._changed_orders(since, orders)
        statement = sa.select(rows)
        if since is not None and not has_times:
            # Baskets without times are streamed in the order of their rows.
            statement = statement.order_by(rows.c[self.cursor])
        deadline = time.monotonic() + PULL_SECONDS
        for chunk in self._database.execute(statement.execution_options(yield_per=CHUNK_ROWS)).partitions():
            if time.monotonic() > deadline:
                raise SourceError(f"The query ran for more than {PULL_SECONDS // 60} minutes.")
            yield chunk

    def _changed_orders(self, since: Any, orders: list[str]) -> sa.Subquery:
        """Every row of each order that has a recent row, because a later file replaces the orders that it holds."""

        def recent(rows: sa.Subquery) -> sa.ColumnElement[bool]:
            return sa.or_(rows.c[self.cursor] >= since, rows.c[self.cursor].is_(None))

        every, changed, loose = self._rows("every_row"), self._rows("changed"), self._rows("loose")
        numbers = sa.select(*(changed.c[name] for name in orders)).where(recent(changed))
        whole = sa.select(every).where(sa.tuple_(*(every.c[name] for name in orders)).in_(numbers))
        unnumbered = sa.select(loose).where(recent(loose), sa.or_(*(loose.c[name].is_(None) for name in orders)))
        return sa.union_all(whole, unnumbered).subquery("pulled")

    def _rows(self, alias: str = "pulled") -> sa.Subquery:
        columns: Iterator[sa.ColumnClause[Any]] = (sa.column(sa.quoted_name(name, quote=True)) for name in self.columns)
        return sa.text(self._text).columns(*columns).subquery(alias)

    def _column(self, name: str) -> str | None:
        return next((each for each in self.columns if each.strip().casefold() == name.strip().casefold()), None)
