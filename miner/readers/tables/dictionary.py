"""Dictionary encoding of a column of text that arrives in batches."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_FEW_WORDS = 2**15
# `pa.array` would import pandas.
_EMPTY_TEXT = pa.StringArray.from_buffers(1, pa.py_buffer(bytes(8)), pa.py_buffer(b""))


class Dictionary:
    """Each batch is encoded by itself, and the batches' dictionaries are merged from time to time."""

    def __init__(self) -> None:
        self.words = _EMPTY_TEXT
        self._codes: NDArray[Any] = np.zeros(0, np.int8)
        self._waiting: list[Any] = []
        self._waiting_words = self._waiting_lines = 0

    def add(self, texts: Any) -> None:
        # As `texts.dictionary_encode()`, without the time that importing `pyarrow.compute` adds to a small file.
        numbers = pa.py_buffer(np.arange(len(texts), dtype=np.int32))
        places = pa.Array.from_buffers(pa.int32(), len(texts), [None, numbers])
        _, [batch] = _unified(_EMPTY_TEXT, [pa.DictionaryArray.from_arrays(places, texts, safe=False)])
        self._waiting.append(batch)
        self._waiting_words += len(batch.dictionary)
        self._waiting_lines += len(batch)
        # A merge hashes all the known words again, so it waits until that is a small share of the work.
        if self._waiting_words + self._waiting_lines // 16 > len(self.words) + _FEW_WORDS:
            self._merge()

    def codes(self) -> NDArray[Any]:
        """Each line's place among `words`, of which the first is the empty text, in the narrowest type."""
        self._merge()
        return self._codes

    def _merge(self) -> None:
        self.words, batches = _unified(self.words, self._waiting)
        end = len(self._codes)
        self._codes = self._codes.astype(np.min_scalar_type(-len(self.words)), copy=False)
        self._codes.resize(end + self._waiting_lines, refcheck=False)
        for batch in batches:
            self._codes[end : (end := end + len(batch))] = np.from_dlpack(batch.indices)
        self._waiting, self._waiting_words, self._waiting_lines = [], 0, 0


def _unified(words: Any, batches: list[Any]) -> tuple[Any, list[Any]]:
    """The words followed by the batches' new ones, and the batches with those as their dictionary."""
    known = pa.DictionaryArray.from_arrays(pa.nulls(0, pa.int32()), words)
    known, *batches = pa.chunked_array([known, *batches]).unify_dictionaries().chunks
    return known.dictionary, batches
