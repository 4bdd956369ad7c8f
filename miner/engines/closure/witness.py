"""Abandoning a node. If an item ranked after the node's entry is in all its baskets and not in its head, then the
closure of every itemset of the subtree holds that item, and the item's own subtree finds it.
"""

from miner.engines.closure.layout import NONE, Projection, Rules, Store, ThreadState
from miner.kernels.basics import Record, Records, seek, signed, unsigned
from miner.kernels.intrinsics import lowest_bit
from miner.kernels.jit import inlined

_SHARED_BITS = 64


@inlined
def find_witness(
    store: Store, thread: ThreadState, node: Record, item: int, parent: Projection, occurrences: Records, rules: Rules
) -> int:
    """The rank of such an item, or NONE. Missing one costs only time."""
    required, own = store.root.nodes[0].size, signed(store.rank_of[item])
    head, shared = (
        thread.tree.items[node.head + required : node.head + node.size],
        -1 << own if own < _SHARED_BITS else 0,
    )
    for each in head:
        shared &= ~(signed(store.rank_of[each] < _SHARED_BITS) << (store.rank_of[each] & 63))
    for n in range(len(occurrences)):
        shared &= parent.rows[occurrences[n].row].shared
        if not shared:
            break
    if shared:
        return (
            signed(lowest_bit(shared))
            if confirms(store, parent, occurrences, signed(lowest_bit(shared)), rules)
            else NONE
        )

    if store.root.nodes[0].kept <= _SHARED_BITS:
        return NONE

    # Rarer items are sought in one short basket. The bits of the wide rows rule most of them out at a glance.
    table, wide = store.table, 0
    shortest = table.rows[parent.rows[occurrences[0].row].origin]
    for n in range(min(len(occurrences), 64)):
        source = parent.rows[occurrences[n].row]
        if source.baskets > 1 or (source.losing and not rules.closed):
            return NONE
        row = table.rows[source.origin]
        wide |= row.mask
        if row.end - row.start < shortest.end - shortest.start:
            shortest = row
    in_head, witness = thread.scratch.places, NONE
    for each in head:
        in_head[store.rank_of[each]] = True
    after = seek(table.numbers, shortest.start + required, signed(shortest.end), own)
    for line in range(unsigned(after), unsigned(shortest.end)):
        rank = table.numbers[line]
        if (store.holders[rank] & wide == wide) & (in_head[rank] == 0) and confirms(
            store, parent, occurrences, signed(rank), rules
        ):
            witness = signed(rank)
            break
    for each in head:
        in_head[store.rank_of[each]] = False
    return witness


@inlined
def confirms(store: Store, parent: Projection, occurrences: Records, rank: int, rules: Rules) -> bool:
    """Whether the item is known to be in all the occurrences' baskets, and a closure in them is worth no less."""
    for n in range(len(occurrences)):
        source = parent.rows[occurrences[n].row]
        if rank < _SHARED_BITS:
            held = source.shared >> rank & 1 == 1
        else:
            row = store.table.rows[source.origin]
            start = row.start + store.root.nodes[0].size
            held = source.baskets == 1 and seek(store.table.numbers, start, signed(row.end), rank) >= 0
        if not held or (source.losing and not rules.closed):
            return False
    return True
