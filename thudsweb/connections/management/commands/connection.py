"""`thuds connection`. It needs a shell on the server, so no account chooses what the server contacts or reads."""

import sys
from getpass import getpass
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from miner.errors import InputError
from thudsweb.connections import addresses, services
from thudsweb.connections.models import Connection

ACCOUNTS = f"accounts, or '{services.EVERYONE}' for all"


class Command(BaseCommand):
    help = f"Name the databases, folders and buckets that users may pull from: {', '.join(addresses.EXAMPLES)}"
    is_channel = False
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the names and their accounts")
        for action, purpose in {
            "add": "name an address",
            "change": "give a name another address, such as one with a new password",
            "remove": "forget a name",
            "grant": "let accounts use a name",
            "revoke": "take that back",
        }.items():
            each = actions.add_parser(action, help=purpose)
            each.add_argument("name")
            if action in ("add", "change"):
                each.add_argument("address", nargs="?", help="if left out, it is asked for or read from standard input")
            if action == "add":
                each.add_argument("--grant", nargs="+", default=[], dest="accounts", metavar="ACCOUNT", help=ACCOUNTS)
            if action in ("grant", "revoke"):
                each.add_argument("accounts", nargs="+", metavar="ACCOUNT", help=ACCOUNTS)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        try:
            self.stdout.write(self._list() if action == "list" else self._act(action, options))
        except InputError as error:
            raise CommandError(str(error), returncode=2) from None

    def _list(self) -> str:
        lines = [_describe(each) for each in services.everything() if each.is_channel == self.is_channel]
        return "\n".join(lines) or "None yet."

    def _act(self, action: str, options: dict[str, Any]) -> str:
        if action == "add":
            return _describe(services.add(options["name"], _address(options), self.is_channel, options["accounts"]))
        connection = services.saved(options["name"])
        if action == "remove":
            connection.delete()
            return f"{connection.name} is removed."
        if action == "change":
            services.change(connection, _address(options))
        else:
            services.grant(connection, options["accounts"], allowed=action == "grant")
        return _describe(connection)


def _address(options: dict[str, Any]) -> str:
    return options["address"] or (getpass("Address: ") if sys.stdin.isatty() else sys.stdin.readline())


def _describe(connection: Connection) -> str:
    accounts = "every account" if connection.everyone else ", ".join(connection.granted) or "no account"
    origin = "" if connection.pk else ", from the environment"
    return f"{connection.name} ({connection.get_kind_display()}{origin}): granted to {accounts}"
