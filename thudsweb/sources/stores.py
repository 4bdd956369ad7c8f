"""Listing and copying the files of a folder or a bucket. A key is a file's path within it, with slashes."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from django.conf import settings

from thudsweb.connections.models import Connection
from thudsweb.server import disk
from thudsweb.sources.fetched import SourceError

# A file that has stayed the same for this long is taken to be complete.
SETTLE_SECONDS = 2.0


class ListedFile(NamedTuple):
    key: str
    size: int
    signature: str


class Folder:
    def __init__(self, connection: Connection) -> None:
        self._name, self._root = connection.name, Path(connection.reveal()).resolve()

    def entries(self) -> Iterator[ListedFile]:
        """Regular files only. A link could lead out of the folder, and the data folder holds other users' files."""

        def fail(error: OSError) -> None:
            raise error

        with self._explained():
            for parent, folders, names in os.walk(self._root, onerror=fail):
                folders[:] = [name for name in folders if Path(parent, name) != settings.THUDS_HOME]
                for name in names:
                    if entry := self._entry(Path(parent, name)):
                        yield entry

    def copy(self, entry: ListedFile, target: Path) -> bool:
        """Whether the copy is whole, which it is not if the file is still being written."""
        path = self._root / entry.key
        with self._explained():
            shutil.copyfile(path, target)
            # A time in the future comes from another machine's clock, and says nothing.
            if 0 <= (age := time.time() - path.stat().st_mtime) < SETTLE_SECONDS:
                time.sleep(SETTLE_SECONDS - age)
            return self._entry(path) == entry

    def _entry(self, path: Path) -> ListedFile | None:
        try:
            found = path.lstat()
        except FileNotFoundError:
            return None
        key = path.relative_to(self._root).as_posix()
        return (
            ListedFile(key, found.st_size, f"{found.st_size} {found.st_mtime_ns}")
            if stat.S_ISREG(found.st_mode)
            else None
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if disk.is_full(error):
                raise
            raise SourceError(f"Cannot read the folder {self._name}: {error.strerror}.") from None


class Bucket:
    def __init__(self, connection: Connection) -> None:
        from obstore.store import S3Store

        self._connection = connection
        url = urlsplit(connection.reveal())
        config: Any = dict(parse_qsl(url.query))
        uses_own_role = config.pop("credentials", None)
        if url.username:
            config |= {"access_key_id": unquote(url.username), "secret_access_key": unquote(url.password or "")}
        elif not uses_own_role:
            # Otherwise the library would ask the machine's metadata service for its role's keys.
            config["skip_signature"] = True
        with self._explained():
            self._store = S3Store(
                url.hostname,
                prefix=unquote(url.path).strip("/") or None,
                config=config,
                client_options={
                    "allow_http": config.get("endpoint", "").startswith("http://"),
                    "timeout": timedelta(minutes=15),
                    "read_timeout": timedelta(seconds=30),
                },
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
            )

    def entries(self) -> Iterator[ListedFile]:
        with self._explained():
            for page in self._store.list(chunk_size=1000):
                for each in page:
                    yield ListedFile(
                        each["path"], each["size"], f"{each['size']} {each['e_tag'] or each['last_modified']}"
                    )

    def copy(self, entry: ListedFile, target: Path) -> bool:
        with target.open("wb") as file, self._explained():
            for part in self._store.get(entry.key).stream():
                file.write(part)
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            if disk.is_full(error):
                raise
            raise SourceError(f"Cannot read the bucket {self._connection.name}: {self._reason(error)}") from None

    def _reason(self, error: Exception) -> str:
        """The store's own sentence if it sent one. The rest of its answer can hold the key and a signature."""
        text = str(error).partition("\n\nDebug source")[0]
        sentence = text.partition("<Message>")[2].partition("</Message>")[0]
        if not sentence and "error sending request" in text:
            return "its server does not answer."
        return self._connection.scrub(sentence or text.partition("<")[0])[:500]
