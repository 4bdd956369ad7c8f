"""Who may name an address, who may use it, and where its secrets may not go."""

import logging

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from miner.errors import InputError
from thudsweb.connections import services
from thudsweb.connections.models import Connection
from thudsweb.server.redaction import RedactingFormatter

DATABASE = "postgresql://reader:marma%2Flade@db.invalid/shop"
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/marmaladeTIiajkdnlazkcOXr"


@pytest.fixture
def ann(db, settings, client):
    settings.THUDS_ACCOUNTS = True
    client.force_login(account := User.objects.create_user("ann"))
    return account


def names(client):
    return [each["name"] for group in client.get("/api/connections").json().values() for each in group]


def test_an_account_sees_only_what_it_is_granted(ann, client, capsys):
    User.objects.create_user("bob")
    call_command("connection", "add", "shop", DATABASE, "--grant", "bob")
    call_command("channel", "add", "buyers", SLACK)
    assert names(client) == []
    with pytest.raises(InputError, match="no connection of that name"):
        services.connection_for(ann, "shop")

    call_command("connection", "grant", "shop", "ann")
    call_command("channel", "grant", "buyers", "*")
    assert names(client) == ["shop", "buyers"]
    assert services.channel_for(ann, "buyers").reveal() == SLACK
    with pytest.raises(InputError):
        services.connection_for(ann, "buyers")

    call_command("connection", "list")
    shown = capsys.readouterr().out + client.get("/connections/").text
    assert "shop (PostgreSQL): granted to ann, bob" in shown
    assert "marma" not in shown
    call_command("connection", "revoke", "shop", "ann")
    call_command("channel", "remove", "buyers")
    assert names(client) == []


def test_the_environment_names_and_grants_too(ann, client, monkeypatch):
    monkeypatch.setenv("THUDS_CONNECTION_SHOP", DATABASE)
    monkeypatch.setenv("THUDS_CHANNEL_BUYERS", SLACK)
    monkeypatch.setenv("THUDS_GRANT_SHOP", "bob, ann")
    assert names(client) == ["shop"]
    with pytest.raises(CommandError, match="from the environment"):
        call_command("connection", "remove", "shop")
    monkeypatch.setenv("THUDS_CONNECTION_SHOP", "postgresql://reader:marma/lade@db.invalid/shop")
    with pytest.raises(ImproperlyConfigured, match="write @ as %40"):
        services.check_environment()


def test_only_the_local_user_adds_on_the_page(local_client, user, settings):
    form = {"action": "add", "name": "shop", "address": DATABASE}
    page = local_client.post("/connections/", form, follow=True).text
    assert "shop is added" in page
    assert "marma" not in page

    local_client.force_login(user)
    assert local_client.post("/connections/", form, headers={"x-forwarded-for": "192.0.2.1"}).status_code == 403
    settings.THUDS_ACCOUNTS = True
    assert local_client.post("/connections/", {"action": "remove", "name": "shop"}).status_code == 403
    assert Connection.objects.get().granted == ["local"]


def test_the_local_account_needs_grants_once_someone_can_sign_in_as_it(user):
    services.add("shop", DATABASE)
    assert services.connections_for(user)
    user.set_password("tea and two scones")
    assert not services.connections_for(user)


@pytest.mark.parametrize(
    ("address", "is_channel"),
    [
        ("oracle://reader:marmalade@db.invalid", False),
        ("mysql://reader:marm@lade@db.invalid/shop", False),
        ("mysql://reader:123/marmalade@db.invalid/shop", False),
        ("s3://key:marmalade@bucket?regoin=x", False),
        ("sqlite:///marmalade.db", False),
        ("marmalade/exports", False),
        ("nonesuch://marmalade", True),
        ("slack://marmalade", True),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(db, address, is_channel):
    with pytest.raises(InputError) as refusal:
        services.add("shop", address, is_channel)
    assert "marm" not in str(refusal.value)
    assert not Connection.objects.exists()


@pytest.mark.parametrize(
    ("address", "quoted"),
    [
        (DATABASE, "marma/lade"),
        (DATABASE, DATABASE),
        ("s3://marmaladeKey:secret@bucket", "marmaladeKey"),
        (SLACK, "/services/T1JJ3T3L2/A1BRTD4JD/marmaladeTIiajkdnlazkcOXr"),
        ("jsons://hooks.invalid/in?token=marma", "token=marma"),
    ],
)
def test_secrets_are_masked_in_errors_and_in_the_log(db, address, quoted):
    connection = services.add("shop", address, is_channel=address.startswith(("slack", "json")))
    text = f"Cannot use {quoted} just now"
    for masked in (connection.scrub(text), RedactingFormatter().format(logging.makeLogRecord({"msg": text}))):
        assert "marma" not in masked
        assert masked.endswith("*** just now")
