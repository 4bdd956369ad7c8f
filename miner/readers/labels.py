"""Items and kept columns: spellings that differ only in case or spacing are one label, shown in the commonest."""

from collections import Counter, defaultdict

import numpy as np

from miner.baskets import Int32s
from miner.catalog import Catalog, fold
from miner.ledger import Column
from miner.readers.arrays import NEVER, combined, first_lines
from miner.readers.database import Flags
from miner.readers.lines import Lines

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
    firsts = first_lines(codes, kept, len(texts))
    numbers: dict[str, int] = {}
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    renumbered = np.zeros(len(texts), np.int32)
    for code in np.argsort(firsts)[: np.count_nonzero(firsts != NEVER)].tolist():
        renumbered[code] = number = numbers.setdefault(fold(texts[code]), len(numbers))
        tallies[number][texts[code]] += counts[code]
    return Column(renumbered[codes], [max(tally, key=tally.__getitem__) or NO_VALUE for tally in tallies.values()])


def catalog_of(lines: Lines, items: Column, kept: Flags, titles: dict[str, str]) -> Catalog:
    if lines.mapping.name:
        return Catalog(items.labels, _commonest_names(lines, items, kept))
    return Catalog(items.labels, [titles.get(label) or label for label in items.labels] if titles else None)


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
