"""A slide: push only the rows that enter or leave through the kept tree, so that its sums stay exact."""

from miner.engines.closure.layout import NONE, Lane, Rules, Store, Table
from miner.engines.closure.nodes import add_rows, want_spots
from miner.engines.closure.tables import count_entries, sweep
from miner.engines.closure.walk import entry_at, node_at, stack_on
from miner.engines.closure.witness import confirms
from miner.kernels.basics import Record, Records, signed
from miner.kernels.jit import inlined, pinned_step


@pinned_step
def push(store: Store, lane: Lane, rules: Rules, edge: int, sign: int) -> bool:
    """Add the store's rows from `edge` on to the lane's tree, or with a negative sign, subtract those before it."""
    spots = store.table.spots
    for rank in range(store.root.nodes[0].kept):
        entry = store.root.entries[rank]
        if entry.child == NONE or store.owners[rank] != lane.number:
            continue
        first = stop = signed(entry.stop if sign > 0 else entry.first)
        while sign > 0 and first > entry.first and spots[first - 1].row >= edge:
            first -= 1
        while sign < 0 and stop < entry.stop and spots[stop].row < edge:
            stop += 1
        if first < stop:
            _walk(store, lane, rules, rank, spots[first:stop], sign)
    return not lane.usage[0].cramped


@inlined
def _walk(store: Store, lane: Lane, rules: Rules, rank: int, root_spots: Records, sign: int) -> None:
    frames, depth = lane.frames, signed(1)
    frames[1].entry, frames[1].next = rank, NONE
    while depth:
        frame, entry = frames[depth], entry_at(store, lane, depth)
        node = lane.tree.nodes[entry.child]
        if frame.next == NONE:
            above, parent = node_at(store, lane, depth - 1), store.table if depth == 1 else lane.stack
            spots = root_spots if depth == 1 else parent.spots[entry.first : entry.stop]
            stack_on(frame, frames[depth - 1])
            frame.next = node.kept
            if node.witness != NONE:
                if sign > 0 and not confirms(store, parent, spots, node.witness, rules):
                    entry.child = NONE
            elif not _recount(lane, node, above, parent, spots, sign):
                entry.child = NONE
            elif _pass_down(lane, frame, node, add_rows(lane, frame, node, above, parent, spots, rules, sign), rules):
                frame.next = 0

        while frame.next < node.kept and not lane.tree.entries[node.entries + frame.next].limit:
            frame.next += 1
        if frame.next < node.kept:
            depth += 1
            frames[depth].entry, frames[depth].next = node.entries + frame.next, NONE
            frame.next += 1
        else:
            depth -= 1


@inlined
def _recount(lane: Lane, node: Record, above: Record, parent: Table, spots: Records, sign: int) -> bool:
    """Update what the node knows of the items outside its rows. False if a new basket lacks a jumped item.

    The rest are not told apart, so they rise by the most that any of them gains, and never fall.
    """
    if node.rest_bound < 0 or (sign < 0 and not node.watched):
        return True
    counts, baskets, intact = lane.scratch.counts, 0, True
    touched = lane.scratch.touched[: count_entries(parent, spots, above.size, lane.scratch)]
    for n in range(len(spots) if node.jumped else 0):
        baskets += parent.rows[spots[n].row].baskets
    for n in range(node.kept + node.jumped + node.watched):
        entry = lane.tree.entries[node.entries + n]
        count = counts[entry.source]
        if n >= node.kept + node.jumped:
            entry.bound += sign * count.reach
            entry.baskets += sign * count.baskets
        elif n >= node.kept:
            intact &= count.baskets == baskets
        count.reach = count.baskets = 0
    most_reach = most_baskets = 0
    for number in touched:
        count = counts[number]
        most_reach, most_baskets = max(most_reach, count.reach), max(most_baskets, count.baskets)
        count.reach = count.baskets = 0
    if sign > 0:
        node.rest_bound = min(node.rest_bound + most_reach, 2**62 - 1)
        node.rest_baskets += most_baskets
    return intact


@inlined
def _pass_down(lane: Lane, frame: Record, node: Record, first_row: int, rules: Rules) -> bool:
    """List the spots of the entries that have children. Returns whether there are any."""
    entries, wanted = lane.tree.entries[node.entries : node.entries + node.kept], False
    for n in range(node.kept):
        if entries[n].child != NONE and entries[n].rows:
            want_spots(frame, entries[n])
            wanted = True
    if wanted:
        sweep(lane.stack, first_row, frame.rows, node, entries, rules, signed(0), lane.scratch.keys)
    return wanted
