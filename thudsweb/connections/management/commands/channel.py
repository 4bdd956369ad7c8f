"""`thuds channel`: the same for the places that alerts go to."""

from thudsweb.connections.management.commands import connection


class Command(connection.Command):
    help = "Name the channels that users may send alerts to. An address is an Apprise URL, such as slack://A/B/C."
    is_channel = True
