"""An engine's tree or lattice laid out as boxes and lines, ready to be drawn."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import east_asian_width

from miner.amounts import Amount, amount
from miner.catalog import Catalog
from miner.output.words import money

if TYPE_CHECKING:
    from miner.engines.protocol import Structure, StructureNode

# Up to here a picture runs from the top down with every value in its box, as in the papers.
SMALL_NODES, SMALL_WIDTH = 40, 1250

_LETTER_WIDTH, _LINE_HEIGHT, _PADDING, _MARGIN, _BESIDE = 7.3, 16, 7, 4, 10
_TITLE_LETTERS, _BOX_BATCHES, _HOVER_BATCHES, _HOVER_ITEMS = 26, 4, 12, 30
_SWEEPS = 4


class Field(NamedTuple):
    """One of a node's values: in the whole window, and in each of its latest batches."""

    name: str
    total: Amount
    batches: list[Amount]
    cut: bool  # whether earlier batches are left off


@dataclass
class Box:
    """A node. `x` and `y` are its top left corner, and `lines` stand under its title."""

    title: str
    names: list[str]
    fields: list[Field]
    lines: tuple[str, ...] = ()
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0


class Edge(NamedTuple):
    parent: int
    child: int
    path: str  # in SVG


@dataclass(frozen=True)
class Picture:
    """The first box is the root, on the left if `sideways`. `size` counts the structure's nodes, drawn or not."""

    kind: str
    size: int
    sideways: bool
    boxes: list[Box]
    edges: list[Edge]

    @property
    def drawn(self) -> int:
        return len(self.boxes) - 1

    @property
    def width(self) -> float:
        return max(box.x + box.width for box in self.boxes) + _MARGIN

    @property
    def height(self) -> float:
        return max(box.y + box.height for box in self.boxes) + _MARGIN

    @property
    def header(self) -> list[tuple[str, Amount]]:
        """A whole tree's header table: each item, and the sum of its nodes' first value."""
        totals: dict[str, Amount] = defaultdict(int)
        if self.kind == "tree" and self.drawn == self.size:
            for box in self.boxes[1:]:
                totals[box.names[0]] += box.fields[0].total
        return sorted(totals.items())


def picture(structure: "Structure", catalog: Catalog, scale: int) -> Picture:
    is_tree = structure.kind == "tree"
    parents = [(), *(tuple(parent + 1 for parent in node.parents) or (0,) for node in structure.nodes)]
    levels = _levels(parents)
    slots = _tree_slots(parents) if is_tree else _lattice_slots(parents, levels)
    boxes = [Box("root", [], [])]
    for node in structure.nodes:
        names = _names(node, catalog)
        boxes.append(Box(_title(names), names, _fields(node, scale)))

    _fill(boxes, lambda box: map(_by_batch, box.fields))
    sideways = len(boxes) - 1 > SMALL_NODES or (max(slots) + 1) * (boxes[-1].width + _BESIDE) > SMALL_WIDTH
    if sideways:
        _fill(boxes, lambda box: (money(field.total) for field in box.fields[:1]))
    width, height = boxes[-1].width, boxes[-1].height
    # A lattice's lines cross, so they need more room.
    between = 26 if is_tree else 110 if sideways else 56
    for box, level, slot in zip(boxes, levels, slots, strict=True):
        if sideways:
            x, y = level * (width + between) - (width - boxes[0].width), slot * (height + _BESIDE)
        else:
            x, y = slot * (width + _BESIDE), level * (height + between) - (height - boxes[0].height)
        if level == 0:
            x, y = (0, y + (height - box.height) / 2) if sideways else (x + (width - box.width) / 2, 0)
        box.x, box.y = round(x + _MARGIN), round(y + _MARGIN)

    edges = [
        Edge(parent, child, _path(boxes[parent], boxes[child], sideways))
        for child, above in enumerate(parents)
        for parent in above
    ]
    return Picture(structure.kind, structure.size, sideways, boxes, edges)


def _fill(boxes: list[Box], lines: Callable[[Box], Iterable[str]]) -> None:
    """Give the boxes their lines, and all but the root one size."""
    for box in boxes:
        box.lines = tuple(lines(box))
    for alike in (boxes[:1], boxes[1:]):
        letters = max((_letters(text) for box in alike for text in (box.title, *box.lines)), default=0)
        for box in alike:
            box.width = round(letters * _LETTER_WIDTH + 2 * _PADDING)
            box.height = (1 + len(box.lines)) * _LINE_HEIGHT + _PADDING


def _letters(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _path(parent: Box, child: Box, sideways: bool) -> str:
    if not sideways:
        return f"M{parent.x + parent.width / 2} {parent.y + parent.height}L{child.x + child.width / 2} {child.y}"
    x, y, end_y = parent.x + parent.width, parent.y + parent.height / 2, child.y + child.height / 2
    bend = (x + child.x) / 2
    return f"M{x} {y}C{bend} {y} {bend} {end_y} {child.x} {end_y}"


def _levels(parents: list[tuple[int, ...]]) -> list[int]:
    levels: list[int] = []
    for above in parents:
        levels.append(max((levels[parent] + 1 for parent in above), default=0))
    return levels


def _tree_slots(parents: list[tuple[int, ...]]) -> list[float]:
    """Each leaf has a slot of its own, and a parent stands midway over its children."""
    leaves = [0] * len(parents)
    for node in reversed(range(len(parents))):
        leaves[node] = leaves[node] or 1
        for parent in parents[node]:
            leaves[parent] += leaves[node]
    slots, free = [(leaves[0] - 1) / 2], [0]
    for node, (parent,) in enumerate(parents[1:], 1):
        free.append(free[parent])
        slots.append(free[parent] + (leaves[node] - 1) / 2)
        free[parent] += leaves[node]
    return slots


def _lattice_slots(parents: list[tuple[int, ...]], levels: list[int]) -> list[float]:
    """Each level is sorted by the mean place of its nodes' neighbours, which untangles most lines."""
    rows, neighbours = defaultdict(list), defaultdict(list)
    for node, above in enumerate(parents):
        rows[levels[node]].append(node)
        for parent in above:
            neighbours[node].append(parent)
            neighbours[parent].append(node)
    breadth = max(map(len, rows.values()))
    slots = [0.0] * len(parents)
    for sweep in range(_SWEEPS + 1):
        for row in rows.values():
            if sweep and len(row) > 1:
                row.sort(key=lambda node: fmean(slots[other] for other in neighbours[node]))
            for place, node in enumerate(row):
                slots[node] = (place + 0.5) * breadth / len(row) - 0.5
    return slots


def _names(node: "StructureNode", catalog: Catalog) -> list[str]:
    names = sorted(map(catalog.name, node.items))
    return names if len(names) <= _HOVER_ITEMS else [*names[:_HOVER_ITEMS], f"and {len(names) - _HOVER_ITEMS:,} more"]


def _title(names: list[str]) -> str:
    # The papers' items are single letters, and they write an itemset as one word.
    text = ("" if all(len(name) == 1 and name.isalpha() for name in names) else ", ").join(names)
    return text if len(text) <= _TITLE_LETTERS else text[: _TITLE_LETTERS - 1] + "…"


def _fields(node: "StructureNode", scale: int) -> list[Field]:
    def field(name: str, units: list[int], scale: int) -> Field:
        latest = [amount(each, scale) for each in units[-_HOVER_BATCHES:]]
        return Field(name, amount(sum(units), scale), latest, len(units) > _HOVER_BATCHES)

    amounts = [field(name, units, scale) for name, units in node.amounts.items()]
    return amounts + [field(name, counts, 0) for name, counts in node.counts.items()]


def _by_batch(field: Field) -> str:
    if 1 < len(field.batches) <= _BOX_BATCHES:
        return f"{field.name} ({', '.join(map(str, field.batches))})"
    return f"{field.name} {money(field.total)}"
