"""Text as a file of UTF-8 with one kind of line end."""

import codecs
import hashlib
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from miner.errors import InputError
from miner.readers.errors import refusal
from miner.readers.formats.originals import Original
from miner.readers.options import Limits

PREVIEW_BYTES = 2**20
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]")
# Comments above the data, and the code fence that comes along when it is copied from a chat or a README.
_PREAMBLE = re.compile(rb"\A((# |//|```)[^,;\t\r\n]*\r?\n)+")
_FENCE = re.compile(rb"(?m)^```(?=\r?$)")
_JSON = re.compile(rb'[\s\[]*\{\s*["}]|\s*\[\s*([\[\]]|("[^"\n]*"|\d+)\s*[,\]])')


def _own_csv_module() -> Any:
    """A second instance of the parser behind `csv`, whose limit on a field can be raised without touching the first."""
    spec: Any = find_spec("_csv")
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(2**30)
    return module


_CSV = _own_csv_module()
csv_reader, CsvError = _CSV.reader, _CSV.Error


@dataclass
class Part:
    """One table as a text file. An empty line holds a space, so that DuckDB gives it a row like any other.

    `origin` is text, sheet, or records (Parquet, JSON, a frame). The last two were written here, with commas and
    decimal points. `packed` says that it came in a zip or a folder, where other files may lie beside the data.
    """

    name: str
    path: Path
    origin: str = "text"
    encoding: str | None = None
    packed: bool = False
    # A workbook's sheet that does not hold the sales, and may be a lookup table.
    spare: bool = False
    # Only its start is here, for a preview.
    cut: bool = False
    # The line count, where every quote is known to have a partner.
    lines: int | None = None
    # Set while `path` is the user's own file, which must not be written to.
    original: Original | None = None

    def copy_original(self) -> None:
        if self.original:
            self.original.copy(self.name)
            self.path, self.original = self.original.room, None

    def head(self, size: int) -> str:
        """Whole lines from the start."""
        with self.path.open(encoding="utf-8", newline="\n") as file:
            return file.read(size) + file.readline()

    def find(self, pattern: str) -> Iterator[str]:
        """The matches in the whole text. It is quick only if the pattern starts with a fixed character."""
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            search, end = re.compile(pattern.encode()).search, 0
            while match := search(text, end):
                end = match.end()
                yield match[0].decode(errors="replace")

    def digest(self) -> bytes:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def place(self, line: int) -> str:
        if self.origin == "records":
            return f"{self.name}, record {line - 1}"
        return f"{self.name}, {'row' if self.origin == 'sheet' else 'line'} {line}"


def write_text(chunks: Iterator[bytes], part: Part, limits: Limits, preview: bool, source: Path | None) -> bool:
    """Fill the part's file from chunks of UTF-8, and say whether it is JSON.

    If the text would come out as it is in the file `source`, that becomes the part's file.
    """
    first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    check_is_text(part.name, first[:4096])
    first = _PREAMBLE.sub(lambda match: b"\n" * match[0].count(b"\n"), first, count=1)
    chunks = chain([first], chunks)
    if _JSON.match(first):
        with part.path.open("wb") as file:
            _write_json(chunks, file, part, preview and first.lstrip().startswith(b"{"))
        return True
    blocks = _checked_lines(chunks, part, limits, preview)
    if source:
        part.original = Original(source, part.path, source.stat().st_mtime_ns)
        if (block := part.original.first_difference(blocks)) is None and not part.original.has_changed():
            part.path = source
            return False
        part.copy_original()
        blocks = chain([block or b""], blocks)
    with part.path.open("ab") as file:
        file.writelines(blocks)
    return False


def _write_json(chunks: Iterator[bytes], file: IO[bytes], part: Part, preview: bool) -> None:
    """A whole export may be on one line, and can be cut only between two objects that each start a line."""
    for chunk in chunks:
        if preview and file.tell() > PREVIEW_BYTES and (between := re.search(rb"\}\r?\n(?=\{)", chunk)):
            file.write(chunk[: between.end()])
            part.cut = True
            return
        file.write(_without_noise(chunk))


def _checked_lines(chunks: Iterator[bytes], part: Part, limits: Limits, preview: bool) -> Iterator[bytes]:
    lines = quotes = size = 0
    for block in _whole_lines(chunks, limits.line_length):
        characters = np.frombuffer(block, np.uint8)
        ends = characters == ord("\n")
        if len(block) > limits.line_length:
            lengths = np.diff(np.flatnonzero(ends), prepend=-1) - 1
            if lengths.max() > limits.line_length:
                place = part.place(lines + int(lengths.argmax()) + 1)
                text = "{place} is longer than the limit of {limit:,} bytes."
                raise refusal("long_line", text, place=place, limit=limits.line_length)
        lines += int(np.count_nonzero(ends))
        quotes += count_of(b'"', block)
        if ends[0] or (ends[1:] & ends[:-1]).any():
            block = (b"\n" + block).replace(b"\n\n", b"\n \n").replace(b"\n\n", b"\n \n")[1:]
        size += len(block)
        part.cut = preview and size > PREVIEW_BYTES and b"@ITEM=" not in block
        if part.cut and quotes % 2:  # stop before the field that is still open
            block = block[: block.rfind(b"\n", 0, block.rfind(b'"')) + 1]
        yield block
        if part.cut:
            break
    part.lines = None if quotes % 2 else lines


def _whole_lines(chunks: Iterator[bytes], longest: int) -> Iterator[bytes]:
    """Blocks that end with a line. One that is already too long is ended early, for the caller to refuse."""
    rest = b""
    for chunk in chunks:
        text = rest + chunk
        # A final \r waits for the \n that may follow it.
        end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        end = len(text) if len(text) - end > longest + 1 else end
        rest = text[end:]
        if end:
            yield _tidied(text[:end])
    if rest:
        yield _tidied(rest)


def _tidied(block: bytes) -> bytes:
    if b"\r" in block:
        characters = np.frombuffer(block + b" ", np.uint8)
        if ((characters[:-1] == ord("\r")) & (characters[1:] != ord("\n"))).any():
            block = block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        else:  # Windows' own line ends, in a third of the time
            block = block.replace(b"\r", b"")
    block = _without_noise(block)
    return block if block.endswith(b"\n") else block + b"\n"


def _without_noise(block: bytes) -> bytes:
    if b"\0" in block or b"\x1a" in block:
        block = block.translate(None, b"\0\x1a")
    return _FENCE.sub(b"", block) if b"`" in block else block


def count_of(byte: bytes, text: bytes) -> int:
    """Ten times as quick as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))


def check_is_text(name: str, head: bytes) -> None:
    if head.lstrip().startswith(b"<"):
        raise not_a_table(name, "HTML or XML")
    if len(_BINARY.findall(head)) > len(head) / 100 or head.count(0) > len(head) / 2:
        raise not_a_table(name, "a binary file")


def not_a_table(name: str, kind: str) -> InputError:
    text = "{file} is {kind}, not a table. Export it as CSV, Excel, Parquet or JSON, which may be zipped."
    return refusal("not_a_table", text, file=name, kind=kind)
