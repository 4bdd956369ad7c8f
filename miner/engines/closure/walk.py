"""Where a depth-first walk stands. Frame 0 is the root's, and frame `d` belongs to the node at depth `d`."""

from miner.engines.closure.layout import Store, ThreadState
from miner.kernels.basics import Record
from miner.kernels.jit import inlined


@inlined
def entry_at(store: Store, thread: ThreadState, depth: int) -> Record:
    """The entry whose child is at this depth."""
    return (store.root.entries if depth == 1 else thread.tree.entries)[thread.frames[depth].entry]


@inlined
def node_at(store: Store, thread: ThreadState, depth: int) -> Record:
    return thread.tree.nodes[entry_at(store, thread, depth).child] if depth else store.root.nodes[0]


@inlined
def stack_on(frame: Record, below: Record) -> None:
    frame.lines, frame.rows, frame.occurrences = below.lines, below.rows, below.occurrences
    frame.overflow = False
