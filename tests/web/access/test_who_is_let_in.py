"""The local user, foreign hosts and origins, and the content policy."""

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from thudsweb.access.models import Token
from thudsweb.access.rules import Caller
from thudsweb.access.sockets import guard

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["loopback", "accounts"])
def member(request, settings, local_client, user):
    """A client that is let in, in each mode."""
    if request.param == "accounts":
        settings.THUDS_ACCOUNTS = True
        local_client.force_login(user)
    return local_client


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000", "LOCALHOST"])
def test_loopback_needs_no_sign_in_and_has_one_user(host):
    client = Client(headers={"host": host})
    assert client.get("/api/datasets").status_code == 200
    assert b"Sign out" not in client.get("/").content
    assert [(each.username, each.has_usable_password()) for each in User.objects.all()] == [("local", False)]


@pytest.mark.parametrize(
    "header", ["Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"]
)
def test_a_proxied_request_is_never_the_local_user(local_client, header):
    assert local_client.get("/api/datasets", headers={header: "127.0.0.1"}).status_code == 401
    assert local_client.get("/", headers={header: "127.0.0.1"}).url == "/account/sign-in/?next=/"


def test_a_proxy_that_adds_no_header_is_known_by_its_old_protocol():
    assert Caller("127.0.0.1", {"host": "127.0.0.1:8000"}, "1.1").is_local()
    assert not Caller("127.0.0.1", {"host": "127.0.0.1:8000"}, "1.0").is_local()


def test_another_address_or_a_public_name_needs_an_account(local_client, settings):
    settings.ALLOWED_HOSTS = ["localhost", "thuds.example"]
    assert local_client.get("/api/datasets", REMOTE_ADDR="192.0.2.7").status_code == 401
    assert local_client.get("/api/datasets", headers={"host": "thuds.example"}).status_code == 401


def test_with_accounts_even_loopback_signs_in(local_client, settings):
    settings.THUDS_ACCOUNTS = True
    assert local_client.get("/api/datasets").status_code == 401


@pytest.mark.parametrize("path", ["/", "/api/datasets", "/healthz", f"{settings.STATIC_URL}js/dom.js"])
@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "localhost@other.example"])
def test_a_foreign_host_is_refused(member, path, host):
    response = member.get(path, headers={"host": host})
    assert response.status_code == 400
    assert b"THUDS_HOSTS" in response.content


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "http://localhost.other.example"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_another_sites_page_cannot_write(member, headers):
    assert member.post("/account/tokens/", {"name": "planted"}, headers=headers).status_code == 403
    assert member.post("/api/datasets", headers=headers).status_code == 403
    assert not Token.objects.exists()


def test_our_own_page_can_write_and_a_link_from_elsewhere_can_be_followed(member):
    assert member.post("/account/tokens/", {"name": "mine"}, headers={"origin": "http://localhost"}).status_code == 302
    assert Token.objects.count() == 1
    assert member.get("/", headers={"sec-fetch-site": "cross-site"}).status_code == 200


@pytest.mark.parametrize("path", ["/", "/account/sign-in/", "/api/docs", "/nowhere"])
def test_every_page_forbids_foreign_and_inline_scripts(member, path):
    policy = member.get(path)["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "script-src" not in policy
    assert "frame-ancestors 'none'" in policy


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("headers", "outcome"),
    [
        ({}, "local"),
        ({b"origin": b"http://localhost:8000"}, "local"),
        ({b"x-forwarded-for": b"192.0.2.7"}, "AnonymousUser"),
        ({b"origin": b"https://other.example"}, "websocket.close"),
        ({b"host": b"other.example", b"origin": b"http://other.example"}, "websocket.close"),
    ],
)
def test_sockets_on_loopback_follow_the_same_rules(headers, outcome):
    async def consumer(scope, receive, send):
        await send({"type": str(scope["user"])})

    async def first_answer():
        sent = list(({b"host": b"localhost:8000"} | headers).items())
        socket = ApplicationCommunicator(
            guard(consumer), {"type": "websocket", "client": ("127.0.0.1", 1), "headers": sent}
        )
        await socket.send_input({"type": "websocket.connect"})
        return (await socket.receive_output(30))["type"]

    assert async_to_sync(first_answer)() == outcome
