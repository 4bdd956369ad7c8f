"""Containers of every kind, unpacked into plain UTF-8 text files in the scratch folder."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from miner.errors import InputError
from miner.readers.formats import structured, workbooks
from miner.readers.formats.text import PREVIEW_BYTES, Part, decode
from miner.readers.options import Limits, ReadOptions
from miner.readers.sources import Source, listed
from miner.readers.tables.database import Database

_CHUNK = 2**20
_MAX_NESTING = 3
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0", b"PAR1"
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*("[^"\n]*"|\d+)\s*[,\]]')
_BESIDE_DATA = re.compile(
    r"(^|/)(\.|__MACOSX/|~\$|readme|licen[cs]e|thumbs\.db)|\.(md|pdf|png|jpe?g|docx?|html?)$", re.I
)
_DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,
)


class Unpacker:
    """With `preview`, only the start of a long file is unpacked, unless its name is among `whole`."""

    def __init__(
        self,
        database: Database,
        options: ReadOptions,
        limits: Limits,
        preview: bool = False,
        whole: Collection[str] = (),
    ) -> None:
        self.database = database
        self.options = options
        self.limits = limits
        self.preview = preview
        self.sheets: list[str] = []
        self.notes: list[str] = []
        self.skipped_files = False
        self._whole = whole
        self._series: set[str] = set()
        self._bytes = 0
        self._files = 0

    def parts(self, sources: Any) -> list[Part]:
        return [part for source in listed(sources) for part in self._source(source)]

    def _source(self, source: Any) -> Iterator[Part]:
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            yield from self._source(Source(path, path.name or str(path)))
        elif isinstance(source, Source):
            if self._is_needed(source.name):
                yield from self._path(Path(source.path), source.name, packed=False)
        elif hasattr(source, "read") and not hasattr(source, "columns"):
            name = getattr(source, "name", None)
            name = Path(name).name if isinstance(name, str) and name != "<stdin>" else "the input"
            yield from self._path(self._copy(getattr(source, "buffer", source), name), name, packed=False)
        else:
            yield structured.from_frame(self.database, source, self.limits, self.preview)

    def _path(self, path: Path, name: str, packed: bool) -> Iterator[Part]:
        if path.is_dir():
            for member in filter(
                self._is_needed, _data_files(name, [each.name for each in path.iterdir() if each.is_file()])
            ):
                yield from self._path(path / member, member, packed=True)
            return
        try:
            stream = path.open("rb")
        except OSError as error:
            raise InputError(f"Cannot open {name}: {error.strerror}.") from None
        with stream:
            if stream.seekable():
                yield from self._stream(stream, name, 0, packed)
            else:  # a pipe
                yield from self._path(self._copy(stream, name), name, packed)

    def _stream(self, stream: IO[Any], name: str, depth: int, packed: bool) -> Iterator[Part]:
        self._files += 1
        if self._files > self.limits.files:
            raise InputError(f"There are more than {self.limits.files:,} files, which is the limit.")
        if depth > _MAX_NESTING:
            raise InputError(f"{name} is packed more than {_MAX_NESTING} times over. Unpack it first.")
        try:
            for part in self._contents(stream, name, depth, packed):
                part.packed = packed or part.packed
                yield part
        except _DAMAGE as error:
            raise InputError(f"{name} is damaged or cut short, and cannot be unpacked: {error}.") from None

    def _contents(self, stream: IO[bytes], name: str, depth: int, packed: bool) -> Iterator[Part]:
        head = stream.read(8)
        stream.seek(0)
        if opener := next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None):
            yield from self._stream(opener(stream), name, depth + 1, packed)
        elif head.startswith(_ZIP):
            yield from self._archive(stream, name, depth)
        elif head.startswith(_OLD_EXCEL):
            yield from self._workbook(stream, name, stream.seek(0, os.SEEK_END))
        elif head.startswith(_PARQUET):
            yield structured.from_parquet(
                self.database, self._copy(stream, name), name, self.limits, self._previews(name)
            )
        else:
            part = Part(name, self.database.new_file(), encoding=self.options.encoding)
            decode(stream, part, self.limits, self._counter(name), self._previews(name))
            is_json = _JSON.match(part.head(4096)[:4096])
            yield structured.from_json(self.database, part, self.limits, self._previews(name)) if is_json else part

    def _counter(self, name: str) -> Callable[[int], None]:
        before = self._bytes

        def count(size: int) -> None:
            self._bytes = before + size
            _check_size(name, self._bytes, self.limits.unpacked_bytes)

        return count

    def _copy(self, stream: IO[Any], name: str) -> Path:
        """A copy in the only folder that DuckDB may read."""
        path = self.database.new_file()
        with path.open("wb") as copy:
            while chunk := stream.read(_CHUNK):
                copy.write(chunk.encode() if isinstance(chunk, str) else chunk)
                _check_size(name, copy.tell(), self.limits.unpacked_bytes)
        return path

    def _archive(self, file: IO[bytes], name: str, depth: int) -> Iterator[Part]:
        archive = zipfile.ZipFile(file)
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        size = sum(member.file_size for member in members.values())
        if members.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            yield from self._workbook(file, name, size)
            return
        _check_size(name, self._bytes + size, self.limits.unpacked_bytes)
        for member in _data_files(name, list(members)):
            if members[member].flag_bits & 1:
                raise InputError(f"{name} has a password. Unpack it first.")
            if self._is_needed(inner := f"{PurePosixPath(member).name} in {name}"):
                with archive.open(members[member]) as stream:
                    yield from self._stream(stream, inner, depth + 1, packed=True)

    def _is_needed(self, name: str) -> bool:
        """A preview needs no more of a numbered series than its start, but it needs every lookup table."""
        series = re.sub(r"\d+", "", name)
        enough = self._previews(name) and series in self._series and self._bytes > PREVIEW_BYTES
        self._series.add(series)
        self.skipped_files |= enough
        return not enough

    def _previews(self, name: str) -> bool:
        return self.preview and name not in self._whole

    def _workbook(self, file: IO[bytes], name: str, size: int) -> list[Part]:
        _check_size(name, size, self.limits.workbook_bytes)
        file.seek(0)
        book = workbooks.read(self.database, file, name, self.options.sheet, self.limits, self._previews(name))
        self.sheets += [sheet for sheet in book.sheets if sheet not in self.sheets]
        self.notes += book.notes
        return book.parts


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} takes the unpacked data past the limit of {limit / 2**20:,.0f} MB.")


def _data_files(container: str, names: list[str]) -> list[str]:
    """In the order that a person would give them: day2 before day10."""
    if not (names := [name for name in names if not _BESIDE_DATA.search(name)]):
        raise InputError(f"{container} holds no data files.")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
