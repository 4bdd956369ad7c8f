"""Shop exports, read as they are: files -> table -> mapping -> lines -> ledger, with every line accounted for."""

from miner.readers.api import has_history, preview, read
from miner.readers.errors import EarlierFilesNeeded, OptionError, Question
from miner.readers.mapping.vendors import PROFILES
from miner.readers.options import CHOICES, HELP, LIST_ROLES, ROLES, Limits, ReadOptions
from miner.readers.reading import REPEATED, Preview, Reading, Reconciliation, ReconciliationEntry
from miner.readers.sources import FILE_OPTIONS, FORMAT_OPTIONS, InputFile

__all__ = [
    "CHOICES",
    "FILE_OPTIONS",
    "FORMAT_OPTIONS",
    "HELP",
    "LIST_ROLES",
    "PROFILES",
    "REPEATED",
    "ROLES",
    "EarlierFilesNeeded",
    "InputFile",
    "Limits",
    "OptionError",
    "Preview",
    "Question",
    "ReadOptions",
    "Reading",
    "Reconciliation",
    "ReconciliationEntry",
    "has_history",
    "preview",
    "read",
]
