"""Adding files that a source has pulled. The dataset shows nothing of it until it has succeeded."""

import csv
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from miner.errors import InputError
from miner.readers import REPEATED, InputFile, Reading
from miner.readers.reading import Progress
from thudsweb.datasets import services, versions
from thudsweb.datasets.models import LEFT_OUT, Dataset
from thudsweb.datasets.receiving import Received
from thudsweb.datasets.scratch import scratch_folder

NOTHING = {"lines": 0, "baskets": 0, "items": 0, "total": "0"}


def add_files(
    dataset: Dataset,
    files: Sequence[Received],
    commit: Callable[[], None],
    progress: Progress = lambda fraction, stage: None,
) -> dict[str, Any]:
    """Append the files now, and return the `lines`, `baskets`, `items` and `total` that they added.

    `commit` is called inside the transaction that stores them, so that a source's cursor moves with the data or not
    at all. Raises `InputError` for files that cannot be read, and `Conflict` if another change is in the way.
    Files with nothing but repeats are not stored, and a single CSV file is stored without its repeated rows.
    """
    dataset.refresh_from_db()
    base = dataset.current_id
    _refuse_unless_at(dataset, base)
    with scratch_folder() as folder:
        try:
            files, draft = _draft(dataset, list(files), folder, progress)
        except FileNotFoundError:
            dataset.refresh_from_db()
            _refuse_unless_at(dataset, base)
            raise
        with services.locked(dataset):
            _refuse_unless_at(dataset, base)
            commit()
            if draft is None:
                return dict(NOTHING)
            # The upload may have been discarded meanwhile.
            draft.keeps_files = dataset.uploads.exists()
            with services.storing(dataset, files):
                draft.version.lookups = dataset.lookups
                versions.publish(dataset, draft)
    return draft.version.added


def _refuse_unless_at(dataset: Dataset, version_id: object) -> None:
    if dataset.status != Dataset.Status.READY or version_id is None:
        raise services.Conflict("An import or a change of this dataset is not finished yet.")
    if dataset.current_id != version_id:
        raise services.Conflict("The dataset changed while the files were being read.")


def _draft(
    dataset: Dataset, files: list[Received], folder: Path, progress: Progress
) -> tuple[list[Received], versions.Draft | None]:
    assert dataset.current
    stored, delivery = versions.Change.waiting(dataset), services.next_delivery(dataset)

    def read(files: list[Received], scratch: Path) -> tuple[versions.Change, Reading]:
        new = [InputFile(file.path, file.name, None, delivery, file.is_lookup) for file in files]
        change = replace(stored, new=new, names=[file.name for file in files])
        return change, versions.read(dataset, change, scratch, progress)

    change, reading = read(files, scratch := folder / "whole")
    fates = {entry["reason"] for entry in versions.changed_entries(dataset.current, reading)}
    if fates == {REPEATED} and len(files) == 1:
        return files, None
    if REPEATED in fates and len(files) == 1 and reading.mapping.shape == "lines":
        repeats = _repeats(scratch / "ledger" / LEFT_OUT, files[0]) - _repeats(dataset.current.left_out, files[0])
        if _copy_without({int(row[1]) for row in repeats}, files[0].path, path := folder / "trimmed"):
            # Without its repeats a file might be understood otherwise, or not at all, and then it is stored whole.
            with suppress(InputError):
                trimmed = read(fewer := [files[0]._replace(path=path)], folder / "new")
                if _but_repeats(trimmed[1]) == _but_repeats(reading):
                    files, (change, reading), scratch = fewer, trimmed, folder / "new"
    return files, versions.draft(dataset, change, reading, scratch)


def _but_repeats(reading: Reading) -> set[object]:
    return {reading.ledger.size, *(entry for entry in reading.reconciliation.entries if entry.reason != REPEATED)}


def _repeats(left_out: Path, file: Received) -> Counter[tuple[str, ...]]:
    with left_out.open(encoding="utf-8-sig", newline="") as text:
        rows = csv.reader(line for line in text if REPEATED in line)
        return Counter(tuple(row) for row in rows if row[0] == file.name and row[3] == REPEATED)


def _copy_without(lines: set[int], source: Path, target: Path) -> bool:
    """Only for a text file in which each of these lines is a whole row."""
    with source.open("rb") as original, target.open("wb") as copy:
        if b"\0" in original.read(4096) or not lines:
            return False
        original.seek(0)
        for number, line in enumerate(original, 1):
            if number not in lines:
                copy.write(line)
            elif line.count(b'"') % 2:
                return False
    return True
