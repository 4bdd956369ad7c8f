"""The files and reading options that `mine` and `inspect` share."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path
from threading import Thread
from typing import Any

from miner import readers
from miner.cli.console import Progress, as_flag, flag, say
from miner.messages import worded
from miner.readers import CHOICES, HELP, LIST_ROLES, ROLES, Reading, ReadOptions


def add_options(parser: ArgumentParser) -> None:
    kinds = "CSV, Excel, Parquet, JSON Lines or SPMF; also gzip, zip or a folder; - is standard input"
    parser.add_argument("files", nargs="+", metavar="FILE", help=kinds)
    columns = parser.add_argument_group("columns", 'By name, or by position from 1. Guessed unless named; "" for none.')
    reading = parser.add_argument_group("reading")
    for name in (each.name for each in fields(ReadOptions)):
        group = columns if name in (*ROLES, *LIST_ROLES) else reading
        described = HELP[name].replace("%", "%%") + (" (repeatable)" if name in LIST_ROLES else "")
        group.add_argument(flag(name), help=described, **_form(name))
    described = "Table of times, prices, costs or names to join (repeatable)"
    reading.add_argument("--lookup", action="append", default=[], metavar="FILE", help=described)


def _form(name: str) -> dict[str, Any]:
    if name in LIST_ROLES:
        return {"action": "append", "metavar": "COL"}
    if name in ROLES:
        return {"metavar": "COL"}
    if name in CHOICES:
        return {"metavar": "|".join(CHOICES[name])}
    if name == "header":
        return {"action": BooleanOptionalAction}
    return {"action": "store_true"} if name == "skip_unreadable" else {}


def read(args: Namespace, left_out: Path | None = None, meanwhile: Thread | None = None) -> Reading:
    """`meanwhile` is started once the files are open. Until then, reading needs the GIL itself."""

    def show(done: float, stage: str) -> None:
        if meanwhile and done and not meanwhile.ident:
            meanwhile.start()
        progress.show(done, stage)

    options = ReadOptions.from_dict({each.name: getattr(args, each.name) for each in fields(ReadOptions)})
    sources = [sys.stdin.buffer if name == "-" else Path(name) for name in args.files]
    lookups = [Path(name) for name in args.lookup]
    with Progress("Reading", 1) as progress:
        try:
            reading = readers.read(
                sources, options, lookups=lookups, appendable=False, left_out=left_out, progress=show
            )
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's form of Ctrl-C
                raise KeyboardInterrupt from None
            raise
    for note in reading.notes:
        say(f"Note: {worded(note, as_flag)}")
    return reading
