"""A slide: push only the rows that enter or leave through the kept tree, so that its sums stay exact."""

from miner.engines.closure.layout import NONE, Projection, Rules, Store, ThreadState
from miner.engines.closure.nodes import add_rows, want_occurrences
from miner.engines.closure.tables import count_entries, sweep
from miner.engines.closure.walk import entry_at, node_at, stack_on
from miner.engines.closure.witness import confirms
from miner.kernels.basics import Record, Records, signed
from miner.kernels.jit import inlined, pinned_step


@pinned_step
def push(store: Store, thread: ThreadState, rules: Rules, edge: int, sign: int) -> bool:
    """Add the store's rows from `edge` on to the thread's tree, or with a negative sign subtract those before it."""
    occurrences = store.table.occurrences
    for rank in range(store.root.nodes[0].kept):
        entry = store.root.entries[rank]
        if entry.child == NONE or store.owners[rank] != thread.number:
            continue
        first = stop = signed(entry.stop if sign > 0 else entry.first)
        while sign > 0 and first > entry.first and occurrences[first - 1].row >= edge:
            first -= 1
        while sign < 0 and stop < entry.stop and occurrences[stop].row < edge:
            stop += 1
        if first < stop:
            _walk(store, thread, rules, rank, occurrences[first:stop], sign)
    return not thread.usage[0].overflow


@inlined
def _walk(store: Store, thread: ThreadState, rules: Rules, rank: int, root_occurrences: Records, sign: int) -> None:
    frames, depth = thread.frames, signed(1)
    frames[1].entry, frames[1].next = rank, NONE
    while depth:
        frame, entry = frames[depth], entry_at(store, thread, depth)
        node = thread.tree.nodes[entry.child]
        if frame.next == NONE:
            above, parent = node_at(store, thread, depth - 1), store.table if depth == 1 else thread.stack
            occurrences = root_occurrences if depth == 1 else parent.occurrences[entry.first : entry.stop]
            stack_on(frame, frames[depth - 1])
            frame.next = node.kept
            if node.witness != NONE:
                if sign > 0 and not confirms(store, parent, occurrences, node.witness, rules):
                    entry.child = NONE
            elif not _recount(thread, node, above, parent, occurrences, sign):
                entry.child = NONE
            elif _pass_down(
                thread, frame, node, add_rows(thread, frame, node, above, parent, occurrences, rules, sign), rules
            ):
                frame.next = 0

        while frame.next < node.kept and not thread.tree.entries[node.entries + frame.next].limit:
            frame.next += 1
        if frame.next < node.kept:
            depth += 1
            frames[depth].entry, frames[depth].next = node.entries + frame.next, NONE
            frame.next += 1
        else:
            depth -= 1


@inlined
def _recount(
    thread: ThreadState, node: Record, above: Record, parent: Projection, occurrences: Records, sign: int
) -> bool:
    """Update what the node knows of the items outside its rows. False if a new basket lacks a perfect extension.

    The rest are not told apart, so they rise by the most that any of them gains, and never fall.
    """
    if node.rest_bound < 0 or (sign < 0 and not node.watched):
        return True
    counts, baskets, intact = thread.scratch.counts, 0, True
    touched = thread.scratch.touched[: count_entries(parent, occurrences, above.size, thread.scratch)]
    for n in range(len(occurrences) if node.perfect else 0):
        baskets += parent.rows[occurrences[n].row].baskets
    for n in range(node.kept + node.perfect + node.watched):
        entry = thread.tree.entries[node.entries + n]
        count = counts[entry.source]
        if n >= node.kept + node.perfect:
            entry.bound += sign * count.bound
            entry.baskets += sign * count.baskets
        elif n >= node.kept:
            intact &= count.baskets == baskets
        count.bound = count.baskets = 0
    most_bound = most_baskets = 0
    for number in touched:
        count = counts[number]
        most_bound, most_baskets = max(most_bound, count.bound), max(most_baskets, count.baskets)
        count.bound = count.baskets = 0
    if sign > 0:
        node.rest_bound = min(node.rest_bound + most_bound, 2**62 - 1)
        node.rest_baskets += most_baskets
    return intact


@inlined
def _pass_down(thread: ThreadState, frame: Record, node: Record, first_row: int, rules: Rules) -> bool:
    """List the occurrences of the entries that have children. Returns whether there are any."""
    entries, wanted = thread.tree.entries[node.entries : node.entries + node.kept], False
    for n in range(node.kept):
        if entries[n].child != NONE and entries[n].rows:
            want_occurrences(frame, entries[n])
            wanted = True
    if wanted:
        sweep(thread.stack, first_row, frame.rows, node, entries, rules, signed(0), thread.scratch.keys)
    return wanted
