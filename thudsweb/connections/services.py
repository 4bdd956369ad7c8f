"""Which connections and channels there are, who may use them, and changing them."""

import os
import re
from collections.abc import Iterable, Iterator

from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from miner.errors import InputError
from thudsweb.access.rules import is_operator
from thudsweb.connections import addresses
from thudsweb.connections.addresses import Kind
from thudsweb.connections.models import Connection
from thudsweb.server import environment

EVERYONE = "*"
_VARIABLE = re.compile(r"THUDS_(CONNECTION|CHANNEL)_(\w+)")


def connections_for(user: User) -> list[Connection]:
    """The databases, folders and buckets that this account may read."""
    return [each for each in _granted_to(user) if not each.is_channel]


def channels_for(user: User) -> list[Connection]:
    return [each for each in _granted_to(user) if each.is_channel]


def connection_for(user: User, name: str) -> Connection:
    """Ask at each use, since a grant can be taken back."""
    return _choose(connections_for(user), name, "connection")


def channel_for(user: User, name: str) -> Connection:
    return _choose(channels_for(user), name, "alert channel")


def everything() -> list[Connection]:
    """By name. The environment's hide any saved ones with their names."""
    found = {each.name: each for each in (*Connection.objects.prefetch_related("accounts"), *from_environment())}
    return [found[name] for name in sorted(found)]


def from_environment() -> Iterator[Connection]:
    for variable, address in os.environ.items():
        if (match := _VARIABLE.fullmatch(variable)) and (address := address.strip()):
            try:
                kind = addresses.kind_of(address, match[1] == "CHANNEL")
            except InputError as error:
                raise ImproperlyConfigured(f"{variable}: {error}") from None
            usernames = environment.names(f"THUDS_GRANT_{match[2]}")
            connection = Connection(name=match[2].lower(), kind=kind, address=address, everyone=EVERYONE in usernames)
            connection.usernames = tuple(name for name in usernames if name != EVERYONE)
            yield connection


def check_environment() -> None:
    for connection in from_environment():
        try:
            addresses.check(connection.reveal(), Kind(connection.kind))
        except InputError as error:
            raise ImproperlyConfigured(f"The address of {connection.name} in the environment: {error}") from None


@transaction.atomic
def add(name: str, address: str, is_channel: bool = False, usernames: Iterable[str] = ()) -> Connection:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        raise InputError("A name is up to 60 small letters, digits, hyphens and underscores, such as shop-db.")
    if any(each.name == name for each in everything()):
        raise InputError(f"The name {name} is taken.")
    connection = Connection(name=name, kind=addresses.kind_of(address.strip(), is_channel))
    change(connection, address)
    grant(connection, usernames)
    return connection


def change(connection: Connection, address: str) -> None:
    """A new password or host. The kind stays, because sources have queries or patterns that suit it."""
    connection.address = address.strip()
    kind = addresses.kind_of(connection.address, connection.is_channel)
    if kind != connection.kind:
        raise InputError(f"{connection.name} is of the kind {connection.get_kind_display()}. Add another instead.")
    addresses.check(connection.reveal(), kind)
    addresses.require_driver(kind)
    connection.save()


def grant(connection: Connection, usernames: Iterable[str], allowed: bool = True) -> None:
    names = set(usernames)
    accounts = list(User.objects.filter(username__in=names))
    if unknown := names - {EVERYONE} - {account.username for account in accounts}:
        raise InputError(f"There is no account {min(unknown)!r}.")
    if EVERYONE in names:
        connection.everyone = allowed
        connection.save(update_fields=["everyone"])
    (connection.accounts.add if allowed else connection.accounts.remove)(*accounts)


def saved(name: str) -> Connection:
    if any(each.name == name for each in from_environment()):
        raise InputError(f"{name} comes from the environment. Change it there.")
    if connection := Connection.objects.filter(name=name).first():
        return connection
    raise InputError("Nothing has that name.")


def _granted_to(user: User) -> list[Connection]:
    if not user.is_active:
        return []
    return [each for each in everything() if is_operator(user) or each.everyone or user.username in each.granted]


def _choose(allowed: list[Connection], name: str, noun: str) -> Connection:
    for each in allowed:
        if each.name == name:
            return each
    # What was sent is not quoted: it may be an address with its password.
    raise InputError(f"You have no {noun} of that name. Whoever runs this server can add it, or grant it to you.")
