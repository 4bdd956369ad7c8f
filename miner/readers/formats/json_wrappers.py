"""The records inside an API's answer. Values are skipped over, not built, so this needs little more than the text."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec import Raw

from miner.errors import InputError
from miner.readers.errors import refusal
from miner.readers.formats.json_structure import too_deep
from miner.readers.formats.text import Part
from miner.readers.mapping.vocabulary import roles_named
from miner.readers.options import Limits

_MAX_WRAPPERS = 4
_SKIPPER = msgspec.json.Decoder(Raw)
_FIELDS = msgspec.json.Decoder(dict[str, Raw])
_OBJECT, _OBJECTS, _NO_ENTRIES = (re.compile(start).match for start in (rb"\s*\{", rb"\[\s*\{", rb"\[\s*\]"))
_ITEMS = re.compile(r"item|product|^(order_?)?lines$", re.I).search
# Python writes these for a float that is missing.
_NOT_NUMBERS = re.compile(rb'(?<=":) ?(NaN|-?Infinity)(?=\s*[,}])')


class _Start(msgspec.Struct, array_like=True):
    """An array's first entry."""

    entry: dict[str, Raw]


def unwrap(part: Part, target: Path, limits: Limits) -> bool:
    """If each document of the file is a page that lists records, write them all to `target` as one array."""
    pages = documents(part, limits)
    first = list(islice(pages, 2))
    if not (keys := _path(_FIELDS.decode(first[0]), limits, is_alone=len(first) == 1)):
        return False
    with target.open("wb") as file:
        for number, page in enumerate(chain(first, pages), 1):
            for key in keys:
                page = _FIELDS.decode(page).get(key, Raw(b"null")) if _OBJECT(page) else page
            if _OBJECTS(page):
                file.writelines([b"," if file.tell() else b"[", memoryview(page)[1:-1]])
            elif not _NO_ENTRIES(page):
                text = "Page {page} of {file} has no list of records under {key!r}, as the first has."
                raise refusal("json_mixed", text, page=number, file=part.name, key=keys[-1])
        file.write(b"]" if file.tell() else b"[]")
    return True


def _path(fields: dict[str, Raw], limits: Limits, is_alone: bool, depth: int = 0) -> list[str]:
    """The keys that lead to the list of records. An order's own list of items is not one."""
    if depth > _MAX_WRAPPERS or len(fields) > limits.columns:
        return []
    lists = {key: msgspec.json.decode(value, type=_Start).entry for key, value in fields.items() if _OBJECTS(value)}
    if is_alone and len(fields) == 1 and (lists or all(map(_NO_ENTRIES, fields.values()))):
        return [*fields]
    with_lines = [key for key, entry in lists.items() if any(_ITEMS(name) and _OBJECTS(entry[name]) for name in entry)]
    # Some APIs list orders, or the lines of many orders, under "items".
    of_orders = with_lines + [
        key for key, entry in lists.items() if (is_alone or not _ITEMS(key)) and "order" in roles_named(entry)
    ]
    if "order" in roles_named(fields.keys() - lists.keys()) or any(_ITEMS(key) for key in lists.keys() - of_orders):
        return []
    if found := of_orders or (list(lists) if is_alone else []):
        return [max(found, key=lambda key: len(fields[key]))]
    if objects := [key for key, value in fields.items() if _OBJECT(value)]:
        key = max(objects, key=lambda key: len(fields[key]))
        if inner := _path(_FIELDS.decode(fields[key]), limits, is_alone, depth + 1):
            return [key, *inner]
    return []


def documents(part: Part, limits: Limits) -> Iterator[Raw]:
    """The file's outermost values: line by line if the first ends on its line, and otherwise from the whole text."""
    with part.path.open("rb") as file:
        is_lines, number = False, 0
        while text := file.readline(min(limits.json_bytes + 1, 2**24)):
            number += 1
            if not text.strip():
                continue
            is_lines = is_lines or bool(re.search(rb"[}\]]\s*\n", text[-64:]) and text.count(b"{") == text.count(b"}"))
            if not is_lines or not text.endswith(b"\n"):
                _check_size(part, part.path.stat().st_size - file.seek(-len(text), 1), limits)
                text = file.read()
            yield from _values(text, part, number)


def _check_size(part: Part, size: int, limits: Limits) -> None:
    if size > limits.json_bytes:
        text = "{file} is one JSON document of over {megabytes:,.4g} MB, which is the limit. Export it as JSON Lines."
        raise refusal("too_large", text, file=part.name, megabytes=limits.json_bytes / 2**20)


def _values(text: bytes, part: Part, line: int) -> list[Raw]:
    if b"NaN" in text or b"Infinity" in text:
        text = _NOT_NUMBERS.sub(b"null", text)
    try:
        return _SKIPPER.decode_lines(text)
    except RecursionError:
        raise too_deep(part.name) from None
    except msgspec.DecodeError as error:
        raise _syntax_error(text, part, line, str(error)) from None


def _syntax_error(text: bytes, part: Part, line: int, complaint: str) -> InputError:
    """msgspec gives the place only in words."""
    cause, _, offset = complaint.removeprefix("JSON is malformed: ").removesuffix(")").partition(" (byte ")
    place = part.place(line + text.count(b"\n", 0, int(offset or len(text) - 1)))
    return refusal("invalid_json", "{place} is not valid JSON: {cause}.", place=place, cause=cause)
