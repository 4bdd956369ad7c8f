"""The commands that need no server. Only the command that was asked for is imported."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from miner.cli.console import Parser, as_flag, say
from miner.errors import MinerError
from miner.messages import worded

# Each is a module of this package, with `add_options(parser)` and `run(args)`.
COMMANDS = {
    "mine": "Print the top bundles of each window of a transaction log.",
    "offers": "Print what to offer with each item of a transaction log.",
    "compare": "Print what changed between two periods or stores, and whether it is real.",
    "inspect": "Show how a transaction log is read, and account for every line.",
    "simulate": "Print the order lines of a simulated shop as CSV.",
}

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str]) -> int:
    """Run the command named by `argv[0]`, one of COMMANDS, and give its exit status."""
    # Sweeping up numba's objects on the way out would add a fifth to a small job.
    atexit.register(gc.freeze)
    # So would looking through them for cycles while they load, and one such pause outlasts many windows.
    gc.set_threshold(100_000)
    name, *arguments = argv
    parser = Parser(prog=f"thuds {name}", description=COMMANDS[name])
    try:
        command = import_module(f"{__name__}.{name}")
        command.add_options(parser)
        command.run(parser.parse_intermixed_args(arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _abandon_output()
        return PIPE_CLOSED
    except MinerError as error:
        say(f"{parser.prog}: {worded(error.message, as_flag)}")
        return BAD_INPUT
    except OSError as error:
        _abandon_output()
        say(f"{parser.prog}: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        return FAILED
    except MemoryError:
        say(f"{parser.prog}: The machine ran out of memory.")
        return FAILED
    return 0


def _abandon_output() -> None:
    # Python would try once more, on exit, to write what is still in the buffer, and complain.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
