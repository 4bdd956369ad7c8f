"""Fetching the files of a folder or a bucket that are new or have changed."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from django.conf import settings

from thudsweb.connections.addresses import Kind
from thudsweb.connections.models import Connection
from thudsweb.datasets.receiving import Received
from thudsweb.sources.fetched import Fetched, SourceError
from thudsweb.sources.models import Source
from thudsweb.sources.stores import Bucket, Folder, ListedFile

# Hidden files, the markers of Spark and Excel, and files that are on their way.
_NOT_DATA = re.compile(r"(^|/)(\.|_|~\$)|(^|/)(thumbs\.db|desktop\.ini)$|\.(tmp|part|partial|filepart|crdownload)$")


def check(source: Source, connection: Connection) -> None:
    next(_open(connection).entries(), None)


def fetch(source: Source, connection: Connection, folder: Path) -> Fetched:
    """As much as one upload may hold, in the order of their names."""
    store, seen = _open(connection), dict(source.seen.values_list("key", "signature"))
    new = [
        entry for entry in store.entries() if _is_wanted(entry, source) and seen.get(_text(entry)) != entry.signature
    ]
    fetched, room = Fetched(), settings.THUDS_MAX_UPLOAD
    for entry in sorted(new, key=_natural):
        if entry.size > room and not fetched.files:
            raise SourceError(f"{_text(entry)} is over the limit of {room >> 20:,} MB. Compress it, or split it.")
        target = folder / str(fetched.count)
        if entry.size > room or fetched.count == settings.DATA_UPLOAD_MAX_NUMBER_FILES or not store.copy(entry, target):
            fetched.has_more = True
            break
        fetched.files.append(Received(target, _text(entry)[-255:], is_lookup=False))
        fetched.seen[_text(entry)] = entry.signature
        fetched.count, room = fetched.count + 1, room - entry.size
    return fetched


def _open(connection: Connection) -> Folder | Bucket:
    return Folder(connection) if connection.kind == Kind.FOLDER else Bucket(connection)


def _is_wanted(entry: ListedFile, source: Source) -> bool:
    """The pattern only chooses among the listed keys, so it cannot name a path outside."""
    key = entry.key.lower()
    return entry.size > 0 and not _NOT_DATA.search(key) and fnmatchcase(key, source.pattern.lower() or "*")


def _text(entry: ListedFile) -> str:
    """A file's name need not be valid UTF-8."""
    return entry.key.encode(errors="backslashreplace").decode()


def _natural(entry: ListedFile) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), entry.key)
