import csv
import io
import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest

from miner.cli import main
from miner.cli.console import flag
from miner.query import Query
from miner.readers import ReadOptions

THUDS = [sys.executable, "-c", "import sys, thudsweb.cli; sys.exit(thudsweb.cli.main())"]
ORDERS = """order,date,item,quantity,price,store
1,2024-01-01,tea,2,1.50,York
1,2024-01-01,milk,1,0.80,York
2,2024-01-09,tea,1,1.50,Leeds
3,2024-01-21,milk,2,0.80,York
3,2024-01-21,tea,1,1.50,York
3,2024-01-21,007,1,0.25,York
"""


@pytest.fixture
def thuds(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds orders.csv, and gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("orders.csv").write_text(ORDERS)

    def run(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def answers(output):
    return [[(row["items"], row["utility"]) for row in json.loads(line)["itemsets"]] for line in output.splitlines()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-k 2", [[(["milk", "tea"], 6.9), (["tea"], 6)]]),
        ("-k 1 --batch 1w --window 2", [[(["tea"], 4.5)], [(["007", "milk", "tea"], 3.35)]]),
        ("--min-utility 75%", [[(["milk", "tea"], 6.9)]]),
        ("--min-baskets 2 --max-items 1", [[(["tea"], 6), (["milk"], 2.4)]]),
        ("--with 007 --without milk --min-items 2", [[(["007", "tea"], 1.75)]]),
        ("--closed --with 007", [[(["007", "milk", "tea"], 3.35)]]),
        ("-k 1 --keep store --where store=Leeds", [[(["tea"], 1.5)]]),
        ("-k 1 --keep store --roll-up store --measure units", [[(["York"], 7)]]),
        ("-k 1 --without-order 1 --without-order 3 --threads 2", [[(["tea"], 1.5)]]),
        ("-k 1 --engine thuds --strategies miu,verify --estimate twu", [[(["milk", "tea"], 6.9)]]),
    ],
)
def test_options_reach_the_search(thuds, options, expected):
    status, output, _ = thuds(f"mine orders.csv --format jsonl {options}")
    assert (status, answers(output)) == (0, expected)


def test_every_setting_and_reading_option_has_a_flag(thuds):
    words = thuds("mine --help")[1].replace(",", " ").split()
    assert {flag(each.name) for each in (*fields(Query), *fields(ReadOptions))} <= set(words)


def test_the_table_csv_and_report_show_the_answer(thuds):
    heading, _, best, _ = thuds("mine orders.csv -k 1")[1].splitlines()
    assert heading.startswith("Window 0: 2024-01-01")
    assert list(map(float, best.split()[:2])) == [1, 6.9]
    assert best.endswith("milk + tea")
    (row,) = csv.DictReader(io.StringIO(thuds("mine orders.csv -k 1 --format csv")[1]))
    assert (row["items"], row["utility"], row["baskets"]) == ("milk + tea", "6.9", "2")
    page = thuds("mine orders.csv --format html")[1]
    assert page.lower().startswith("<!doctype html>")
    assert "orders.csv" in page


def test_inspect_accounts_for_the_file(thuds):
    Path("orders.csv").write_text(ORDERS + "4,2024-01-22,tea,-1,1.50,York\n")
    facts = json.loads(thuds("inspect orders.csv --returns drop --format json --left-out out.csv")[1])
    assert [facts[name] for name in ("lines", "baskets", "items", "total")] == [6, 3, 3, 8.65]
    assert (facts["mapping"]["price"], facts["reconciliation"]["lines"]) == ("price", 7)
    assert len(Path("out.csv").read_text().splitlines()) == 2
    assert "--price price" in thuds("inspect orders.csv")[1]


def test_a_simulated_shop_is_seeded_and_can_be_piped_in(thuds, monkeypatch):
    lines = thuds("simulate --baskets 300 --items 50 --seed 1")[1]
    assert lines == thuds("simulate --baskets 300 --items 50 --seed 1")[1]
    assert lines != thuds("simulate --baskets 300 --items 50 --seed 2")[1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert json.loads(thuds("inspect - --format json")[1])["baskets"] == 300


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("mine missing.csv", "missing.csv"),
        ("mine '\x1b[2J\n.csv'", "\\u001b[2J\\u000a.csv"),
        ("mine orders.csv -k 0", "-k: must be a whole number"),
        ("mine orders.csv -k 3 --min-utility 5", "-k: give either"),
        ("mine orders.csv --batch fortnight", "--batch: must be"),
        ("mine orders.csv --min-items 3 --max-items 2", "--max-items:"),
        ("mine orders.csv --with tea --without tea", "--without:"),
        ("mine orders.csv --without-order 9", "--without-order:"),
        ("mine orders.csv --where York", "--where: must be COL=VALUE"),
        ("mine orders.csv --engine apriori", "--engine:"),
        ("mine orders.csv --max-seconds nan", "--max-seconds:"),
        ("mine orders.csv --item colour", "--item:"),
        ("mine orders.csv --returns keep", "--returns:"),
        ("mine orders.csv --format xml", "--format:"),
        ("mine orders.csv --top 3", "--top"),
        ("mine", "FILE"),
        ("inspect orders.csv --left-out ./orders.csv", "--left-out:"),
        ("inspect orders.csv --left-out nowhere/out.csv", "--left-out:"),
        ("simulate --baskets 0", "--baskets:"),
        ("simulate --baskets 5 --items 0", "--items:"),
        ("simulate --baskets 5 --seed -1", "--seed:"),
    ],
)
def test_bad_input_exits_2_with_one_line_that_names_the_cause(thuds, command, named):
    status, output, messages = thuds(command)
    assert (status, output, len(messages.splitlines())) == (2, "", 1)
    assert named in messages
    assert Path("orders.csv").read_text() == ORDERS


def test_an_empty_answer_is_explained(thuds):
    status, output, messages = thuds("mine orders.csv --min-baskets 9 --format jsonl")
    assert (status, answers(output)) == (0, [[]])
    assert "no itemset qualifies" in messages


def test_an_unknown_item_is_mentioned_once(thuds):
    status, output, messages = thuds("mine orders.csv --without coffee --batch 1 --window 1 --format jsonl")
    assert (status, len(answers(output)), messages.count("coffee")) == (0, 3, 1)


def test_a_window_over_its_budget_names_the_option(thuds):
    status, output, messages = thuds("mine orders.csv --engine lattice --max-nodes 1 --format jsonl")
    assert (status, json.loads(output)["complete"]) == (0, False)
    assert "--max-nodes" in messages


@pytest.mark.parametrize("options", ["mine", "mine --format jsonl", "inspect"])
def test_text_from_a_file_cannot_drive_the_terminal(tmp_path, options):
    (tmp_path / "orders.csv").write_text(
        ORDERS + "4,2024-01-22,milk,1,0.80,York\n" * 50 + "5,2024-01-22,t\x1b]0;e\x07\x9b2J\u202ea,1,9,York\n"
    )
    screen, terminal = pty.openpty()
    with subprocess.Popen([*THUDS, *options.split(), tmp_path / "orders.csv"], stdout=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert "2J\\u202ea" in shown.decode()
    assert not set("\x1b\x07\x9b\u202e") & set(shown.decode())


@pytest.mark.parametrize("stop", ["close the pipe", "press Ctrl-C"])
def test_a_long_run_ends_quietly(thuds, stop):
    Path("shop.csv").write_text(thuds("simulate --baskets 5000")[1])
    command = [*THUDS, "mine", "shop.csv", "--batch", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"Window 0")
        if stop == "close the pipe":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == (141 if stop == "close the pipe" else -signal.SIGINT)
        assert all(line.startswith(b"Note:") for line in process.stderr)


@pytest.mark.parametrize("command", [["--help"], ["mine", "--help"]])
def test_help_loads_nothing_heavy(command):
    result = subprocess.run([THUDS[0], "-X", "importtime", *THUDS[1:], *command], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "usage: thuds" in result.stdout
    assert "argparse" in loaded
    assert not {"numba", "duckdb", "django", "plotly", "tqdm"} & loaded
