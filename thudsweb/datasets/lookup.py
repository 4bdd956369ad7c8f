"""Finding a dataset on behalf of a request."""

from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from thudsweb.datasets.models import Dataset


def owned_dataset(request: HttpRequest, dataset_id: UUID | str) -> Dataset:
    """Someone else's dataset is a 404, exactly like one that does not exist."""
    return get_object_or_404(Dataset.objects.select_related("current"), pk=dataset_id, owner=request.user.pk or 0)
