"""Small files that would take very much memory or time to read, each with words that its refusal must hold."""

import gzip
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.miner.readers.test_formats import deflate64_zip, edited, saved


def parquet_of_one_value(length, rows):
    item = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), ["x" * length])
    table = pa.table({"order": np.zeros(rows, np.int8), "item": item})
    pq.write_table(table, buffer := io.BytesIO(), compression="zstd", dictionary_pagesize_limit=2**30)
    return buffer.getvalue()


def _repeated_string():
    strings = b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>%s</t></si></sst>'
    book = edited(
        saved([["order", "item"]]), b"</sheetData>", b'<row><c t="s"><v>0</v></c></row>' * 9000 + b"</sheetData>"
    )
    with zipfile.ZipFile(buffer := io.BytesIO(book), "a") as archive:
        archive.writestr("xl/sharedStrings.xml", strings % (b"x" * 10**6))
    return buffer.getvalue()


def _nested(depth):
    return b'{"order": 1, "item": "tea", "more": %s1%s}\n' % (b'{"a": ' * depth, b"}" * depth)


def _many_keys(record):
    return "".join(json.dumps(record(number)) + "\n" for number in range(100_000)).encode()


OVERSIZED = {
    "nested 900 deep": (lambda: _nested(900), "nested more than 32"),
    "nested a million deep, further down": (lambda: _nested(1) * 3 + _nested(10**6), "nested more than 32"),
    "nested arrays": (lambda: b"[" * 10**6 + b"]" * 10**6, "nested more than 32"),
    "distinct keys": (lambda: _many_keys(lambda n: {"order": n, f"key{n}": 1}), "5,000 different keys"),
    "distinct inner keys": (lambda: _many_keys(lambda n: {"id": n, "items": {f"k{n}": 1}}), "5,000 different keys"),
    "an endless record": (lambda: gzip.compress(b'{"order": 1, "item": "%s"}' % (b"x" * 2**26), 1), "record of over"),
    "an endless line": (lambda: deflate64_zip(b"order,item\n1," + b"x" * 2**22), "line 2 is longer"),
    "one long value in every row": (lambda: parquet_of_one_value(2**22, 10**5), "record 1 is 4,194,"),
    "a far cell": (lambda: edited(saved([["order", "item"], [1, "tea"]]), b'r="B2"', b'r="XFD1048576"'), "workbook"),
    "one long string in every cell": (_repeated_string, "MB of memory"),
}
