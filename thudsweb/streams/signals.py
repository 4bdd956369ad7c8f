"""How a stream tells the runs above it that they have work."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.dispatch import Signal

batch_closed = Signal()  # with `run_ids`


def wake(run_ids: Iterable[UUID]) -> None:
    """A receiver that fails must not turn a stored push into an error; a run also comes back by itself."""
    if waiting := list(run_ids):
        transaction.on_commit(lambda: batch_closed.send_robust(None, run_ids=waiting))
