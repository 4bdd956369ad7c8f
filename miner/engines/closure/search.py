"""The search: a depth-first walk that offers each node's itemsets, and opens the nodes that it lacks."""

from miner.data.baskets import Int32s
from miner.engines.closure.answer import Answer, offer_node
from miner.engines.closure.layout import NONE, Lane, Rules, Store
from miner.engines.closure.nodes import (
    KEEP_SHARE,
    add_rows,
    begin_node,
    choose_entries,
    has_room,
    want_spots,
)
from miner.engines.closure.tables import sweep
from miner.engines.closure.walk import entry_at, node_at, stack_on
from miner.engines.closure.witness import find_witness
from miner.kernels.basics import Record, signed
from miner.kernels.heap import threshold
from miner.kernels.intrinsics import exchange
from miner.kernels.jit import inlined, pinned_step
from miner.kernels.spec import STOP


@pinned_step
def search(store: Store, lane: Lane, rules: Rules, answer: Answer, claims: Int32s) -> bool:
    """Walk the branches of the root that this lane owns or is first to claim, cheapest first. False if cramped."""
    lane.usage[0].opened = lane.usage[0].visited = 0
    if not lane.number:
        offer_node(answer, rules, store, store.root, store.root.nodes[0], signed(NONE), lane.scratch.order)
    for rank in range(store.root.nodes[0].kept):
        entry, least = store.root.entries[rank], threshold(answer.pool)
        wanted = _promises(entry, rules, least)
        if (store.owners[rank] != lane.number if entry.child != NONE else not wanted) or exchange(claims, rank, 1):
            continue
        if wanted:
            store.owners[rank] = lane.number
            _walk(store, lane, rules, answer, rank)
        elif entry.bound < KEEP_SHARE * least:
            entry.child = NONE
        if lane.usage[0].cramped or answer.pool.signal[STOP]:
            break
    return not lane.usage[0].cramped


@inlined
def _promises(entry: Record, rules: Rules, least: int) -> bool:
    return entry.bound >= least and entry.baskets >= rules.min_baskets


@inlined
def _walk(store: Store, lane: Lane, rules: Rules, answer: Answer, rank: int) -> None:
    frames, usage, depth = lane.frames, lane.usage[0], signed(1)
    frames[1].entry, frames[1].next = rank, NONE
    while depth and not answer.pool.signal[STOP]:
        frame, entry = frames[depth], entry_at(store, lane, depth)
        if frame.next == NONE:
            frame.next = frame.built = 0
            stale = entry.child == NONE or _is_stale(lane, lane.tree.nodes[entry.child], rules, threshold(answer.pool))
            if stale and not _open(store, lane, rules, depth, threshold(answer.pool)):
                return
            usage.visited += 1
            if lane.tree.nodes[entry.child].witness == NONE:
                offer_node(answer, rules, store, lane.tree, lane.tree.nodes[entry.child], rank, lane.scratch.order)

        node, least = lane.tree.nodes[entry.child], threshold(answer.pool)
        while frame.next < node.kept and not _promises(lane.tree.entries[node.entries + frame.next], rules, least):
            passed = lane.tree.entries[node.entries + frame.next]
            if passed.bound < KEEP_SHARE * least:
                passed.child = NONE
            frame.next += 1
        if frame.next < node.kept:
            depth += 1
            frames[depth].entry, frames[depth].next = node.entries + frame.next, NONE
            frame.next += 1
        else:
            if not rules.keeps:
                usage.nodes, usage.entries, usage.heads, entry.child = entry.child, node.entries, node.head, NONE
            depth -= 1


@inlined
def _is_stale(lane: Lane, node: Record, rules: Rules, least: int) -> bool:
    """Whether an item that is left out of the node's rows might now belong to the answer."""
    stale = node.rest_bound >= least or node.rest_baskets >= rules.min_baskets
    for n in range(node.watched):
        stale |= _promises(lane.tree.entries[node.entries + node.kept + node.jumped + n], rules, least)
    return stale


@inlined
def _open(store: Store, lane: Lane, rules: Rules, target: int, least: int) -> bool:
    """Make the node at depth `target` afresh, after the tables of any kept nodes on the way to it."""
    frames, usage, first = lane.frames, lane.usage[0], target
    while first > 1 and not frames[first - 1].built:
        first -= 1
    for depth in range(first, target + 1):
        frame, entry, above = frames[depth], entry_at(store, lane, depth), node_at(store, lane, depth - 1)
        parent, heads = (store.table, store.root) if depth == 1 else (lane.stack, lane.tree)
        spots = parent.spots[entry.first : entry.stop]
        stack_on(frame, frames[depth - 1])
        if depth == target:
            if not has_room(lane, above):
                usage.cramped = True
                return False
            node = begin_node(lane, above, heads, entry)
            if rules.abandons:
                node.witness = find_witness(store, lane, node, entry.item, parent, spots, rules)
            if node.witness == NONE and node.fixed < rules.max_items:
                choose_entries(lane, node, entry, above, heads.entries[above.entries :], parent, spots, rules, least)
            if rules.closed:
                node.fixed = node.size
            entry.child = usage.nodes
            usage.nodes, usage.opened = usage.nodes + 1, usage.opened + 1
            if node.witness != NONE:
                return True
            usage.heads += node.size
            usage.entries += node.kept + node.jumped + node.watched

        node = lane.tree.nodes[entry.child]
        entries = lane.tree.entries[node.entries : node.entries + node.kept]
        node.baskets = node.losing = 0
        lane.tree.parts[node.head : node.head + node.size] = 0
        for n in range(node.kept):
            entries[n].bound = entries[n].baskets = 0
        first_row, wanted = add_rows(lane, frame, node, above, parent, spots, rules, signed(1)), False
        if usage.cramped:
            return False
        for n in range(max(frame.next - 1, 0), node.kept):
            if _promises(entries[n], rules, least):
                want_spots(frame, entries[n])
                wanted = True
        if wanted:
            sweep(lane.stack, first_row, frame.rows, node, entries, rules, signed(0), lane.scratch.keys)
        frame.built = True
    return True
