"""An engine's tree or lattice laid out as boxes and lines, ready to be drawn."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import east_asian_width

from miner.data.amounts import Amount, amount
from miner.data.catalog import Catalog
from miner.output import layers
from miner.output.words import money

if TYPE_CHECKING:
    from miner.engines.protocol import Structure, StructureNode

# Up to here a picture runs from the top down with every value in its box, as in the papers.
SMALL_NODES, SMALL_WIDTH = 40, 1250

_LETTER_WIDTH, _LINE_HEIGHT, _PADDING, _MARGIN, _BESIDE = 7.3, 16, 7, 4, 10
_TITLE_LETTERS, _BOX_BATCHES, _HOVER_BATCHES, _HOVER_ITEMS = 26, 4, 12, 30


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
    reach: float = 0  # how far to the right its waypoints go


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
        return max([box.x + box.width for box in self.boxes] + [edge.reach for edge in self.edges]) + _MARGIN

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
    boxes = [Box("root", [], [])]
    for node in structure.nodes:
        names = _names(node, catalog)
        boxes.append(Box(_title(names), names, _fields(node, scale)))
    parents = [(), *(tuple(parent + 1 for parent in node.parents) or (0,) for node in structure.nodes)]
    is_tree = structure.kind == "tree"

    if len(structure.nodes) == structure.size <= SMALL_NODES:
        _fill(boxes, lambda box: map(_by_batch, box.fields))
        small = Picture(structure.kind, structure.size, False, boxes, _downwards(boxes, parents, is_tree))
        if small.width <= SMALL_WIDTH:
            return small
    _fill(boxes, lambda box: (f"{field.name} {money(field.total)}" for field in box.fields[:1]))
    return Picture(structure.kind, structure.size, True, boxes, _sideways(boxes, parents, is_tree))


def _downwards(boxes: list[Box], parents: layers.Parents, is_tree: bool) -> list[Edge]:
    """Place the boxes in rows. A line that skips a row passes through a gap in it, never behind a box."""
    routed = layers.with_waypoints(parents)
    slots = layers.tree_slots(parents) if is_tree else layers.lattice_slots(routed.parents, routed.levels)
    root, width, height, between = boxes[0], boxes[-1].width, boxes[-1].height, 26 if is_tree else 56
    middles = [round(_MARGIN + slot * (width + _BESIDE) + width / 2) for slot in slots]
    tops = [_MARGIN + max(level * (height + between) - height + root.height, 0) for level in routed.levels]
    for box, middle, top in zip(boxes, middles, tops, strict=False):
        box.x, box.y = middle - box.width / 2, top

    def edge(parent: int, child: int, waypoints: list[int]) -> Edge:
        passes = "".join(f"L{middles[point]} {tops[point]}v{height}" for point in waypoints)
        path = f"M{middles[parent]} {tops[parent] + boxes[parent].height}{passes}L{middles[child]} {tops[child]}"
        return Edge(parent, child, path, max((middles[point] for point in waypoints), default=0))

    return [edge(*ends, waypoints) for ends, waypoints in routed.routes.items()]


def _sideways(boxes: list[Box], parents: layers.Parents, is_tree: bool) -> list[Edge]:
    """Place the boxes in columns, so that a broad structure scrolls down the page."""
    levels = layers.levels(parents)
    slots = layers.tree_slots(parents) if is_tree else layers.lattice_slots(parents, levels)
    root, width, height, between = boxes[0], boxes[-1].width, boxes[-1].height, 40 if is_tree else 110
    for box, level, slot in zip(boxes, levels, slots, strict=True):
        box.x = _MARGIN + max(level * (width + between) - width + root.width, 0)
        box.y = round(_MARGIN + slot * (height + _BESIDE) + (height - box.height) / 2)

    def path(parent: Box, child: Box) -> str:
        x, y, end_y = parent.x + parent.width, parent.y + parent.height / 2, child.y + child.height / 2
        bend = (x + child.x) / 2
        return f"M{x} {y}C{bend} {y} {bend} {end_y} {child.x} {end_y}"

    return [Edge(up, down, path(boxes[up], boxes[down])) for down, above in enumerate(parents) for up in above]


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
        return f"{field.name} ({', '.join(money(value).replace(',', '') for value in field.batches)})"
    return f"{field.name} {money(field.total)}"
