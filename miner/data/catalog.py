"""Item labels and the numbers that stand for them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from miner.data.baskets import Int32s


def fold(label: str) -> str:
    """The form in which labels that differ only in letter case or spacing are equal."""
    return " ".join(label.split()).casefold()


class Catalog:
    """Item `i` is labelled `labels[i]`. It only grows, so an item keeps its number for the life of a stream."""

    def __init__(self, labels: Iterable[str] = (), names: Iterable[str] | None = None) -> None:
        self.labels = list(labels)
        self.names = None if names is None else list(names)
        self._ranks = np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {fold(label): item for item, label in enumerate(self.labels)}

    def find(self, label: str) -> int | None:
        return self._numbers.get(fold(label))

    def match(self, text: str) -> list[int]:
        """The item with this label, or else those with this display name."""
        if (item := self.find(text)) is not None:
            return [item]
        wanted = fold(text)
        return [item for item, name in enumerate(self.names or ()) if fold(name) == wanted]

    def add(self, label: str) -> int:
        """The number of this label, which is new unless some spelling of it is known."""
        item = self._numbers.setdefault(fold(label), len(self.labels))
        if item == len(self.labels):
            self.labels.append(" ".join(label.split()))
            if self.names is not None:
                self.names.append(self.labels[item])
        return item

    def name(self, item: int) -> str:
        return (self.names or self.labels)[item]

    def ranks(self) -> Int32s:
        """Each item's place when the labels are sorted as text, which breaks ties between itemsets."""
        ranks = self._ranks  # read once and set whole, because runs on several threads share a dataset's catalog
        if len(ranks) != len(self.labels):
            # The known order comes first, so that the sort has little to do when a stream adds a few labels.
            order = [*np.argsort(ranks).tolist(), *range(len(ranks), len(self.labels))]
            order.sort(key=self.labels.__getitem__)
            ranks = np.empty(len(order), np.int32)
            ranks[order] = np.arange(len(order))
            self._ranks = ranks
        return ranks
