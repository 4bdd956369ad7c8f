"""The `thuds` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import sys

import miner.cli
from miner.cli.console import Parser

ADMINISTRATION = {
    "user": "Manage accounts and API tokens.",
    "connection": "Name the databases, folders and buckets that users may pull from.",
    "channel": "Name the channels that users may send alerts to.",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    command = argv[0] if argv else None
    if command in miner.cli.COMMANDS:
        return miner.cli.main(argv)

    options = None if command in ADMINISTRATION else _parser().parse_args(argv or ["--help"])

    from django.core.exceptions import ImproperlyConfigured

    from thudsweb.server import launch

    try:
        if options is None:
            return launch.administer(argv)
        if command == "worker":
            return launch.work(options.concurrency)
        return launch.serve(options.host, options.port, open_browser=not options.no_browser)
    except ImproperlyConfigured as error:
        print(f"thuds: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="thuds", description="Find the product bundles that earn the most as a window slides over a shop's orders."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    serve = commands.add_parser("serve", help="Start the web application.")
    serve.add_argument("--port", type=_port, default=8000, help="default: 8000; 0 picks a free one")
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1; any other network needs accounts")
    serve.add_argument("--no-browser", action="store_true", help="do not open the first page")

    for name, purpose in miner.cli.COMMANDS.items():
        commands.add_parser(name, help=purpose)

    worker = commands.add_parser("worker", help="Mine for a server that uses Redis.")
    worker.add_argument(
        "--concurrency", type=_count, metavar="N", help="processes; default: the cores (up to 8) plus 2"
    )
    for name, purpose in ADMINISTRATION.items():
        commands.add_parser(name, help=purpose)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("thuds", version("thudsweb"))
        parser.exit()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535, not {text!r}")
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)
