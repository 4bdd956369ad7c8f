"""The choices on the mapping page: which are for the whole dataset, which for some files, and their preview."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from miner import readers
from miner.errors import InputError
from miner.readers import FILE_OPTIONS, Preview, ReadOptions
from thudsweb.datasets import previews, versions
from thudsweb.datasets.models import Dataset, Upload

LOOKUP_TABLE = "{} is a lookup table, so its columns are mapped with the whole dataset's."


@dataclass
class Scope:
    """The files that are being mapped by themselves: those named, or else any that wait to be appended."""

    dataset: Dataset
    uploads: list[Upload]
    files: list[Upload]

    @classmethod
    def of(cls, dataset: Dataset, ids: Sequence[str] | None = None) -> "Scope":
        uploads = list(dataset.uploads.filter(leaving=False))
        if ids is None:
            waiting = [each for each in uploads if not each.imported and str(each.pk) not in dataset.lookups]
            return cls(dataset, uploads, waiting if dataset.current else [])
        if unknown := set(ids) - {str(each.pk) for each in uploads}:
            raise InputError(f"files: this dataset has no file with the id {min(unknown)!r}")
        return cls(dataset, uploads, [each for each in uploads if str(each.pk) in ids])

    @property
    def options(self) -> dict[str, Any]:
        return self.dataset.options | (self.files[0].chosen if self.files else {})

    def preview(self, options: dict[str, Any], lookups: list[str]) -> Preview:
        dataset, (shared, own) = self.dataset, self.split(options)
        ours = {each.pk for each in self.files}
        for upload in self.files:
            upload.proposed = own
        new = [each for each in self.uploads if each.pk in ours or not each.imported]
        if ours and dataset.current:
            is_discarded = not dataset.uploads.filter(imported=True).exists()
            if is_discarded or readers.has_history(dataset.ledger()):
                chosen = versions.appending_options(dataset, shared).to_dict()
                preview = previews.look(previews.sources(new, lookups), chosen, onto=dataset.ledger())
                if is_discarded or getattr(preview.error, "code", None) != "earlier_files_needed":
                    return preview
        sources = previews.sources(self.uploads, lookups)
        shown = [source for source, upload in zip(sources, self.uploads, strict=True) if upload.pk in ours]
        preview = previews.look(sources, shared, shown=shown)
        if preview.error and shown:
            # A file that is not taken for sales becomes that when one of its own columns is given a role.
            alone = previews.look([source._replace(is_lookup=False) for source in shown], {})
            return replace(alone, reading=None, question=None, error=preview.error)
        if not preview.is_of_shown and shown and not any(source.is_lookup for source in shown):
            return Preview(preview.mapping, error=LOOKUP_TABLE.format(shown[0].name))
        return preview

    def split(self, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options for the dataset, and those for these files alone."""
        options, shared = ReadOptions.from_dict(options).to_dict(), self.dataset.options
        if not self.files:
            return options, {}
        own = {name: choice for name, choice in options.items() if name in FILE_OPTIONS and choice != shared.get(name)}
        general = {name: choice for name, choice in options.items() if name not in FILE_OPTIONS}
        return {name: choice for name, choice in shared.items() if name in FILE_OPTIONS} | general, own
