"""The terminal: messages and progress on standard error, results on standard output, and Ctrl-C."""

import argparse
import re
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from miner.messages import Option

# Codes that move the cursor, retitle the window or reverse the text, and halves of surrogate pairs.
_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_A_LINE = re.compile(rf"[{_CONTROLS}\t\n\r]")
_IN_LINES = re.compile(rf"[{_CONTROLS}]|\r(?!\n)")

_SHORT_FLAGS = {
    "k": "-k",
    "with_items": "--with",
    "for_items": "--for",
    "without_items": "--without",
    "without_orders": "--without-order",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation would change its meaning when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message.removeprefix('argument ')}. See `{self.prog} --help`.")
        self.exit(2)


def flag(setting: str) -> str:
    """The option that sets a field of `Query` or of `ReadOptions`."""
    return _SHORT_FLAGS.get(setting, "--" + setting.replace("_", "-"))


def as_flag(option: Option) -> str:
    """An option as it would be typed."""
    name, value = option
    if isinstance(value, str):
        return f"{flag(name)} {shlex.quote('tab' if value == chr(9) else value)}"
    return flag(f"no_{name}" if value is False else name)


def visible(line: str) -> str:
    """One line that a terminal will show and not obey."""
    return _IN_A_LINE.sub(_spelled_out, line)


def _spelled_out(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"  # as JSON spells it, so JSON stays valid


def say(message: str) -> None:
    print(visible(message), file=sys.stderr, flush=True)


def write(output: bytes) -> None:
    """To standard output, at once. A file or a pipe gets exactly these bytes."""
    if sys.stdout.isatty():
        output = _IN_LINES.sub(_spelled_out, output.decode()).encode()
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def write_lines(lines: list[str]) -> None:
    write("".join(f"{visible(line)}\n" for line in lines).encode())


class Progress:
    """A bar on standard error, if that is a terminal. It shows after a moment and leaves nothing behind."""

    def __init__(self, label: str, total: float, unit: str = "") -> None:
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            counts = f" {{n_fmt}}/{{total_fmt}} {unit}," if unit else ""
            layout = "{desc} {percentage:3.0f}% |{bar}|" + counts + " {remaining} left"
            self._bar = tqdm(desc=label, total=total, bar_format=layout, leave=False, delay=0.2, miniters=0)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, done: float, label: str | None = None) -> None:
        if self._bar is not None:
            self._bar.desc = visible(label) if label else self._bar.desc
            self._bar.update(done - self._bar.n)

    def make_room(self) -> None:
        """Wipe the bar before something else is printed. The next `show` draws it again."""
        if self._bar is not None:
            self._bar.clear()


@contextmanager
def ctrl_c_ends_at_once() -> Iterator[None]:
    """For work with nothing to clean up. Python's own handler would wait for a compiled search to return."""
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
