"""Finding a source on behalf of a request."""

from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from thudsweb.sources.models import Source


def owned_source(request: HttpRequest, dataset_id: UUID) -> Source:
    return get_object_or_404(
        Source.objects.select_related("dataset"), pk=dataset_id, dataset__owner=request.user.pk or 0
    )
