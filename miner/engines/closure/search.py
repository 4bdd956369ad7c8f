"""The search: a depth-first walk that offers each node's itemsets, and opens the nodes that it lacks."""

from miner.data.baskets import Int32s
from miner.engines.closure.conflicts import falls_short
from miner.engines.closure.layout import NONE, Rules, Store, ThreadState
from miner.engines.closure.nodes import (
    KEEP_SHARE,
    add_rows,
    begin_node,
    choose_entries,
    has_room,
    want_occurrences,
)
from miner.engines.closure.shared import SharedState, offer_node
from miner.engines.closure.tables import MASK_BITS, sweep
from miner.engines.closure.walk import entry_at, node_at, stack_on
from miner.engines.closure.witness import find_witness
from miner.kernels.basics import Record, signed
from miner.kernels.heap import threshold
from miner.kernels.intrinsics import exchange
from miner.kernels.jit import inlined, pinned_step
from miner.kernels.spec import STOP


@pinned_step
def search(store: Store, thread: ThreadState, rules: Rules, shared: SharedState, claims: Int32s) -> bool:
    """Walk the branches of the root that this thread owns or claims first, cheapest first. False on overflow."""
    thread.usage[0].opened = thread.usage[0].visited = thread.usage[0].depths = 0
    if not thread.number:
        offer_node(shared, rules, store, store.root, store.root.nodes[0], signed(NONE), thread.scratch.order)
    for rank in range(store.root.nodes[0].kept):
        entry, least = store.root.entries[rank], threshold(shared.heap)
        wanted = _is_promising(entry, rules, least)
        if (store.owners[rank] != thread.number if entry.child != NONE else not wanted) or exchange(claims, rank, 1):
            continue
        if wanted:
            store.owners[rank] = thread.number
            _walk(store, thread, rules, shared, rank)
        elif entry.bound < KEEP_SHARE * least:
            entry.child = NONE
        if thread.usage[0].overflow or shared.heap.signal[STOP]:
            break
    return not thread.usage[0].overflow


@inlined
def _is_promising(entry: Record, rules: Rules, least: int) -> bool:
    return entry.bound >= least and entry.baskets >= rules.min_baskets


@inlined
def _walk(store: Store, thread: ThreadState, rules: Rules, shared: SharedState, rank: int) -> None:
    frames, usage, depth = thread.frames, thread.usage[0], signed(1)
    frames[1].entry, frames[1].next = rank, NONE
    while depth and not shared.heap.signal[STOP]:
        frame, entry = frames[depth], entry_at(store, thread, depth)
        if frame.next == NONE:
            if not (rules.keeps or rules.limited) and _is_hopeless(store, thread, depth, threshold(shared.heap)):
                depth -= 1
                continue
            frame.next = frame.built = 0
            stale = entry.child == NONE or _is_stale(
                thread, thread.tree.nodes[entry.child], rules, threshold(shared.heap)
            )
            if stale and not _open(store, thread, rules, depth, threshold(shared.heap)):
                return
            usage.visited, usage.depths = usage.visited + 1, usage.depths + depth
            if thread.tree.nodes[entry.child].witness == NONE:
                offer_node(
                    shared, rules, store, thread.tree, thread.tree.nodes[entry.child], rank, thread.scratch.order
                )

        node, least = thread.tree.nodes[entry.child], threshold(shared.heap)
        while frame.next < node.kept and not _is_promising(
            thread.tree.entries[node.entries + frame.next], rules, least
        ):
            passed = thread.tree.entries[node.entries + frame.next]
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
def _is_hopeless(store: Store, thread: ThreadState, depth: int, least: int) -> bool:
    """Whether its conflicts rule out the node at this depth, whose parent has its table."""
    entry, above = entry_at(store, thread, depth), node_at(store, thread, depth - 1)
    earlier = thread.frames[depth].entry - above.entries
    # They take at most half of a bound, and are read from the rows' masks.
    if entry.bound >= 2 * least or not 0 < earlier <= MASK_BITS:
        return False
    parent = store.table if depth == 1 else thread.stack
    occurrences = parent.occurrences[entry.first : entry.stop]
    return falls_short(parent, occurrences, above.size, depth == 1, least, thread.scratch.keys[:earlier])


@inlined
def _is_stale(thread: ThreadState, node: Record, rules: Rules, least: int) -> bool:
    """Whether an item that is left out of the node's rows might now belong to the answer."""
    stale = node.rest_bound >= least or node.rest_baskets >= rules.min_baskets
    for n in range(node.watched):
        stale |= _is_promising(thread.tree.entries[node.entries + node.kept + node.perfect + n], rules, least)
    return stale


@inlined
def _open(store: Store, thread: ThreadState, rules: Rules, target: int, least: int) -> bool:
    """Make the node at depth `target` afresh, after the tables of any kept nodes on the way to it."""
    frames, usage, first = thread.frames, thread.usage[0], target
    while first > 1 and not frames[first - 1].built:
        first -= 1
    for depth in range(first, target + 1):
        frame, entry, above = frames[depth], entry_at(store, thread, depth), node_at(store, thread, depth - 1)
        parent, heads = (store.table, store.root) if depth == 1 else (thread.stack, thread.tree)
        occurrences = parent.occurrences[entry.first : entry.stop]
        stack_on(frame, frames[depth - 1])
        if depth == target:
            if not has_room(thread, above):
                usage.overflow = True
                return False
            node = begin_node(thread, above, heads, entry)
            if rules.abandons:
                node.witness = find_witness(store, thread, node, entry.item, parent, occurrences, rules)
            if node.witness == NONE and node.fixed < rules.max_items:
                choose_entries(
                    thread, node, entry, above, heads.entries[above.entries :], parent, occurrences, rules, least
                )
            if rules.closed:
                node.fixed = node.size
            entry.child = usage.nodes
            usage.nodes, usage.opened = usage.nodes + 1, usage.opened + 1
            if node.witness != NONE:
                return True
            usage.heads += node.size
            usage.entries += node.kept + node.perfect + node.watched

        node = thread.tree.nodes[entry.child]
        entries = thread.tree.entries[node.entries : node.entries + node.kept]
        node.baskets = node.losing = 0
        thread.tree.parts[node.head : node.head + node.size] = 0
        for n in range(node.kept):
            entries[n].bound = entries[n].baskets = 0
        first_row, wanted = add_rows(thread, frame, node, above, parent, occurrences, rules, signed(1)), False
        if usage.overflow:
            return False
        for n in range(max(frame.next - 1, 0), node.kept):
            if _is_promising(entries[n], rules, least):
                want_occurrences(frame, entries[n])
                wanted = True
        if wanted:
            sweep(thread.stack, first_row, frame.rows, node, entries, rules, signed(0), thread.scratch.keys)
        frame.built = True
    return True
