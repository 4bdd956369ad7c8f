"""Many files at once: which of them are sales, which are empty, and which only came along."""

from dataclasses import replace
from itertools import compress
from operator import not_

from miner.errors import InputError
from miner.readers.formats.text import Part
from miner.readers.mapping.vocabulary import named, plain, roles_named
from miner.readers.options import Limits, ReadOptions
from miner.readers.tables.column_groups import without_number
from miner.readers.tables.dialect import SAMPLE_ROWS, EmptyFile, Layout, find_layout
from miner.readers.tables.table import File

_ESSENTIAL = {"order", "item"}
# What another sheet may supply, each with whatever else would do in its place.
_FROM_SHEETS = [
    ("time",),
    ("price", "value"),
    ("unit_profit", "price", "value"),
    ("cost", "profit"),
    ("order_discount",),
    ("refund",),
    ("name",),
    ("category",),
    ("brand",),
]


def open_files(parts: list[Part], options: ReadOptions, limits: Limits, notes: list[str]) -> list[File]:
    """Once there is enough of a sample, files that start alike share one layout, and so are read in one scan."""
    files: list[File] = []
    top, sampled = "", 0
    spare, parts = [part for part in parts if part.spare], [part for part in parts if not part.spare]
    for part in parts:
        last = files[-1].layout if sampled >= SAMPLE_ROWS and part.origin == files[-1].part.origin else None
        if last and top and part.head(len(top)).startswith(top):
            files.append(File(part, last))
            continue
        try:
            layout = find_layout(part, options, limits)
        except EmptyFile as error:
            if part is parts[-1] and not files:
                raise
            notes.append(error.message)
            continue
        sampled += len(layout.rows)
        files.append(File(part, last if last and replace(last, rows=[]) == replace(layout, rows=[]) else layout))
        top = "".join(f"{line}\n" for line in part.head(2**16).split("\n")[: layout.skip]) if layout.header else ""
    return files + _useful_sheets(spare, files, limits)


def _useful_sheets(parts: list[Part], sales: list[File], limits: Limits) -> list[File]:
    """A workbook's other sheets that have something the lines lack. A summary or a list of returns has not."""
    known = {name for file in sales if parts for name in file.layout.names}
    lacking = [signs for signs in _FROM_SHEETS if not any(named(sign, known) for sign in signs)]
    useful = []
    for part in parts:
        try:
            layout = find_layout(part, ReadOptions(shape="lines"), limits)
        except InputError:
            continue
        roles = roles_named(layout.names)
        names = [*layout.names, *("product name" for name in layout.names if plain(name) == "name" and "item" in roles)]
        adds = any(named(signs[0], names) for signs in lacking) or roles >= {"order", "time", "status"}
        if adds and not has_sales_columns(layout):
            useful.append(File(part, layout))
    return useful


def has_sales_columns(layout: Layout) -> bool:
    return roles_named(layout.names) >= _ESSENTIAL


def classify(files: list[File], model: Layout | None = None) -> tuple[list[File], list[File]]:
    """The files of sales, and the others that came with them. `model` is the layout of earlier sales."""

    def likelihood(file: File) -> tuple[bool, bool, int]:
        return not file.part.spare, has_sales_columns(file.layout), file.part.path.stat().st_size

    model = model or max(files, key=likelihood).layout
    files = [file._replace(layout=_continuing(model, file.layout)) for file in files]
    sales = [not file.part.spare and _is_alike(model, file.layout) for file in files]
    return list(compress(files, sales)), list(compress(files, map(not_, sales)))


def _continuing(model: Layout, layout: Layout) -> Layout:
    """A long export that was cut into pieces has its header in the first one only."""
    has_digits = any(map(str.isdigit, "".join(layout.rows[0])))
    if model.header and not layout.header and has_digits and len(layout.names) == len(model.names) > 2:
        return replace(layout, names=model.names, header=True)
    return layout


def _is_alike(model: Layout, layout: Layout) -> bool:
    if not (layout.header and model.header):
        return layout.header == model.header and layout.spmf == model.spmf
    # One export may have more numbered groups of columns than another.
    ours, theirs = ({plain(without_number(name)) for name in each.names} for each in (model, layout))
    mostly_same = 2 * len(ours & theirs) > max(len(ours), len(theirs))
    roles = roles_named(ours)
    is_translated = len(ours) == len(theirs) and roles == roles_named(theirs) > _ESSENTIAL
    return is_translated or (mostly_same and roles & _ESSENTIAL <= roles_named(theirs))
