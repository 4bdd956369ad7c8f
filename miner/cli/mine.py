"""`thuds mine`: the answer for every window, printed as soon as it is found."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miner.cli import reading
from miner.cli.console import Progress, as_flag, ctrl_c_ends_at_once, flag, say, write, write_lines
from miner.engines import ENGINES, engine_for, kernels_for
from miner.messages import worded
from miner.query import DEFAULT_K, ESTIMATES, RANKS, STRATEGIES, Query

if TYPE_CHECKING:
    from miner.data.ledger import Ledger
    from miner.mining.replay import Replay
    from miner.results.window import WindowResult


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"must be COL=VALUE, such as store=London, not {text!r}")
    return column, value


def _strategies(text: str) -> list[str]:
    return [] if text == "none" else text.replace(",", " ").split()


# Query checks the values, so most arrive as text. Group -> field -> (placeholder, help).
_OPTIONS: dict[str, dict[str, tuple[str | None, str]]] = {
    "question": {
        "k": ("N", f"How many itemsets to find in each window (default {DEFAULT_K})"),
        "min_utility": ("AMOUNT", "In place of -k: every itemset worth this much, such as 500 or 22%%"),
        "rank": ("|".join(RANKS), "utility: what earns most (default); excess: what earns most beyond chance"),
        "chance": (None, "With --rank utility: add the baskets expected by chance, and whether a row is confirmed"),
        "batch": ("SIZE", "Baskets in a batch, or a span: 15m, 1h, 1d, 1w, 1mo (default: everything in one window)"),
        "window": ("N", f"Batches in a window (default {Query.window})"),
        "measure": ("NAME", "What a line is worth: revenue, profit or units (default: the first that the data has)"),
    },
    "constraints": {
        "min_items": ("N", "Fewest items in an itemset"),
        "max_items": ("N", "Most items in an itemset"),
        "min_baskets": ("N", "Fewest baskets of the window that hold it"),
        "closed": (None, "Only itemsets that lose a basket when any item is added"),
        "with_items": ("ITEM", "Only itemsets with this item (repeatable)"),
        "without_items": ("ITEM", "Only itemsets without this item (repeatable)"),
        "where": ("COL=VALUE", "Only lines with this value in a kept column (repeatable)"),
        "roll_up": ("COL", "Mine a kept column, such as the category, in place of the items"),
        "without_orders": ("ORDER", "Leave out this order (repeatable)"),
    },
    "engine": {
        "engine": ("NAME", f"One of {', '.join(ENGINES)} (default {Query.engine})"),
        "threads": ("N", f"Threads for one window's search (default {Query.threads})"),
        "strategies": ("LIST", f"For thuds: some of {','.join(STRATEGIES)}, or none (default: all)"),
        "estimate": ("NAME", f"For thuds: one of {', '.join(ESTIMATES)} (default {Query.estimate})"),
        "max_seconds": ("S", f"Time allowed for one window (default {Query.max_seconds:g})"),
        "max_memory_mb": ("MB", f"Memory allowed for one window (default {Query.max_memory_mb})"),
        "max_nodes": ("N", f"For lattice: nodes allowed (default {Query.max_nodes})"),
    },
}
_FORMS: dict[str, dict[str, Any]] = {
    "closed": {"action": "store_true"},
    "chance": {"action": "store_true"},
    "with_items": {"action": "append"},
    "without_items": {"action": "append"},
    "without_orders": {"action": "append"},
    "where": {"action": "append", "type": _condition, "default": []},
    "strategies": {"type": _strategies},
    "max_seconds": {"type": float},
}


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    parser.epilog = "Example: thuds mine orders.csv -k 20 --batch 1w --window 4 --min-items 2 --max-items 3"
    parser.add_argument("--format", choices=("table", "jsonl", "csv", "html"), default="table", help="Default: table")
    parser.add_argument("--suggest", action="store_true", help="Choose the settings not given from the data")
    for title, options in _OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, (placeholder, described) in options.items():
            form: dict[str, Any] = _FORMS.get(name, {}) | ({"metavar": placeholder} if placeholder else {})
            group.add_argument(flag(name), dest=name, help=described, **form)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    query = _query(args)
    ledger = reading.read(args).ledger
    if args.suggest:
        query = _suggested(ledger, query, args)
    log = ledger.select(query)
    with ctrl_c_ends_at_once():
        from miner.mining.replay import Replay

        replay = Replay(log, query)
        if args.window and not query.batch:
            say("Note: --window has no effect without --batch: the whole input is one window.")
        for kernels in kernels_for(query):
            _warm_up(kernels)
        _print(_results(replay, args.format), query, args)


def _query(args: Namespace) -> Query:
    where: dict[str, list[str]] = {}
    for column, value in args.where:
        where.setdefault(column, []).append(value)
    query = Query.from_dict({each.name: getattr(args, each.name) for each in fields(Query)} | {"where": where})
    engine_for(query)  # before the files are read, which may take a while
    return query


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


def _warm_up(engine: str) -> None:
    from numba.core.event import Event, Listener, install_listener

    from miner.mining.driver import warm_up

    class Notice(Listener):
        due = sys.stderr.isatty()

        def on_start(self, event: Event) -> None:
            if self.due:
                self.due = False
                say(f"Compiling the {engine} engine for this machine. This happens once and can take a minute.")

        def on_end(self, event: Event) -> None:
            pass

    with install_listener("numba:compile", Notice()):
        warm_up(engine)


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
