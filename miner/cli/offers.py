"""`thuds offers`: for each item, what its buyers add beyond chance."""

from argparse import ArgumentParser, Namespace

from miner.cli import querying, reading
from miner.cli.console import ctrl_c_ends_at_once, say, write, write_lines

_SETTINGS = ("batch", "window", "measure", "without_items", "where", "roll_up", "without_orders")


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    parser.epilog = "With --batch, only the last full window counts. Example: thuds offers orders.csv --for Coffee"
    described = "Only for this item, by label or name (repeatable; default: every item)"
    parser.add_argument("--for", dest="for_items", action="append", default=[], metavar="ITEM", help=described)
    parser.add_argument("-k", dest="offers", type=int, default=5, metavar="N", help="Offers an item (default 5)")
    parser.add_argument("--format", choices=("table", "jsonl", "csv"), default="table", help="Default: table")
    querying.add_options(parser, _SETTINGS)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    query = querying.query_of(args)
    ledger = reading.read(args, meanwhile=querying.loader("excess")).ledger
    with ctrl_c_ends_at_once():
        from miner.api import Results
        from miner.data.amounts import to_json
        from miner.output.csv import table_lines
        from miner.results.offers import Offer

        querying.prepare("excess")
        offers = Results(ledger, query).offers(args.for_items, args.offers)
    if not any(offer.confirmed for offer in offers):
        say("Note: no offer is confirmed: chance could explain them all." if offers else "Note: nothing beats chance.")
    if args.format == "table":
        write_lines(offers.lines())
    elif args.format == "csv":
        write("".join(table_lines(Offer._fields, offers)).encode())
    else:
        write(b"".join(to_json(offer._asdict()) + b"\n" for offer in offers))
