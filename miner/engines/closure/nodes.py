"""Making a node: is it abandoned, which items join its head, which may have children, and then its table."""

import numpy as np

from miner.engines.closure.layout import NEVER, NONE, Lane, Rules, Store, Table, Tree
from miner.engines.closure.tables import add_heads, count_entries, project, sweep
from miner.kernels import step
from miner.kernels.basics import Record, Records, seek, sort_by

# A tree that is kept tracks items from these shares of the threshold up, so that small drifts do not reopen a node.
KEEP_SHARE, WATCH_SHARE = 0.85, 0.5
_KEPT, _JUMPED, _WATCHED = 0, 1, 2


@step
def has_room(lane: Lane, frame: Record, above: Record, spots: Records, parent: Table) -> bool:
    """Whether the lane can take a child of `above` with these spots. It notes if not, and the search starts over."""
    usage, lines = lane.usage[0], 1
    for n in range(len(spots)):
        lines += np.int64(spots[n].line) - np.int64(parent.rows[spots[n].row].start) + 1
    if (
        frame.lines + lines > len(lane.stack.values)
        or frame.spots + lines > len(lane.stack.spots)
        or frame.rows + len(spots) > len(lane.stack.rows)
        or usage.nodes == len(lane.tree.nodes)
        or usage.entries + min(above.kept, lines) > len(lane.tree.entries)
        or usage.heads + above.size + 1 + min(above.kept, lines) > len(lane.tree.items)
    ):
        usage.cramped = True
    return not usage.cramped


@step
def begin_node(lane: Lane, above: Record, heads: Tree, entry: Record, rules: Rules) -> Record:
    """A new node at the top of the tree, whose head is the one above and the entry's item."""
    usage, items = lane.usage[0], lane.tree.items
    node = lane.tree.nodes[usage.nodes]
    node.head, node.entries, node.size = usage.heads, usage.entries, above.size + 1
    node.fixed = above.fixed + (not rules.abandons)
    node.kept = node.jumped = node.watched = node.baskets = 0
    node.witness, node.rest_bound, node.rest_baskets = NONE, NEVER, NEVER
    for n in range(above.size):
        items[node.head + n] = heads.items[above.head + n]
    items[node.head + above.size] = items[node.head + above.fixed]
    items[node.head + above.fixed] = entry.item
    return node


@step
def find_witness(store: Store, lane: Lane, node: Record, entry: Record, parent: Table, spots: Records) -> int:
    """An item that is ranked after the entry's, is in all its baskets and is not in the head; or NONE.

    The closure of every itemset of the subtree holds that item, so the subtree of the item finds it.
    """
    if len(spots) != entry.baskets:
        return NONE
    table, wide = store.table, 0
    shortest = table.rows[parent.rows[spots[0].row].origin]
    for n in range(min(len(spots), 64)):
        row = table.rows[parent.rows[spots[n].row].origin]
        wide |= row.mask
        if row.end - row.start < shortest.end - shortest.start:
            shortest = row

    head, in_head, witness = lane.tree.items[node.head : node.head + node.size], lane.scratch.places, NONE
    required = store.root.nodes[0].size
    for item in head[required:]:
        in_head[store.rank_of[item]] = 1
    after = seek(table.numbers, shortest.start + required, np.int64(shortest.end), np.int64(store.rank_of[entry.item]))
    for line in range(np.uint64(after), np.uint64(shortest.end)):
        rank = table.numbers[line]
        if (store.holders[rank] & wide == wide) & (in_head[rank] == 0) and held_by_all(
            store, parent, spots, np.int64(rank)
        ):
            witness = np.int64(rank)
            break
    for item in head[required:]:
        in_head[store.rank_of[item]] = 0
    return witness


@step
def held_by_all(store: Store, parent: Table, spots: Records, rank: int) -> bool:
    """Whether the item is known to be in all the spots' baskets, which it is not in a merged row."""
    for n in range(len(spots)):
        source = parent.rows[spots[n].row]
        row = store.table.rows[source.origin]
        start = row.start + store.root.nodes[0].size
        if source.baskets > 1 or seek(store.table.numbers, start, np.int64(row.end), rank) < 0:
            return False
    return True


@step
def choose_entries(
    lane: Lane, node: Record, entry: Record, above: Record, siblings: Records, parent: Table, spots: Records,
    rules: Rules, threshold: int,
) -> None:  # fmt: skip
    """Sort the items that occur with the entry into kept, jumped, watched and the rest."""
    scratch = lane.scratch
    keep_bound = watch_bound = threshold
    keep_baskets = watch_baskets = rules.min_baskets
    if rules.keeps:
        keep_bound, watch_bound = int(threshold * KEEP_SHARE), int(threshold * WATCH_SHARE)
        keep_baskets, watch_baskets = int(keep_baskets * KEEP_SHARE), int(keep_baskets * WATCH_SHARE)
    node.rest_bound = chosen = 0
    touched = scratch.touched[: count_entries(parent, spots, above.size, scratch)]
    for number in touched:
        count = scratch.counts[number]
        if count.reach < watch_bound:
            node.rest_bound = max(node.rest_bound, count.reach)
        elif count.baskets < watch_baskets:
            node.rest_baskets = max(node.rest_baskets, count.baskets)
        else:
            kind = _KEPT if count.reach >= keep_bound and count.baskets >= keep_baskets else _WATCHED
            scratch.keys[number] = _JUMPED if count.baskets == entry.baskets else kind
            scratch.order[chosen] = number
            chosen += 1

    order = scratch.order[:chosen]
    sort_by(order, scratch.keys)
    for n in range(chosen):
        new, kind = lane.tree.entries[node.entries + n], scratch.keys[order[n]]
        new.source, new.item, new.child = order[n], siblings[order[n]].item, NONE
        new.bound, new.baskets = scratch.counts[order[n]].reach, scratch.counts[order[n]].baskets
        node.kept += kind == _KEPT
        node.watched += kind == _WATCHED
        if kind == _JUMPED:
            lane.tree.items[node.head + node.size] = new.item
            node.size, node.jumped = node.size + 1, node.jumped + 1
    for number in touched:
        scratch.counts[number].reach = scratch.counts[number].baskets = 0


@step
def add_rows(
    lane: Lane, frame: Record, node: Record, above: Record, parent: Table, spots: Records, rules: Rules, sign: int
) -> int:
    """Put the spots' rows on the stack and count them into the node and its kept entries. Returns the first row."""
    entries, first = lane.tree.entries[node.entries :], frame.rows
    project(parent, spots, above, node, entries, rules.merges, lane.stack, frame, lane.scratch)
    add_heads(lane.stack, first, frame.rows, node, lane.tree, sign)
    for n in range(node.kept):
        entries[n].rows = entries[n].limit = 0
    if node.kept and node.fixed < rules.max_items:
        sweep(lane.stack, first, frame.rows, node, entries, rules, sign, lane.scratch.keys)
    return first


@step
def want_spots(frame: Record, entry: Record) -> None:
    entry.first = entry.stop = frame.spots
    frame.spots += entry.rows
    entry.limit = frame.spots
