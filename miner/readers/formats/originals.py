"""A user's file that needs no tidying is read where it lies, which saves the time and the disk space of a copy."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from miner.readers.errors import refusal
from miner.readers.formats.archives import CHUNK

_LAST_BYTES = 2**12


@dataclass
class Original:
    """The file as it was when it was checked: `size` bytes that end with `last`. `room` is kept for a copy."""

    path: Path
    room: Path
    modified: int
    size: int = 0
    last: bytes = b""

    def has_changed(self) -> bool:
        now = self.path.stat()
        return (now.st_size, now.st_mtime_ns) != (self.size, self.modified)

    def copy(self, name: str) -> None:
        """Copy the bytes that were checked. A log may have grown since then."""
        with self.path.open("rb") as file, self.room.open("wb") as copy:
            for start in range(0, self.size, CHUNK):
                copy.write(file.read(min(CHUNK, self.size - start)))
            file.seek(self.size - len(self.last))
            if file.read(len(self.last)) != self.last:
                raise refusal("file_changed", "{file} was changed while it was being read. Read it again.", file=name)

    def first_difference(self, blocks: Iterator[bytes]) -> bytes | None:
        """Check blocks against the file until one differs, and return that one."""
        with self.path.open("rb") as file:
            for block in blocks:
                if file.read(len(block)) != block:
                    return block
                self.size, self.last = self.size + len(block), block[-_LAST_BYTES:]
        return None
