"""Finding a stream on behalf of a request."""

from secrets import compare_digest
from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from thudsweb.access.models import TOKEN_PREFIX
from thudsweb.streams.models import Stream


def owned_stream(request: HttpRequest, dataset_id: UUID) -> Stream:
    """Someone else's stream is a 404, exactly like one that does not exist."""
    streams = Stream.objects.select_related("dataset")
    return get_object_or_404(streams, dataset=dataset_id, dataset__owner=request.user.pk or 0)


def writable_stream(request: HttpRequest, dataset_id: UUID) -> Stream | None:
    """The stream, for the holder of its token or for its owner. A wrong token is refused even on loopback."""
    stream = Stream.objects.select_related("dataset").filter(dataset=dataset_id).first()
    if stream is None:
        return None
    token = request.headers.get("Authorization", "").partition(" ")[2].strip()
    if token and not token.startswith(TOKEN_PREFIX):
        return stream if compare_digest(token.encode(), stream.token.encode()) else None
    return stream if stream.dataset.owner_id == request.user.pk else None
