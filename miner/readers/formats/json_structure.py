"""The fields of JSON records."""

import json
from collections.abc import Iterator
from typing import Any

from miner.errors import InputError
from miner.readers.errors import refusal, shown
from miner.readers.options import Limits

_MAX_DEPTH = 32
_TEXT = "VARCHAR"
# Python's own parser takes the NaN that Python writes. A number's size does not matter here.
_DECODER = json.JSONDecoder(parse_int=bool, parse_float=bool, parse_constant=lambda _: None)


def too_deep(name: str) -> InputError:
    text = "{file} has JSON nested more than {limit} levels deep, which is the limit."
    return refusal("json_depth", text, file=name, limit=_MAX_DEPTH)


class JsonStructure:
    """Every field that any record has, in the form that `json_transform` takes. It stops at a limit."""

    def __init__(self, name: str, limits: Limits) -> None:
        self._name = name
        self._limits = limits
        self._fields = 0

    def of(self, records: Iterator[str]) -> Any:
        structure = None
        for text in records:
            structure = self._merged(structure, self._parsed(text), 0)
        if structure == _TEXT:
            text = "{file} mixes JSON objects with other values. Each record must be one object."
            raise refusal("json_mixed", text, file=self._name)
        if not structure:
            raise refusal("empty", "{file} has no records in it.", file=self._name)
        return self._finished(structure)

    def _parsed(self, text: str) -> Any:
        try:
            return _DECODER.decode(text)
        except RecursionError:
            raise too_deep(self._name) from None

    def _merged(self, known: Any, value: Any, depth: int) -> Any:
        """None is a field with no value yet. One that is of several kinds is text."""
        kind = type(value)
        if kind is not dict and kind is not list:
            # PHP and others write "" or false for an object that is not there.
            return known if not value else _TEXT
        if depth > _MAX_DEPTH:
            raise too_deep(self._name)
        if not value or (known is not None and type(known) is not kind):
            return _TEXT if value else known
        if kind is list:
            entry = known[0] if known else None
            for each in value:
                entry = self._merged(entry, each, depth + 1)
            return [entry]
        known = known or {}
        for key, each in value.items():
            if key not in known:
                self._count(key)
                known[key] = None
            if each and (known[key] is not _TEXT):
                known[key] = self._merged(known[key], each, depth + 1)
        return known

    def _count(self, key: str) -> None:
        self._fields += 1
        if self._fields > self._limits.columns:
            text = (
                "{file} has more than {limit:,} different keys, such as {key}, and that is the limit for columns. "
                'Give each order or item as a value, as in {{"item": "tea"}}, and not as a key.'
            )
            raise refusal("too_many_columns", text, file=self._name, limit=self._limits.columns, key=shown(key))

    def _finished(self, structure: Any) -> Any:
        if isinstance(structure, list):
            return [self._finished(structure[0])]
        if not isinstance(structure, dict):
            return _TEXT
        spellings: dict[str, str] = {}
        for key in structure:
            if (other := spellings.setdefault(key.lower(), key)) != key:
                text = "{file} has the keys {one} and {other}, which differ only in letter case. Rename one of them."
                raise refusal("json_keys", text, file=self._name, one=shown(other), other=shown(key))
        return {key: self._finished(each) for key, each in structure.items() if key and "\0" not in key} or _TEXT
