"""`thuds inspect`: what was read, from which columns, and what became of every line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from miner.cli import reading
from miner.cli.console import as_flag, write, write_lines
from miner.data.amounts import amount, to_json
from miner.data.totals import top_items, totals
from miner.messages import Option, worded
from miner.readers import OptionError, Reading
from miner.results.display import aligned, labelled, number


def add_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    parser.add_argument("--format", choices=("table", "json"), default="table", help="Default: table")
    described = "Write the lines that were merged, cancelled or left out, with the reasons, as CSV"
    parser.add_argument("--left-out", type=Path, metavar="FILE", help=described)
    reading.add_options(parser)


def run(args: Namespace) -> None:
    if args.left_out:
        _check_left_out(args.left_out, [Path(name) for name in args.files + args.lookup])
    facts = _facts(reading.read(args, args.left_out))
    if args.format == "json":
        write(to_json(facts) + b"\n")
    else:
        write_lines([*_summary(facts), "", *_mapping(facts), "", *_reconciliation(facts), "", *_top_items(facts)])


def _check_left_out(path: Path, inputs: list[Path]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise OptionError("left_out", f"must be a file in a folder that exists, not {str(path)!r}")
    if path.exists() and any((each.exists() and path.samefile(each)) or path.is_relative_to(each) for each in inputs):
        raise OptionError("left_out", f"{str(path)!r} is being read, and would be overwritten")


def _facts(result: Reading) -> dict[str, Any]:
    ledger = result.ledger
    return {
        "lines": result.reconciliation.kept_lines,
        **totals(ledger),
        "totals": {name: amount(each.values.sum(), each.scale) for name, each in ledger.measures.items()},
        "mapping": result.mapping.to_dict(),
        "reconciliation": result.reconciliation.to_dict(),
        "top_items": list(top_items(ledger).values()),
        "notes": [worded(note, as_flag) for note in result.notes],
    }


def _summary(facts: dict[str, Any]) -> list[str]:
    rows = [(name.capitalize(), number(facts[name])) for name in ("lines", "baskets", "items")]
    rows += [(name.capitalize(), number(total)) for name, total in facts["totals"].items()]
    if facts["start"]:
        rows.append(("Time", f"{facts['start']} to {facts['end']}".replace("T", " ")))
    return aligned(rows, "<<")


def _mapping(facts: dict[str, Any]) -> list[str]:
    """The mapping as options that can be pasted into a command."""
    options = [
        " ".join(as_flag(Option(name, each)) for each in (choice if isinstance(choice, list) else [choice]))
        for name, choice in facts["mapping"].items()
        if choice not in ("", [])
    ]
    return ["Read as", *(f"  {option}" for option in options)]


def _reconciliation(facts: dict[str, Any]) -> list[str]:
    account = facts["reconciliation"]
    rows = [("Lines", account["measure"].capitalize(), "What became of them")]
    for entry in account["entries"]:
        fate = f"{entry['kind']}: {entry['reason']}" if entry["reason"] not in ("", entry["kind"]) else entry["kind"]
        rows.append((number(entry["lines"]), number(entry["value"]), fate))
    return aligned([*rows, (number(account["lines"]), number(account["value"]), "in all")], ">><")


def _top_items(facts: dict[str, Any]) -> list[str]:
    rows = [(number(top["value"]), labelled(top["item"], top["name"])) for top in facts["top_items"]]
    return aligned([(facts["measure"].capitalize(), "Top items"), *rows], "><")
