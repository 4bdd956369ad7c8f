"""Items and kept columns: spellings that differ only in case or spacing are one label, shown in the commonest."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from miner.data.catalog import Catalog, fold
from miner.data.ledger import Column
from miner.readers.baskets.arrays import counted, first_lines
from miner.readers.baskets.lines import MappedLines
from miner.readers.tables.database import Flags

NO_VALUE = "(none)"


@dataclass
class LabelCounts:
    """How many kept lines have each spelling, in order of appearance. A key of `names` is an item, a tab and a name."""

    items: dict[str, int] = field(default_factory=dict)
    names: dict[str, int] = field(default_factory=dict)
    columns: dict[str, dict[str, int]] = field(default_factory=dict)


def item_spellings(lines: MappedLines) -> Column:
    """Each line's item as it is spelled there. A line that has a name but no code goes by its name."""
    item = lines.column(lines.mapping.item)
    codes, labels = item.codes, item.texts().tolist()
    if lines.mapping.name and (nameless := item.blank & lines.audit.kept).any():
        name = lines.column(lines.mapping.name)
        codes = np.where(nameless, name.codes.astype(np.int32) + len(labels), codes)
        labels += name.texts().tolist()
    return Column(codes, labels)


def folded(spellings: Column, kept: Flags, tally: dict[str, int] | None = None) -> Column:
    """Labels are numbered as they first appear on the kept lines; any other line's code means nothing."""
    codes, texts = spellings
    counts = counted(codes, len(texts), kept)
    used = np.argsort(first_lines(codes, kept, len(texts)))[: np.count_nonzero(counts)]
    tally = {} if tally is None else tally
    numbers: dict[str, int] = {}
    found = []
    for code, count in zip(used.tolist(), counts[used].tolist(), strict=True):
        text = texts[code] or NO_VALUE
        tally[text] = tally.get(text, 0) + count
        found.append(numbers.setdefault(fold(text), len(numbers)))
    renumbered = np.zeros(len(texts), np.min_scalar_type(-len(texts)))
    renumbered[used] = found
    return Column(renumbered[codes], commonest(tally) if len(numbers) < len(tally) else list(tally))


def commonest(tally: dict[str, int]) -> list[str]:
    """Each label's commonest spelling; of equals, the first."""
    best: dict[str, str] = {}
    for text, count in tally.items():
        if count > tally[best.setdefault(label := fold(text), text)]:
            best[label] = text
    return list(best.values())


def count_names(lines: MappedLines, items: Column, kept: Flags) -> dict[str, int]:
    cells = lines.column(lines.mapping.name)
    named, texts, labels = kept & ~cells.blank, cells.texts().tolist(), list(map(fold, items.labels))
    # Nearly every line has the name of its item's first, and those are counted without a sort.
    codes, size = cells.codes, len(labels)
    usual = codes.take(first_lines(items.codes, named, size), mode="clip")
    is_usual = usual[items.codes] == codes
    odd = named & ~is_usual
    pairs, counts = np.unique(items.codes[odd].astype(np.int64) * cells.size + codes[odd], return_counts=True)
    used = np.flatnonzero(usual_counts := counted(items.codes, size, named & is_usual))
    pairs, counts = np.append(used * cells.size + usual[used], pairs), np.append(usual_counts[used], counts)
    found = zip(*(each.tolist() for each in (*np.divmod(pairs, cells.size), counts)), strict=True)
    return {f"{labels[item]}\t{texts[name]}": count for item, name, count in found}


def catalog_of(labels: list[str], name_counts: dict[str, int] | None, titles: dict[str, str]) -> Catalog:
    """An item has its commonest name, and of equals the first in the alphabet; or else its title."""
    if name_counts is not None:
        ranked = sorted(sorted(name_counts, reverse=True), key=name_counts.__getitem__)
        best = dict(key.split("\t", 1) for key in ranked)  # the last stands
        names = [best.get(fold(label), label) for label in labels]
    elif titles:
        names = [titles.get(label) or label for label in labels]
    else:
        return Catalog(labels)
    # Two sizes of one product may share a name, and "Mug + Mug" would say nothing.
    uses = Counter(names)
    pairs = zip(names, labels, strict=True)
    return Catalog(labels, [f"{name} ({label})" if uses[name] > 1 else name for name, label in pairs])
