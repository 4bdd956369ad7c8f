"""The examples of the README and the manual run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

from miner.cli import main

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PYTHON = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^ *thuds ((?:mine|inspect|offers|compare) orders\.csv[^|>#\\\n]*)$", re.MULTILINE)


@pytest.fixture(autouse=True)
def orders(tmp_path, monkeypatch, capsys):
    """The files that the examples read."""
    monkeypatch.chdir(tmp_path)
    main(["simulate", "--baskets", "3000"])
    heading, *lines = capsys.readouterr().out.splitlines(keepends=True)
    for name, part in {"orders": lines, "january": lines[:5000], "february": lines[4000:]}.items():
        Path(f"{name}.csv").write_text(heading + "".join(part), "utf-8")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if PYTHON.search(text)])
def test_python_examples(page):
    names = {}
    for example in PYTHON.findall(PAGES[page]):
        exec(compile(example, page, "exec"), names)


@pytest.mark.parametrize("command", sorted({found for text in PAGES.values() for found in COMMAND.findall(text)}))
def test_commands(command, capsys):
    assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out
