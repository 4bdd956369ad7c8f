"""Containers of every kind, unpacked into plain UTF-8 text files in the scratch folder."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from miner.readers.errors import refusal
from miner.readers.formats import archives, workbooks
from miner.readers.formats.archives import Chunks, Member, chunks_of
from miner.readers.formats.encodings import as_utf8
from miner.readers.formats.frames import from_frame
from miner.readers.formats.parquet import from_parquet
from miner.readers.formats.text import PREVIEW_BYTES, Part, not_a_table, write_text
from miner.readers.options import Limits, ReadOptions, check_size
from miner.readers.sources import InputFile, listed
from miner.readers.tables.database import Database

_MAX_NESTING = 3
_ZIP, _OLD_EXCEL, _PARQUET = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0", b"PAR1"
_TAR = re.compile(rb"(?s).{257}ustar[\0 ]")
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_TABLES = {
    b"%PDF": "a PDF",
    b"SQLite format": "a database",
    b"{\\rtf": "a document",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    b"ARROW1": "an Arrow file",
}
_NOT_TABLE_MEMBERS = {"word/document.xml": "a document", "Index/Document.iwa": "a Numbers or Pages document"}
_BESIDE_DATA = re.compile(
    r"(^|/)(\.|__MACOSX/|~\$|readme|licen[cs]e|thumbs\.db)|\.(md|pdf|png|jpe?g|docx?|html?)$", re.I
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
        # Those of the text files that are more than ASCII.
        self.encodings: set[str] = set()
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
            yield from self._source(InputFile(path, path.name or str(path)))
        elif isinstance(source, InputFile):
            if self._is_needed(source.name):
                yield from self._path(Path(source.path), source.name)
        elif hasattr(source, "read") and not hasattr(source, "columns"):
            name = getattr(source, "name", None)
            name = Path(name).name if isinstance(name, str) and name != "<stdin>" else "the input"
            yield from self._path(self._copy(chunks_of(getattr(source, "buffer", source)), name), name)
        else:
            yield from_frame(self.database, source, self.limits, self.preview)

    def _path(self, path: Path, name: str) -> Iterator[Part]:
        if path.is_dir():
            members = _data_files(name, [each.name for each in path.iterdir() if each.is_file()])
            for member in filter(self._is_needed, members):
                yield from _packed(self._path(path / member, member))
            return
        try:
            stream = path.open("rb")
        except OSError as error:
            raise refusal("cannot_open", "Cannot open {file}: {cause}.", file=name, cause=error.strerror) from None
        with stream:
            if stream.seekable():
                yield from self._file(chunks_of(stream), name, 0, path)
            else:  # a pipe
                yield from self._path(self._copy(chunks_of(stream), name), name)

    def _file(self, chunks: Chunks, name: str, depth: int, path: Path | None = None) -> Iterator[Part]:
        """`path` is where the same bytes lie, unless they come out of another file."""
        self._files += 1
        self._check_files(self._files)
        if depth > _MAX_NESTING:
            text = "{file} is packed more than {limit} times over. Unpack it first."
            raise refusal("nested_archives", text, file=name, limit=_MAX_NESTING)
        with archives.refusing_damage(name):
            head = next(chunks, b"")
            chunks = chain([head], chunks)
            if kind := next((kind for start, kind in _NOT_TABLES.items() if head.startswith(start)), None):
                raise not_a_table(name, kind)
            if contents := archives.decompressed(head, chunks):
                yield from self._file(contents, name, depth + 1)
            elif head.startswith(_ZIP) or _TAR.match(head):
                with (path := path or self._copy(chunks, name)).open("rb") as file:
                    members = archives.zip_members(file, name) if head.startswith(_ZIP) else archives.tar_members(file)
                    yield from self._archive(path, members, name, depth)
            elif head.startswith(_OLD_EXCEL):
                path = path or self._copy(chunks, name)
                yield from self._workbook(path, name, path.stat().st_size)
            elif head.startswith(_PARQUET):
                path = self._copy(chunks, name)
                yield self._counted(from_parquet(self.database, path, name, self.limits, self._previews(name)))
            else:
                yield self._text(chunks, name, path and self.database.take_readable(path))

    def _text(self, chunks: Chunks, name: str, source: Path | None) -> Part:
        part, preview = Part(name, self.database.new_file(), encoding=self.options.encoding), self._previews(name)
        is_json = write_text(as_utf8(self._limited(chunks, name), part), part, self.limits, preview, source)
        self.encodings.update(filter(None, [part.encoding]))
        if is_json:
            from miner.readers.formats.json_records import from_json

            part = from_json(self.database, part, self.limits, preview)
        return self._counted(part)

    def _limited(self, chunks: Chunks, name: str) -> Chunks:
        size = self._bytes
        for chunk in chunks:
            check_size(name, size := size + len(chunk), self.limits.unpacked_bytes)
            yield chunk

    def _counted(self, part: Part) -> Part:
        self._bytes += part.path.stat().st_size
        check_size(part.name, self._bytes, self.limits.unpacked_bytes)
        return part

    def _check_files(self, count: int) -> None:
        if count > self.limits.files:
            text = "There are more than {limit:,} files, which is the limit."
            raise refusal("too_many_files", text, limit=self.limits.files)

    def _copy(self, chunks: Chunks, name: str) -> Path:
        """A copy in the only folder that DuckDB may read."""
        with (path := self.database.new_file()).open("wb") as copy:
            copy.writelines(self._limited(chunks, name))
        return path

    def _archive(self, path: Path, members: dict[str, Member], name: str, depth: int) -> Iterator[Part]:
        size = sum(member.size for member in members.values())
        if members.keys() & _WORKBOOK_MEMBERS:
            yield from self._workbook(path, name, size)
            return
        for member in members.keys() & _NOT_TABLE_MEMBERS:
            raise not_a_table(name, _NOT_TABLE_MEMBERS[member])
        check_size(name, self._bytes + size, self.limits.unpacked_bytes)
        names = _data_files(name, list(members))
        self._check_files(self._files + len(names))
        for member in names:
            if self._is_needed(inner := f"{PurePosixPath(member).name} in {name}"):
                yield from _packed(self._file(members[member].read(), inner, depth + 1))

    def _is_needed(self, name: str) -> bool:
        """A preview needs no more of a numbered series than its start, but it needs every lookup table."""
        series = re.sub(r"\d+", "", name)
        enough = self._previews(name) and series in self._series and self._bytes > PREVIEW_BYTES
        self._series.add(series)
        self.skipped_files |= enough
        return not enough

    def _previews(self, name: str) -> bool:
        return self.preview and not any(each == name or each.startswith(f"{name}, sheet ") for each in self._whole)

    def _workbook(self, path: Path, name: str, size: int) -> Iterator[Part]:
        check_size(name, size, self.limits.workbook_bytes)
        sheets = workbooks.convert(path, name, size, self.database.new_file(), self.limits, self._previews(name))
        book = workbooks.choose(sheets, name, self.options.sheet)
        self.sheets += [sheet for sheet in book.sheets if sheet not in self.sheets]
        self.notes += book.notes
        return map(self._counted, book.parts)


def _packed(parts: Iterator[Part]) -> Iterator[Part]:
    for part in parts:
        part.packed = True
        yield part


def _data_files(container: str, names: list[str]) -> list[str]:
    """In the order that a person would give them: day2 before day10."""
    if not (names := [name for name in names if not _BESIDE_DATA.search(name)]):
        raise refusal("no_files", "{file} holds no data files.", file=container)
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
