"""Long arrays that lie in a temporary file, and take memory only while they are read."""

import mmap
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

_WRITTEN_AT_ONCE = 2**23


def mapped(pieces: Iterable[NDArray[Any]], folder: Path) -> NDArray[Any]:
    """The pieces end to end, read-only. The file has no name, and goes when the array does."""
    # On Windows it would keep its folder from being removed.
    with TemporaryFile(dir=None if os.name == "nt" else folder) as file:
        for piece in pieces:
            file.write(piece.data)
        file.flush()
        return np.memmap(file, piece.dtype, "r")


def opened(array: NDArray[Any] | Path) -> NDArray[Any]:
    return np.load(array, mmap_mode="r") if isinstance(array, Path) else array


def release(array: NDArray[Any]) -> None:
    """Give back the memory that reading a mapped array took. Any other array is left alone."""
    if isinstance(array, np.memmap) and array.mode == "r" and hasattr(mmap, "MADV_DONTNEED"):
        owner: Any = array
        while isinstance(owner, np.ndarray):
            owner = owner.base
        owner.madvise(mmap.MADV_DONTNEED)


def write_bytes(file: IO[bytes], array: NDArray[Any]) -> None:
    """Write the array's bytes without ever having all of a mapped one in memory."""
    flat = array.ravel().view(np.uint8)
    for start in range(0, len(flat), _WRITTEN_AT_ONCE):
        file.write(flat[start : start + _WRITTEN_AT_ONCE].data)
        release(array)


def save(path: Path, array: NDArray[Any]) -> None:
    """As `np.save` does."""
    with path.open("wb") as file:
        header = np.lib.format.header_data_from_array_1_0(array) | {"fortran_order": False}
        np.lib.format.write_array_header_1_0(file, header)
        write_bytes(file, array)
