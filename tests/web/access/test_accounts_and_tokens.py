"""Making accounts, signing in under the throttle, and API tokens."""

import io
import re

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client

from thudsweb.access import sockets, throttle
from thudsweb.access.models import SignInAttempt, Token

PASSWORD = "tea and two scones"


@pytest.fixture(autouse=True)
def accounts(settings, db):
    settings.THUDS_ACCOUNTS = True
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def thuds_user(monkeypatch):
    def run(*arguments, password=PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(password + "\n"))
        call_command("user", *arguments, stdout=(output := io.StringIO()))
        return output.getvalue().strip()

    return run


@pytest.fixture
def analyst(thuds_user):
    thuds_user("add", "analyst")
    return User.objects.get(username="analyst")


def sign_in(client, name="analyst", password=PASSWORD, address="192.0.2.1", **fields):
    return client.post("/account/sign-in/", {"username": name, "password": password} | fields, REMOTE_ADDR=address)


def with_token(secret):
    return Client(headers={"authorization": f"Bearer {secret}"})


def test_the_sign_in_page_says_how_to_make_the_first_account(client, user, thuds_user):
    assert b"thuds user add" in client.get("/account/sign-in/").content
    thuds_user("add", "analyst")
    assert b"thuds user add" not in client.get("/account/sign-in/").content


@pytest.mark.parametrize(
    ("arguments", "password", "cause"),
    [
        (["add", "buyer"], "short", "too short"),
        (["add", "buyer"], "", "empty"),
        (["add", "analyst"], PASSWORD, "already exists"),
        (["add", "two words"], PASSWORD, "valid username"),
        (["add", "local"], PASSWORD, "is kept for"),
        (["password", "nobody"], PASSWORD, "no account"),
    ],
)
def test_a_bad_account_is_refused_with_the_cause(analyst, thuds_user, arguments, password, cause):
    with pytest.raises(CommandError, match=cause):
        thuds_user(*arguments, password=password)
    assert thuds_user("list") == "analyst"


def test_signing_in_and_out(client, analyst):
    assert sign_in(client, next="https://other.example/").url == "/"
    assert client.get("/api/datasets").status_code == 200
    client.post("/account/sign-out/")
    assert client.get("/api/datasets").status_code == 401


def test_the_local_users_data_can_be_reached_once_it_has_a_password(client, user, thuds_user):
    assert sign_in(client, "local").status_code == 200
    thuds_user("password", "local")
    assert sign_in(client, "local").status_code == 302


def test_guessing_is_throttled_without_locking_the_owner_out(client, analyst):
    for _ in range(throttle.MOST_FOR_NAME_AT_ADDRESS):
        assert b"do not match" in sign_in(client, password="guess").content
    refused = sign_in(client)
    assert (refused.status_code, refused["Retry-After"]) == (429, "900")
    assert client.get("/api/datasets").status_code == 401
    assert sign_in(Client(), address="192.0.2.2").status_code == 302
    SignInAttempt.objects.update(at=F("at") - throttle.PERIOD)
    assert sign_in(client).status_code == 302


def test_neither_many_names_nor_many_addresses_get_round_the_throttle():
    assert sum(throttle.admit(f"name{n}", "192.0.2.1") for n in range(60)) == throttle.MOST_FOR_ADDRESS
    assert sum(throttle.admit("analyst", f"198.51.100.{n}") for n in range(110)) == throttle.MOST_FOR_NAME


def test_a_token_is_shown_once_and_works_until_it_is_revoked(client, analyst):
    sign_in(client)
    secret = re.search(r"thuds_[\w-]+", client.post("/account/tokens/", {"name": "nightly"}, follow=True).text)[0]
    assert with_token(secret).get("/api/datasets").status_code == 200
    assert with_token(secret + "x").get("/api/datasets").status_code == 401
    assert secret not in client.get("/account/tokens/").text + str(Token.objects.values().get())
    assert Token.objects.get().last_used
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert with_token(secret).get("/api/datasets").status_code == 401


def test_a_token_cannot_make_another(analyst, thuds_user):
    script = with_token(thuds_user("token", "analyst"))
    assert script.post("/account/tokens/", {"name": "spare"}).status_code == 403
    assert Token.objects.count() == 1


def test_disabling_an_account_ends_its_sessions_and_tokens_for_good(client, analyst, thuds_user):
    script = with_token(thuds_user("token", "analyst"))
    sign_in(client)
    thuds_user("disable", "analyst")
    assert sign_in(Client()).status_code == 200
    thuds_user("password", "analyst")
    assert [each.get("/api/datasets").status_code for each in (client, script)] == [401, 401]


@pytest.mark.django_db(transaction=True)
def test_signing_out_closes_an_open_socket(client, analyst, monkeypatch):
    monkeypatch.setattr(sockets, "RECHECK_SECONDS", 0.01)
    sign_in(client)
    cookie = f"sessionid={client.session.session_key}".encode()
    session = client.session

    async def consumer(scope, receive, send):
        await send({"type": "websocket.send", "text": scope["user"].username})
        await receive()

    async def listen():
        scope = {"type": "websocket", "headers": [(b"host", b"localhost"), (b"cookie", cookie)]}
        socket = ApplicationCommunicator(sockets.guard(consumer), scope)
        assert (await socket.receive_output(30))["text"] == "analyst"
        assert await socket.receive_nothing()
        await session.adelete()
        assert await socket.receive_output(30) == {"type": "websocket.close", "code": sockets.SIGNED_OUT}
        await socket.send_input({"type": "websocket.disconnect"})
        await socket.wait(30)

    async_to_sync(listen)()
