"""The names that an account may use. Addresses are never given out."""

from django.http import HttpRequest
from ninja import Router

from thudsweb.access.auth import user_of
from thudsweb.connections import services

router = Router(tags=["sources"])


@router.get("")
def list_connections(request: HttpRequest) -> dict[str, list[dict[str, str]]]:
    user = user_of(request)
    return {
        "connections": [{"name": each.name, "kind": each.kind} for each in services.connections_for(user)],
        "channels": [{"name": each.name} for each in services.channels_for(user)],
    }
