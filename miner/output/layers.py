"""Where a graph's nodes go: a level by distance from the root, which is node 0, and a slot along that level."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

Parents = list[tuple[int, ...]]  # for each node, earlier nodes

_SWEEPS = 4


class Routed(NamedTuple):
    """Waypoints are numbered after the real nodes. `routes` gives those between each parent and child."""

    parents: Parents
    levels: list[int]
    routes: dict[tuple[int, int], list[int]]


def levels(parents: Parents) -> list[int]:
    found: list[int] = []
    for above in parents:
        found.append(max((found[parent] + 1 for parent in above), default=0))
    return found


def with_waypoints(parents: Parents) -> Routed:
    """The graph with an extra node wherever a link crosses a level."""
    routed = Routed(list(parents), levels(parents), {})
    for child, above in enumerate(parents):
        ends = []
        for parent in above:
            route = [parent]
            for level in range(routed.levels[parent] + 1, routed.levels[child]):
                routed.parents.append((route[-1],))
                routed.levels.append(level)
                route.append(len(routed.parents) - 1)
            routed.routes[parent, child] = route[1:]
            ends.append(route[-1])
        routed.parents[child] = tuple(ends)
    return routed


def tree_slots(parents: Parents) -> list[float]:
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


def lattice_slots(parents: Parents, levels: list[int]) -> list[float]:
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
