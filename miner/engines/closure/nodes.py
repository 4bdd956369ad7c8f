"""Making a node: which items join its head, which may have children, and then its projection."""

from miner.data.baskets import Int32s, Int64s
from miner.engines.closure.layout import NEVER, NONE, Projection, Rules, ThreadState, Tree
from miner.engines.closure.tables import add_heads, add_leaf, count_entries, project, sweep
from miner.kernels.basics import Record, Records, signed, sort_by, unsigned
from miner.kernels.jit import inlined

# A tree that is kept tracks items from these shares of the threshold up, so that small drifts do not reopen a node.
KEEP_SHARE, WATCH_SHARE = 0.85, 0.5
_KEPT, _PERFECT, _WATCHED = 0, 1, 2


@inlined
def has_room(thread: ThreadState, above: Record) -> bool:
    """Whether the thread's tree can take any child of `above`."""
    usage, tree = thread.usage[0], thread.tree
    return (
        usage.nodes < len(tree.nodes)
        and usage.entries + above.kept <= len(tree.entries)
        and usage.heads + above.size + above.kept <= len(tree.items)
    )


@inlined
def begin_node(thread: ThreadState, above: Record, heads: Tree, entry: Record) -> Record:
    """A new node at the top of the tree, whose head is the one above and the entry's item."""
    usage, items = thread.usage[0], thread.tree.items
    node = thread.tree.nodes[usage.nodes]
    node.head, node.entries, node.size = usage.heads, usage.entries, above.size + 1
    node.fixed = above.fixed + 1
    node.kept = node.perfect = node.watched = node.baskets = 0
    node.witness, node.rest_bound, node.rest_baskets = NONE, NEVER, NEVER
    for n in range(above.size):
        items[node.head + n] = heads.items[above.head + n]
    items[node.head + above.size] = items[node.head + above.fixed]
    items[node.head + above.fixed] = entry.item
    return node


@inlined
def choose_entries(
    thread: ThreadState, node: Record, entry: Record, above: Record, siblings: Records, parent: Projection,
    occurrences: Records, rules: Rules, threshold: int,
) -> None:  # fmt: skip
    """Sort the items that occur with the entry into kept, perfect, watched and the rest."""
    scratch = thread.scratch
    keep_bound = watch_bound = threshold
    keep_baskets = watch_baskets = rules.min_baskets
    if rules.keeps:
        keep_bound, watch_bound = int(threshold * KEEP_SHARE), int(threshold * WATCH_SHARE)
        keep_baskets, watch_baskets = int(keep_baskets * KEEP_SHARE), int(keep_baskets * WATCH_SHARE)
    node.rest_bound = chosen = 0
    touched = scratch.touched[: count_entries(parent, occurrences, above.size, scratch)]
    for number in touched:
        count = scratch.counts[number]
        if count.bound < watch_bound:
            node.rest_bound = max(node.rest_bound, count.bound)
        elif count.baskets < watch_baskets:
            node.rest_baskets = max(node.rest_baskets, count.baskets)
        else:
            kind = _KEPT if count.bound >= keep_bound and count.baskets >= keep_baskets else _WATCHED
            scratch.keys[number] = _PERFECT if count.baskets == entry.baskets else kind
            scratch.order[chosen] = number
            chosen += 1

    order = scratch.order[:chosen]
    node.kept = _bring_forward(order, scratch.keys, signed(_KEPT))
    node.perfect = _bring_forward(order[node.kept :], scratch.keys, signed(_PERFECT))
    node.watched = chosen - node.kept - node.perfect
    sort_by(order[: node.kept], scratch.keys)
    for n, number in enumerate(order):
        new = thread.tree.entries[node.entries + n]
        new.source, new.item, new.child = number, siblings[number].item, NONE
        new.bound, new.baskets = scratch.counts[number].bound, scratch.counts[number].baskets
    for n in range(node.perfect):
        thread.tree.items[node.head + node.size + n] = siblings[order[node.kept + n]].item
    node.size += node.perfect
    for number in touched:
        scratch.counts[number].bound = scratch.counts[number].baskets = 0


@inlined
def _bring_forward(order: Int32s, kinds: Int64s, kind: int) -> int:
    """Move the entries of this kind to the front, in their order, and return their number."""
    count = unsigned(0)
    for n in range(unsigned(len(order))):
        number, order[n] = order[n], order[count]
        order[count] = number
        count += unsigned(kinds[unsigned(number)] == kind)
    return signed(count)


@inlined
def add_rows(
    thread: ThreadState,
    frame: Record,
    node: Record,
    above: Record,
    parent: Projection,
    occurrences: Records,
    rules: Rules,
    sign: int,
) -> int:
    """Stack the occurrences' rows, and count them into the node and its kept entries. Returns the first row."""
    entries, first = thread.tree.entries[node.entries :], frame.rows
    if not (node.kept or node.perfect):
        add_leaf(parent, occurrences, above, node, thread.tree, sign)
        return first
    project(parent, occurrences, above, node, entries, rules.merges, thread.stack, frame, thread.scratch)
    thread.usage[0].overflow |= frame.overflow
    add_heads(thread.stack, first, frame.rows, node, thread.tree, sign)
    for n in range(node.kept):
        entries[n].rows = entries[n].limit = 0
    if node.kept and node.fixed < rules.max_items:
        sweep(thread.stack, first, frame.rows, node, entries, rules, sign, thread.scratch.keys)
    return first


@inlined
def want_occurrences(frame: Record, entry: Record) -> None:
    entry.first = entry.stop = frame.occurrences
    frame.occurrences += entry.rows
    entry.limit = frame.occurrences
