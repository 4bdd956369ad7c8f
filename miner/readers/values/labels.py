"""Items and kept columns: spellings that differ only in case or spacing are one label, shown in the commonest."""

from collections import Counter

import numpy as np

from miner.data.baskets import Int32s
from miner.data.catalog import Catalog, fold
from miner.data.ledger import Column
from miner.readers.baskets.arrays import combined, first_lines
from miner.readers.baskets.lines import Lines
from miner.readers.tables.database import Flags

NO_VALUE = "(none)"


def item_spellings(lines: Lines) -> Column:
    """Each line's item as it is spelled there. A line that has a name but no code goes by its name."""
    item = lines.column(lines.mapping.item)
    codes, labels = item.codes, item.texts().tolist()
    if lines.mapping.name and (nameless := item.blank & lines.audit.kept).any():
        name = lines.column(lines.mapping.name)
        codes = np.where(nameless, name.codes.astype(np.int32) + len(labels), codes)
        labels += name.texts().tolist()
    return Column(codes, labels)


def folded(spellings: Column, kept: Flags) -> Column:
    """Labels are numbered as they first appear on the kept lines; any other line's code means nothing."""
    codes, texts = spellings
    counts = np.bincount(codes[kept], minlength=len(texts))
    used = np.argsort(first_lines(codes, kept, len(texts)))[: np.count_nonzero(counts)]
    numbers: dict[str, int] = {}
    renumbered = np.zeros(len(texts), np.int32)
    renumbered[used] = [numbers.setdefault(fold(texts[code]), len(numbers)) for code in used.tolist()]
    by_count = used[np.argsort(-counts[used], kind="stable")]
    commonest = by_count[np.unique(renumbered[by_count], return_index=True)[1]]
    return Column(renumbered[codes], [texts[code] or NO_VALUE for code in commonest.tolist()])


def catalog_of(lines: Lines, items: Column, kept: Flags, titles: dict[str, str]) -> Catalog:
    if lines.mapping.name:
        names = _commonest_names(lines, items, kept)
    elif titles:
        names = [titles.get(label) or label for label in items.labels]
    else:
        return Catalog(items.labels)
    # Two sizes of one product may share a name, and "Mug + Mug" would say nothing.
    uses = Counter(names)
    pairs = zip(names, items.labels, strict=True)
    return Catalog(items.labels, [f"{name} ({label})" if uses[name] > 1 else name for name, label in pairs])


def _commonest_names(lines: Lines, items: Column, kept: Flags) -> list[str]:
    cells = lines.column(lines.mapping.name)
    named = kept & ~cells.blank
    if not named.any():
        return items.labels
    texts = cells.texts()
    # Ties go to the first name in the alphabet, whatever order the database found them in.
    order = np.argsort(texts)
    ranks: Int32s = np.argsort(order).astype(np.int32)[cells.codes[named]]
    pairs, counts = np.unique(combined(items.codes[named], ranks), return_counts=True)
    item, name = np.divmod(pairs[np.lexsort((-pairs, counts))], int(ranks.max()) + 1)
    names = np.array(items.labels, object)
    names[item] = texts[order[name]]  # the last, and so the commonest, stands
    return names.tolist()
