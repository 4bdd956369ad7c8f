"""Compressed files, and the members of zip and tar archives."""

import bz2
import errno
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import IO, Any, NamedTuple

from miner.readers.errors import refusal

CHUNK = 2**17
_DEFLATE64 = 9
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, _DEFLATE64)
# These decompressors take no limit on their output, so they are fed little at a time.
_SMALL_CHUNK = 2**10
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeError,
)

Chunks = Iterator[bytes]


class Member(NamedTuple):
    size: int
    read: Callable[[], Chunks]


def chunks_of(stream: IO[Any]) -> Chunks:
    while chunk := stream.read(CHUNK):
        yield chunk.encode() if isinstance(chunk, str) else chunk


class _ChunkReader:
    """As much of a file as a decompressor needs."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (rest := self._rest or memoryview(next(self._chunks, b""))):
            data, self._rest = data + rest[: size - len(data)], rest[size - len(data) :]
        return data


def decompressed(head: bytes, chunks: Chunks) -> Chunks | None:
    """The contents of a compressed file that starts with `head`, or None if it is not one."""
    stream: Any = _ChunkReader(chunks)
    if head.startswith(b"\x1f\x8b"):
        return chunks_of(gzip.open(stream))  # type: ignore[arg-type]
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", head):
        return chunks_of(bz2.open(stream))
    if head.startswith(b"\xfd7zXZ"):
        return chunks_of(lzma.open(stream))
    return _gathered(_zstandard(stream)) if head.startswith(b"\x28\xb5\x2f\xfd") else None


def _zstandard(stream: IO[bytes]) -> Chunks:
    """Frame by frame, since the library's own reader does not notice a file that is cut short."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, rest = decompressor.decompressobj(), b""
    while data := rest or stream.read(_SMALL_CHUNK):
        frame = decompressor.decompressobj() if frame.eof else frame
        try:
            yield frame.decompress(data)
        except zstandard.ZstdError as error:
            raise EOFError(error) from None
        rest = frame.unused_data
    if not frame.eof:
        raise EOFError("it ends in the middle of a frame")


def _gathered(pieces: Chunks) -> Chunks:
    """Pieces of any size as chunks of the usual one."""
    return chunks_of(_ChunkReader(filter(None, pieces)))  # type: ignore[arg-type]


def zip_members(file: IO[bytes], name: str) -> dict[str, Member]:
    archive = zipfile.ZipFile(file)
    return {
        each.filename: Member(each.file_size, partial(_zip_member, archive, each, name))
        for each in archive.infolist()
        if not each.is_dir()
    }


def _zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Chunks:
    if member.flag_bits & 1:
        raise refusal("password", "{file} has a password. Unpack it first.", file=name)
    if member.compress_type not in _ZIP_METHODS:
        text = "{file} is packed with zip method {method}, which cannot be read. Unpack it first."
        raise refusal("zip_method", text, file=name, method=member.compress_type)
    if member.compress_type == _DEFLATE64:
        return _gathered(_inflate64(archive, member))
    return chunks_of(archive.open(member))


def _inflate64(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Chunks:
    """Windows zips large files with Deflate64. `zipfile` lacks it, but gives the packed bytes if told they are not."""
    import inflate64

    packed: Any = copy(member)
    packed.compress_type, packed.file_size, packed.CRC = zipfile.ZIP_STORED, member.compress_size, None
    inflater, checksum = inflate64.Inflater(), 0
    with archive.open(packed) as stream:
        while data := stream.read(_SMALL_CHUNK):
            try:
                piece = inflater.inflate(data)
            except ValueError as error:
                raise zipfile.BadZipFile(error) from None
            checksum = zlib.crc32(piece, checksum)
            yield piece
    if checksum != member.CRC:
        raise zipfile.BadZipFile(f"Bad CRC-32 for file {member.filename!r}")


def tar_members(file: IO[bytes]) -> dict[str, Member]:
    archive: Any = tarfile.TarFile(fileobj=file)

    def read(member: tarfile.TarInfo) -> Chunks:
        return chunks_of(archive.extractfile(member))

    return {each.name.removeprefix("./"): Member(each.size, partial(read, each)) for each in archive if each.isfile()}


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        # gzip and bzip2 report bad data as an OSError with no number, and a wrong offset in a zip fails a seek.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        text = "{file} is damaged or cut short, and cannot be unpacked: {cause}."
        raise refusal("damaged", text, file=name, cause=str(error)) from None
