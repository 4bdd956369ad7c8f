"""Adding files that a source has pulled. The dataset shows nothing of it until it has succeeded."""

from collections.abc import Callable, Sequence
from typing import Any

from thudsweb.datasets import previews, services, versions
from thudsweb.datasets.models import Dataset
from thudsweb.datasets.receiving import Received
from thudsweb.datasets.scratch import scratch_folder


def add_files(
    dataset: Dataset,
    files: Sequence[Received],
    commit: Callable[[], None],
    progress: Callable[[float, str], None] = lambda fraction, stage: None,
) -> dict[str, Any]:
    """Append the files now, and return the `lines`, `baskets`, `items` and `total` that they added.

    `commit` is called inside the transaction that stores them, so that a source's cursor moves with the data or not
    at all. Raises `InputError` for files that cannot be read, and `Conflict` if another change is in the way.
    """
    dataset.refresh_from_db()
    _refuse_unless_settled(dataset)
    base = dataset.current_id
    earlier = previews.as_received(dataset.uploads.all(), dataset.lookups)
    with scratch_folder() as folder:
        draft = versions.read(dataset, earlier, list(files), folder, progress)
        with services.locked(dataset):
            _refuse_unless_settled(dataset)
            if dataset.current_id != base:
                raise services.Conflict("The dataset changed while the files were being read.")
            commit()
            with services.storing(dataset, files):
                draft.version.lookups = dataset.lookups
                versions.publish(dataset, draft)
    return draft.version.added


def _refuse_unless_settled(dataset: Dataset) -> None:
    if dataset.status != Dataset.Status.READY or dataset.current_id is None:
        raise services.Conflict("An import or a change of this dataset is not finished yet.")
