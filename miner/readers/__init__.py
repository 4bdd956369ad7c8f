"""Shop exports, read as they are: files -> table -> mapping -> lines -> ledger, with every line accounted for."""

from miner.readers.api import preview, read
from miner.readers.errors import EarlierFilesNeeded, OptionError, Question
from miner.readers.mapping.vendors import PROFILES
from miner.readers.options import CHOICES, HELP, LIST_ROLES, ROLES, Limits, ReadOptions
from miner.readers.reading import Entry, Preview, Reading, Reconciliation
from miner.readers.sources import FILE_OPTIONS, Source

__all__ = [
    "CHOICES",
    "FILE_OPTIONS",
    "HELP",
    "LIST_ROLES",
    "PROFILES",
    "ROLES",
    "EarlierFilesNeeded",
    "Entry",
    "Limits",
    "OptionError",
    "Preview",
    "Question",
    "ReadOptions",
    "Reading",
    "Reconciliation",
    "Source",
    "preview",
    "read",
]
