"""Bytes to UTF-8 text with one kind of line end."""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from miner.errors import InputError
from miner.readers.errors import OptionError
from miner.readers.options import Limits

_CHUNK = 2**17
PREVIEW_BYTES = 2**20
_BINARY = re.compile("[\x01-\x08\x0e-\x19]")
# Comments above the data, and the code fence that comes along when it is copied from a chat or a README.
_PREAMBLE = re.compile(rb"\A((# |//|```)[^,;\t\r\n]*\r?\n)+")
_FENCE = re.compile(rb"(?m)^```$")
# As cp1252 these would be ³, ¹ or ¿ inside a word, and Ž, Š, ‡ or no character at all after a small letter.
_POLISH = re.compile(rb"[a-z][\xb3\xb9\xbf][a-z]|\d ?z\xb3")
_MAC_ACCENT = re.compile(rb"[a-z][\x87\x88\x8a\x8d-\x90\x9f]")
_NOT_TABLES = {"%PDF": "a PDF", "<": "HTML or XML", "SQLite format": "a database", "{\\rtf": "a document"}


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
    # Only its start is here, for a preview.
    cut: bool = False
    # The line count, where every quote is known to have a partner.
    lines: int | None = None

    def head(self, size: int) -> str:
        """Whole lines from the start."""
        with self.path.open(encoding="utf-8", newline="\n") as file:
            return file.read(size) + file.readline()

    def digest(self) -> bytes:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def place(self, line: int) -> str:
        if self.origin == "records":
            return f"{self.name}, record {line - 1}"
        return f"{self.name}, {'row' if self.origin == 'sheet' else 'line'} {line}"


def decode(source: IO[bytes], part: Part, limits: Limits, count: Callable[[int], None], preview: bool) -> None:
    """Fill the part's file, in its encoding if it has one. `count` is told the size so far, and may object."""
    given, head = part.encoding, source.read(4096)
    part.encoding = given or (_detect(head) if head.count(0) > len(head) // 4 else "utf-8")
    try:
        try:
            _write(_as_utf8(source, part.encoding, count), part, limits, preview)
        except UnicodeDecodeError as error:
            if given:
                raise
            start = max(error.start - 4096, 0)
            part.encoding = _detect(error.object[start : start + 65536])
            _write(_as_utf8(source, part.encoding, count), part, limits, preview)
    except UnicodeError:
        _check_is_text(part.name, head.decode("latin-1"))
        reason = f"{part.name} is not {part.encoding} text; name its encoding, such as cp1250"
        raise OptionError("encoding", reason) from None


def _detect(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    if b"\0" not in sample:
        if _POLISH.search(sample):
            return "cp1250"
        if _MAC_ACCENT.search(sample) and not re.search(rb"[\xe0-\xff]", sample):
            return "mac-roman"
    # With all its encodings to choose from, the detector garbles short Western files.
    match = from_bytes(sample, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]).best()
    return match.encoding.replace("_", "-") if match else "cp1252"


def _as_utf8(source: IO[bytes], encoding: str, count: Callable[[int], None]) -> Iterator[bytes]:
    source.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    while chunk := source.read(_CHUNK):
        count(source.tell())
        ready = encoding == "utf-8" and chunk.isascii() and not decoder.getstate()[0]
        yield chunk if ready else decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()


def _write(chunks: Iterator[bytes], part: Part, limits: Limits, preview: bool) -> None:
    first = next(chunks).removeprefix(codecs.BOM_UTF8)
    _check_is_text(part.name, first[:4096].decode(errors="ignore"))
    first = _PREAMBLE.sub(lambda match: b"\n" * match[0].count(b"\n"), first, count=1)
    lines = quotes = 0
    with part.path.open("wb") as file:
        if re.match(rb"\s*\[\s*\{", first):  # a JSON array has no lines to speak of
            file.writelines(chain([first], chunks))
            return
        for block in _whole_lines(chain([first], chunks), limits.line_length):
            characters = np.frombuffer(block, np.uint8)
            lengths = np.diff(np.flatnonzero(characters == ord("\n")), prepend=-1) - 1
            if lengths.max() > limits.line_length:
                place = part.place(lines + int(lengths.argmax()) + 1)
                raise InputError(f"{place} is longer than the limit of {limits.line_length:,} bytes.")
            lines += len(lengths)
            quotes += int(np.count_nonzero(characters == ord('"')))
            file.write(block if lengths.all() else re.sub(rb"(?m)^\n", b" \n", block))
            if preview and file.tell() > PREVIEW_BYTES:
                part.cut = True
                if quotes % 2:  # stop before the field that is still open
                    file.truncate(file.tell() - len(block) + block.rfind(b"\n", 0, block.rfind(b'"')) + 1)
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
        block = block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in block or b"\x1a" in block:
        block = block.translate(None, b"\0\x1a")
    if b"`" in block:
        block = _FENCE.sub(b"", block)
    return block if block.endswith(b"\n") else block + b"\n"


def _check_is_text(name: str, head: str) -> None:
    kind = next((kind for start, kind in _NOT_TABLES.items() if head.lstrip().startswith(start)), None)
    if kind or len(_BINARY.findall(head)) > len(head) / 100 or head.count("\0") > len(head) / 2:
        raise InputError(
            f"{name} is {kind or 'a binary file'}, not a table. "
            "Export it as CSV, Excel, Parquet or JSON Lines, which may be zipped."
        )
