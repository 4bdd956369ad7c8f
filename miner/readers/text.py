"""Bytes to UTF-8 text with one kind of line end."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from miner.errors import InputError
from miner.readers.errors import OptionError
from miner.readers.options import Limits

_CHUNK = 2**20
_BINARY = re.compile("[\x01-\x08\x0e-\x19]")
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


def decode(source: Path, target: Path, name: str, encoding: str | None, limits: Limits, cut: bool = False) -> Part:
    """`cut` says that the source stops in the middle of a line."""
    part = Part(name, target, encoding=encoding or "utf-8")
    with source.open("rb") as file:
        head = file.read(4096)
    if not encoding and head.count(0) > len(head) // 4:
        part.encoding = _detect(head)
    try:
        try:
            _transcode(source, part, limits, cut)
        except UnicodeDecodeError as error:
            if encoding:
                raise
            start = max(error.start - 4096, 0)
            part.encoding = _detect(error.object[start : start + 65536])
            _transcode(source, part, limits, cut)
    except UnicodeError:
        _check_is_text(name, head.decode("latin-1"))
        raise OptionError(
            "encoding", f"{name} is not {part.encoding} text; name its encoding, such as cp1250"
        ) from None
    return part


def _detect(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # With all its encodings to choose from, the detector garbles short Western files.
    match = from_bytes(sample, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]).best()
    return match.encoding.replace("_", "-") if match else "cp1252"


def _transcode(source: Path, part: Part, limits: Limits, cut: bool) -> None:
    lines = quotes = 0
    with source.open(encoding=part.encoding) as reader, part.path.open("w", encoding="utf-8", newline="\n") as writer:
        while chunk := reader.read(min(_CHUNK, limits.line_length)):
            if not lines:
                chunk = chunk.removeprefix("\ufeff")
                _check_is_text(part.name, chunk[:4096])
            if not chunk.endswith("\n"):
                chunk += reader.readline(limits.line_length + 1)
            chunk = chunk.removesuffix("\n")
            # Every line but the last lies within one read, and so within the limit.
            if len(chunk) - chunk.rfind("\n") - 1 > limits.line_length:
                place = part.place(lines + chunk.count("\n") + 1)
                raise InputError(f"{place} is longer than the limit of {limits.line_length:,} characters.")
            chunk = f"\n{chunk}\n".replace("\0", "").replace("\x1a", "")
            chunk = chunk.replace("\n\n", "\n \n").replace("\n\n", "\n \n")[1:]
            lines += chunk.count("\n")
            quotes += chunk.count('"')
            writer.write(chunk)
            if cut:  # the first chunk is enough, and ends well before the cut
                break
    part.lines = None if quotes % 2 else lines


def _check_is_text(name: str, head: str) -> None:
    kind = next((kind for start, kind in _NOT_TABLES.items() if head.lstrip().startswith(start)), None)
    if kind or len(_BINARY.findall(head)) > len(head) / 100 or head.count("\0") > len(head) / 2:
        raise InputError(
            f"{name} is {kind or 'a binary file'}, not a table. "
            "Export it as CSV, Excel, Parquet or JSON Lines, which may be zipped."
        )
