"""What every template may know about access."""

from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest

from thudsweb.access.middleware import caller


def access(request: HttpRequest) -> dict[str, bool]:
    """`accounts` is false for the local user, who has nothing to sign in to or out of."""
    return {"accounts": not caller(request).is_local() or SESSION_KEY in getattr(request, "session", ())}
