"""`thuds compare`: what differs between two sides, between segments, or with a promotion."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from miner.cli import querying, reading
from miner.cli.console import ctrl_c_ends_at_once, say, write, write_lines

_SETTINGS = (
    *("measure", "min_items", "max_items", "min_baskets", "with_items", "without_items"),
    *("where", "roll_up", "without_orders"),
)
_OPTIONS = {
    "--a": ("SIDE", "What to compare with: a SIDE, previous, last-year or rest (default: previous or rest)"),
    "--b": ("SIDE", "The baskets in question (default: the last four weeks, or with --by all of them)"),
    "--promoted": ("ITEM", "An item that was promoted during side B (repeatable)"),
}


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [--a SIDE] [--b SIDE] [--by COL | --promoted ITEM] [options]"
    parser.epilog = (
        "A SIDE is days (2011-10-01..2011-10-31), a month (2011-10), COL=VALUE, COL!=VALUE or baskets by place "
        "(1..2500). Repeat --a or --b to narrow a side. Example: thuds compare orders.csv --a 2011-10 --b 2011-11"
    )
    for name, (placeholder, described) in _OPTIONS.items():
        parser.add_argument(name, action="append", metavar=placeholder, help=described)
    parser.add_argument("--by", metavar="COL", help="In place of two sides: split by a column, weekday or daypart")
    parser.add_argument("-k", metavar="N", help="Rows (default 20)")
    parser.add_argument("--format", choices=("table", "json", "csv", "html"), default="table", help="Default: table")
    querying.add_options(parser, _SETTINGS)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    query = querying.query_of(args)
    with ctrl_c_ends_at_once():
        from miner.analysis.comparison.question import Inquiry
        from miner.output import limits
        from miner.output.movers import files

    question = Inquiry.parse(args.a, args.b, args.by, args.promoted)
    ledger = reading.read(args, meanwhile=querying.loader("compare")).ledger
    with ctrl_c_ends_at_once():
        querying.prepare("compare")
        answer = question.answer(ledger, query)
    if args.format == "table":
        write_lines(list(files.text_lines(answer)))
    elif args.format == "json":
        write(answer.to_json() + b"\n")
    elif args.format == "csv":
        for note in answer.notes:
            say(f"Note: {note}")
        write(files.csv_text(answer).encode())
    else:
        source = ", ".join("Standard input" if name == "-" else Path(name).name for name in args.files[:3])
        write(files.html_report(answer, source, limits.on_baskets(query, ledger.catalog)).encode(errors="replace"))
