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


def writable_stream(request: HttpRequest, dataset_id: UUID) -> Stream:
    """The stream, for the holder of its token or for its owner. A wrong token is refused even on loopback."""
    stream = Stream.objects.select_related("dataset").get(dataset=dataset_id)
    token = request.headers.get("Authorization", "").partition(" ")[2].strip()
    if token and not token.startswith(TOKEN_PREFIX):
        allowed = compare_digest(token.encode(), stream.token.encode())
    else:
        allowed = stream.dataset.owner_id == request.user.pk
    if not allowed:
        raise Stream.DoesNotExist
    return stream
