"""The API's authentication, and the signed-in user of a view."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from ninja.security import HttpBearer


class UserAuth(HttpBearer):
    """Admits whomever `IdentityMiddleware` found. It is a bearer scheme so that the OpenAPI page offers a token box."""

    def __call__(self, request: HttpRequest) -> User | None:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return request.user if request.user.is_authenticated else None


user_auth = UserAuth()


def user_of(request: HttpRequest) -> User:
    if not request.user.is_authenticated:
        raise PermissionDenied
    return request.user
