"""The files of one reading, opened each with its own options, and sorted into sales and lookup tables."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from miner.errors import InputError
from miner.readers.errors import OptionError
from miner.readers.formats.containers import Unpacker
from miner.readers.mapping.vocabulary import plain
from miner.readers.options import LIST_ROLES, ROLES, Limits, ReadOptions
from miner.readers.sources import FILE_OPTIONS, FORMAT_OPTIONS, InputFile
from miner.readers.tables.classification import classify, has_sales_columns, open_files
from miner.readers.tables.database import Database
from miner.readers.tables.dialect import EmptyFile, Layout
from miner.readers.tables.table import File, Table

_PER_DELIVERY = 2**20


@dataclass(eq=False)
class Export:
    """`own` are the options for this file alone. `number` is the place of its source among those given."""

    file: File
    own: dict[str, Any]
    delivery: int
    number: int


@dataclass
class LookupTable:
    """Files with the same columns. `ranks` say how new each is, on the scale of `Exports.ranks`."""

    table: Table
    ranks: list[int]
    is_given: bool


class Exports:
    """`model` is the layout of the sales that these files are appended to, if there are any."""

    def __init__(self, database: Database, options: ReadOptions, limits: Limits, preview: bool) -> None:
        self.database, self.options, self.limits = database, options, limits
        self.unpacker = Unpacker(database, options, limits, preview)
        self.notes = self.unpacker.notes
        self.sales: list[Export] = []
        self.is_partial = False

    def open(
        self,
        sources: list[Any],
        lookups: list[Any],
        own: dict[str, Any],
        model: Layout | None,
        shown: Collection[InputFile],
    ) -> None:
        """`own` goes for every file of sales here. A preview skips none of the sources that are `shown`."""
        marked = [each for each in sources if isinstance(each, InputFile) and each.is_lookup]
        self._own, self._is_appended, self._shown = own, model is not None, shown
        numbered = [(n, each) for n, each in enumerate(sources) if not (isinstance(each, InputFile) and each.is_lookup)]
        exports = self._open(self.unpacker, numbered, self.options, self.notes)
        self.sales, beside = _sort_out(exports, model)
        if cut := [each.file.part.name for each in beside if each.file.part.cut]:
            # These turn out to be lookup tables, of which even a preview needs every row.
            unpacker = Unpacker(self.database, self.options, self.limits, preview=True, whole=cut)
            wanted = {(each.number, each.file.part.name) for each in beside}
            again = self._open(unpacker, numbered, self.options, [])
            beside = [each for each in again if (each.number, each.file.part.name) in wanted]
        self.is_partial = self.unpacker.skipped_files or any(each.file.part.cut for each in self.sales)
        self._own, options = {}, ReadOptions(shape="lines", encoding=self.options.encoding)
        self._given = self._open(
            Unpacker(self.database, options, self.limits), [*enumerate(lookups + marked)], options, self.notes
        )
        self._beside = beside

    def _open(
        self, unpacker: Unpacker, sources: list[tuple[int, Any]], options: ReadOptions, notes: list[str]
    ) -> list[Export]:
        exports, empty = [], None
        runs = groupby(sources, lambda numbered: self._own | _own_options(numbered[1]))
        for own, run in runs:
            formats = replace(options, **{option: own[option] for option in FORMAT_OPTIONS if option in own})
            origins = {}
            for number, source in run:
                delivery = source.delivery if isinstance(source, InputFile) else 0
                may_differ = "sheet" not in own and (self._is_appended or delivery > 0)
                # A preview reads no more of a long series of files than its start.
                is_shown = isinstance(source, InputFile) and source in self._shown
                opener = Unpacker(self.database, formats, self.limits, unpacker.preview) if is_shown else unpacker
                for part in _parts(opener, source, formats, may_differ):
                    origins[part.path] = part, delivery, number
                if is_shown:
                    unpacker.sheets = opener.sheets
            try:
                files = open_files([part for part, *_ in origins.values()], formats, self.limits, notes)
            except EmptyFile as error:
                notes.append((empty := error).message)
            else:
                exports += [Export(file, own, *origins[file.part.path][1:]) for file in files]
        if empty and not exports:
            raise empty
        return exports

    def ranks(self, exports: Collection[Export]) -> list[int]:
        """The files' places in time: by delivery, and within one in the order given."""
        places = {each: place for place, each in enumerate(self.sales)}
        return [each.delivery * _PER_DELIVERY + places[each] for each in exports]

    def lookup_tables(self, earlier: list[File]) -> list[LookupTable]:
        """`earlier` are the tables of the sales that these files are appended to."""
        alike: dict[object, list[Export]] = defaultdict(list)
        for each in [*(Export(file, {}, -1, -1) for file in earlier), *self._given, *self._beside]:
            layout = each.file.layout
            alike[(layout.header, frozenset(map(plain, layout.names)))].append(each)
        given = set(self._given)
        tables = []
        for exports in alike.values():
            exports.sort(key=lambda each: each.delivery)
            ranks: list[int] = []
            for delivery, run in groupby(exports, lambda each: each.delivery):
                count, sales = len(list(run)), [each for each in self.sales if each.delivery == delivery]
                # As many tables as files of sales go with them one for one.
                ranks += self.ranks(sales) if count == len(sales) > 1 else [delivery * _PER_DELIVERY] * count
            table = Table([each.file for each in exports], self.limits)
            tables.append(LookupTable(table, ranks, any(each in given for each in exports)))
        return tables


def _own_options(source: Any) -> dict[str, Any]:
    own = source.options.to_dict() if isinstance(source, InputFile) and source.options else {}
    if wrong := [option for option in own if option not in FILE_OPTIONS]:
        raise OptionError(wrong[0], "holds for all the files or for none")
    return own


def _parts(unpacker: Unpacker, source: Any, options: ReadOptions, may_differ: bool) -> list[Any]:
    unpacker.options = options
    try:
        return unpacker.parts(source)
    except OptionError as error:
        if error.option != "sheet" or not may_differ:
            raise
    unpacker.options = replace(options, sheet=None)  # sheets are often named after their month
    return unpacker.parts(source)


def _sort_out(exports: list[Export], model: Layout | None) -> tuple[list[Export], list[Export]]:
    """The first delivery shows what sales look like. A later file is sales if it is alike, or has their columns."""
    if not exports and not model:
        raise InputError("No file was given.")
    sales, beside = [], []
    deliveries = [list(run) for _, run in groupby(exports, lambda each: each.delivery)]
    first = None
    if not model:  # the first delivery's sales may have been taken out, and its lookup tables left
        first = next(
            (run for run in deliveries if any(has_sales_columns(each.file.layout) for each in run)), deliveries[0]
        )
        model = classify([each.file for each in first])[0][0].layout
    for delivery in deliveries:
        files = [each.file for each in delivery]
        alike = {file.part.path: file for file in classify(files, None if delivery is first else model)[0]}
        for each in delivery:
            is_mapped = len(delivery) == 1 and any(each.own.get(role) for role in (*LIST_ROLES, *ROLES))
            if file := alike.get(each.file.part.path):
                sales.append(replace(each, file=file))
            elif delivery is not first and (is_mapped or has_sales_columns(each.file.layout)):
                sales.append(each)
            else:
                beside.append(each)
    return sales, beside
