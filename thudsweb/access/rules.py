"""The decisions that pages, the API and sockets share."""

from collections.abc import Mapping
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import parse_qs

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import AnonymousUser, User
from django.http.request import split_domain_port, validate_host

from thudsweb.access.models import TOKEN_PREFIX, Token

FOREIGN_HOST = "This server does not answer to that host name. Add it to THUDS_HOSTS."
FOREIGN_ORIGIN = "This request came from a page of another site, so it was refused."

LOCAL_USERNAME = "local"
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "cf-connecting-ip", "true-client-ip")


class Caller(NamedTuple):
    """What is known of a request or a socket before anyone is identified. Header names are in lower case."""

    address: str
    headers: Mapping[str, str]
    http_version: str = "1.1"
    query: str = ""

    @property
    def host(self) -> str:
        return self.headers.get("host", "").lower()

    def names_our_host(self) -> bool:
        domain, _ = split_domain_port(self.host)
        return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)

    def is_from_another_site(self) -> bool:
        """Browsers name the page behind every write and socket. Other clients name none, and carry no one's cookie."""
        origin = self.headers.get("origin", "").lower()
        if not origin:
            return self.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return origin not in (f"http://{self.host}", f"https://{self.host}", *settings.CSRF_TRUSTED_ORIGINS)

    def is_local(self) -> bool:
        """Whether this is the person at the keyboard of a server that has no accounts."""
        domain, _ = split_domain_port(self.host)
        return (
            not settings.THUDS_ACCOUNTS
            and _is_loopback(self.address)
            and (domain == "localhost" or _is_loopback(domain.strip("[]")))
            and not self._is_proxied()
        )

    def _is_proxied(self) -> bool:
        # A bare nginx `proxy_pass` adds no header and rewrites Host, but it speaks HTTP/1.0, as no browser does.
        return self.http_version == "1.0" or any(name.startswith(PROXY_HEADERS) for name in self.headers)

    def identify(self, session_user: User | AnonymousUser) -> User | AnonymousUser:
        """The holder of an API token, else whoever is signed in, else the local user, else nobody."""
        scheme, _, secret = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secret.strip().startswith(TOKEN_PREFIX):
            return Token.holder(secret.strip()) or AnonymousUser()
        # Whoever follows a share link is a guest, or the link would be neither read-only nor revocable.
        if not session_user.is_authenticated and self.is_local() and "share" not in parse_qs(self.query):
            return local_user()
        return session_user


def local_user() -> User:
    """The owner of everything made without signing in. Nobody can sign in as it until it is given a password."""
    return User.objects.get_or_create(username=LOCAL_USERNAME, defaults={"password": UNUSABLE_PASSWORD_PREFIX})[0]


def is_operator(user: User) -> bool:
    """Whether only the person who runs the server can act as this user."""
    return user.username == LOCAL_USERNAME and not user.has_usable_password()


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
