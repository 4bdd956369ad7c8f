"""Opening a user's database so that a query can only read, and only for so long."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from thudsweb.connections.addresses import Kind, sqlite_file
from thudsweb.connections.models import Connection
from thudsweb.sources.fetched import SourceError

CONNECT_SECONDS = 10
_SQLITE_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_POSTGRESQL_FILE_ROLES = """
    SELECT 1 FROM pg_roles WHERE pg_has_role(oid, 'member')
    AND (rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))
"""
_MYSQL_FILE_GRANT = re.compile(r"GRANT .*\b(FILE|ALL PRIVILEGES)\b.* ON \*\.\* ")


@contextmanager
def reading(connection: Connection, seconds: int, trusted: bool) -> Iterator[sa.Connection]:
    """A read-only query can still use the server's files, so only a `trusted` user gets a login that may."""
    try:
        database = _engine(connection, seconds).connect()
    except (SQLAlchemyError, OSError, TypeError, ValueError) as error:
        raise SourceError(f"Cannot connect to {connection.name}: {connection.scrub(_reason(error))}") from None
    try:
        can_use_files = _restrict(database, connection.kind, seconds)
        if can_use_files and not trusted:
            raise SourceError(
                f"The database user of {connection.name} may read and write files on its server, so accounts cannot "
                "query through it. Whoever runs this server should give it a user that can only SELECT."
            )
        # Rows then come in chunks, and PostgreSQL accepts nothing but a single SELECT.
        yield database.execution_options(stream_results=True)
    except SQLAlchemyError as error:
        raise SourceError(f"The query failed: {_reason(error)}") from None
    finally:
        # Closing politely would first fetch the rest of an abandoned answer.
        database.invalidate()
        database.close()


def _engine(connection: Connection, seconds: int) -> sa.Engine:
    if connection.kind == Kind.SQLITE:
        uri = sqlite_file(connection.reveal()).as_uri() + "?mode=ro"
        return sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(uri, timeout=CONNECT_SECONDS, uri=True), poolclass=sa.NullPool
        )
    options: dict[str, object] = {"connect_timeout": CONNECT_SECONDS}
    if connection.kind == Kind.MYSQL:
        driver, options["read_timeout"] = "mysql+pymysql", seconds + CONNECT_SECONDS
    else:
        driver, options["keepalives_idle"] = "postgresql+psycopg", 30
    url = sa.make_url(connection.reveal()).set(drivername=driver)
    return sa.create_engine(url, connect_args=options, poolclass=sa.NullPool)


def _restrict(database: sa.Connection, kind: str, seconds: int) -> bool:
    """Forbid writes and set the time limit. Returns whether the login can still reach the server's files."""
    run = database.exec_driver_sql
    if kind == Kind.POSTGRESQL:
        run("SET TRANSACTION READ ONLY")
        run(f"SET LOCAL statement_timeout = '{seconds}s'")
        return bool(run(_POSTGRESQL_FILE_ROLES).first())
    if kind == Kind.MYSQL:
        is_mariadb = "MariaDB" in run("SELECT version()").scalar_one()
        run(f"SET max_statement_time = {seconds}" if is_mariadb else f"SET max_execution_time = {seconds * 1000}")
        run("START TRANSACTION READ ONLY")
        return any(_MYSQL_FILE_GRANT.match(grant) for grant in run("SHOW GRANTS").scalars().all())
    sqlite, deadline = database.connection.driver_connection, time.monotonic() + seconds
    assert sqlite
    sqlite.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY)
    sqlite.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    return False


def _reason(error: Exception) -> str:
    """The driver's own words, without its error number or our wrapping of the query."""
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    text = str(cause.args[-1] if cause.args else type(cause).__name__)
    return text.partition("\n")[0][:500]
