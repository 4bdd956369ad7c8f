"""Dictionary encoding of a column of text that arrives in batches."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_FEW_WORDS = 2**15


class Dictionary:
    """Each batch is encoded by itself, and the batches' dictionaries are merged from time to time."""

    def __init__(self) -> None:
        # `pa.array` would import pandas.
        self.words = pa.StringArray.from_buffers(1, pa.py_buffer(bytes(8)), pa.py_buffer(b""))
        self._codes: NDArray[Any] = np.zeros(0, np.int8)
        self._waiting: list[Any] = []
        self._waiting_words = self._waiting_lines = 0

    def add(self, texts: Any) -> None:
        self._waiting.append(batch := texts.dictionary_encode())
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
        known = pa.DictionaryArray.from_arrays(pa.nulls(0, pa.int32()), self.words)
        known, *batches = pa.chunked_array([known, *self._waiting]).unify_dictionaries().chunks
        self.words, end = known.dictionary, len(self._codes)
        self._codes = self._codes.astype(np.min_scalar_type(-len(self.words)), copy=False)
        self._codes.resize(end + self._waiting_lines, refcheck=False)
        for batch in batches:
            self._codes[end : (end := end + len(batch))] = np.from_dlpack(batch.indices)
        self._waiting, self._waiting_words, self._waiting_lines = [], 0, 0
