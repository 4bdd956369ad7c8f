"""`thuds user`: the administration of accounts. It needs a shell on the server, so no stranger can make the first."""

import sys
from getpass import getpass
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from thudsweb.access import throttle
from thudsweb.access.models import Token
from thudsweb.access.rules import LOCAL_USERNAME

ACTIONS = {
    "add": "make an account",
    "password": "set a new password, which also enables a disabled account",
    "disable": "shut an account out and revoke its tokens, keeping its data",
    "token": "print a new API token for an account",
}


class Command(BaseCommand):
    help = "Manage accounts. A password is asked for, or read from standard input."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the accounts")
        for action, purpose in ACTIONS.items():
            actions.add_parser(action, help=purpose).add_argument("name")

    def handle(self, *args: Any, action: str, name: str = "", **options: Any) -> None:
        try:
            self.stdout.write(_list() if action == "list" else _act(action, name))
        except ValidationError as error:
            raise CommandError(" ".join(error.messages), returncode=2) from None


def _list() -> str:
    users = User.objects.order_by("username")
    return "\n".join(user.username + ("" if user.is_active else " (disabled)") for user in users) or "No accounts yet."


def _act(action: str, name: str) -> str:
    if action == "add":
        if name == LOCAL_USERNAME:
            raise ValidationError(f"The name {name!r} is kept for the user of a server without accounts.")
        newcomer = User(username=name)
        newcomer.full_clean(exclude=["password"])
        _set_password(newcomer)
        return f"{newcomer.username} can now sign in."
    user = User.objects.filter(username=name).first()
    if user is None:
        raise ValidationError(f"There is no account {name!r}.")
    if action == "token":
        return Token.issue(user, "Made on the command line")
    if action == "password":
        _set_password(user)
        return f"{name} can now sign in with the new password."
    user.is_active = False
    user.set_unusable_password()
    user.save()
    Token.objects.filter(owner=user).delete()
    return f"{name} can no longer sign in."


def _set_password(user: User) -> None:
    if sys.stdin.isatty():
        password = getpass()
        if getpass("Password again: ") != password:
            raise ValidationError("The two passwords differ.")
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    if not password:
        raise ValidationError("The password is empty.")
    validate_password(password, user)
    user.set_password(password)
    user.is_active = True
    user.save()
    throttle.forgive(user.username)
