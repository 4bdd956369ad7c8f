"""Everything that changes a dataset. Pages and the API both come through here."""

from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from django.db import transaction

from thudsweb.datasets.models import Dataset, LedgerVersion

if TYPE_CHECKING:
    from miner.ledger import Ledger


@transaction.atomic
def store_ledger(owner: User, name: str, ledger: "Ledger") -> Dataset:
    """A ready dataset from baskets that need no reading."""
    from thudsweb.datasets.profile import summarise

    dataset = Dataset.objects.create(owner=owner, name=name, status=Dataset.Status.READY, summary=summarise(ledger))
    dataset.current = LedgerVersion.objects.create(dataset=dataset)
    dataset.folder.mkdir(mode=0o700, parents=True)
    ledger.save(dataset.current.folder)
    dataset.save()
    return dataset


def delete(dataset: Dataset) -> None:
    """Remove the dataset, its runs and all its files."""
    dataset.delete()
