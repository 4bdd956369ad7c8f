"""`thuds mine`: the answer for every window, printed as soon as it is found."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from miner.cli import querying, reading
from miner.cli.console import Progress, as_flag, ctrl_c_ends_at_once, flag, say, write, write_lines
from miner.engines import kernels_for
from miner.messages import worded
from miner.query import Query

if TYPE_CHECKING:
    from miner.data.ledger import Ledger
    from miner.mining.replay import Replay
    from miner.results.window import WindowResult


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    parser.epilog = "Example: thuds mine orders.csv -k 20 --batch 1w --window 4 --min-items 2 --max-items 3"
    parser.add_argument("--format", choices=("table", "jsonl", "csv", "html"), default="table", help="Default: table")
    parser.add_argument("--suggest", action="store_true", help="Choose the settings not given from the data")
    querying.add_options(parser)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    query = querying.query_of(args)
    ledger = reading.read(args, meanwhile=querying.loader(*kernels_for(query))).ledger
    if args.suggest:
        query = _suggested(ledger, query, args)
    log = ledger.select(query)
    with ctrl_c_ends_at_once():
        from miner.mining.replay import Replay

        replay = Replay(log, query)
        if args.window and not query.batch:
            say("Note: --window has no effect without --batch: the whole input is one window.")
        querying.prepare(*kernels_for(query))
        _print(_results(replay, args.format), query, args)


def _suggested(ledger: "Ledger", given: Query, args: Namespace) -> Query:
    from miner.analysis.suggest import suggest

    chosen = {name: value for name, value in vars(given).items() if getattr(args, name) is not None}
    query, _, reasons = suggest(ledger, chosen)
    for reason in reasons:
        say(f"Note: {reason}")
    added = {name: value for name, value in vars(query).items() if value != getattr(given, name)}
    values = [
        (name, each) for name, value in added.items() for each in (value if isinstance(value, tuple) else [value])
    ]
    say("Suggested: " + " ".join(f"{flag(name)} {shlex.quote(str(value))}" for name, value in values))
    return query


def _results(replay: "Replay", form: str) -> Iterator["WindowResult"]:
    shares_the_screen = sys.stdout.isatty()
    found, told = False, set()
    with Progress("Mining", replay.schedule.windows, "windows") as progress:
        for result in replay.results():
            if result.note or shares_the_screen:
                progress.make_room()
            if result.note:
                is_in_the_rows = getattr(result.note, "code", None) == "nothing_confirmed"
                result.note = worded(result.note, as_flag)
                about_this_window = result.capped or not result.complete
                message = f"Window {result.window}: {result.note}" if about_this_window else f"Note: {result.note}"
                if message not in told and not is_in_the_rows and not (form == "table" and shares_the_screen):
                    told.add(message)
                    say(message)
            found = found or bool(len(result.rows) or result.note)
            yield result
            progress.show(result.window + 1)
    if not found:
        say("Note: no itemset qualifies in any window. Loosen the constraints, or make the window longer.")


def _print(results: Iterator["WindowResult"], query: Query, args: Namespace) -> None:
    if args.format == "jsonl":
        for result in results:
            write(result.to_json() + b"\n")
    elif args.format == "table":
        from miner.results.display import window_lines

        for result in results:
            write_lines([""] * bool(result.window) + window_lines(result))
    elif args.format == "csv":
        from miner.output.csv import csv_lines

        for lines in csv_lines((result.to_dict() for result in results), query):
            write(lines.encode())
    else:
        from miner.output.report import report

        title = ", ".join("Standard input" if name == "-" else Path(name).name for name in args.files[:3])
        write(report((result.to_dict() for result in results), query, title).encode(errors="replace"))
