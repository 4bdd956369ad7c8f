"""The same sales in every encoding and container give the same baskets."""

import bz2
import csv
import io
import json
import lzma
import struct
import tarfile
import zipfile
import zlib
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import inflate64
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from miner.errors import InputError
from miner.readers import OptionError, ReadOptions, preview, read
from tests.miner.readers.plain import baskets, times
from tests.miner.readers.test_containers import BASKETS, HEADER, TEXT, zipped

ITEMS = {
    "cp1252": ["£3 voucher", "Kid’s mug", "Café crème", "Crêpe,Pâté", "Caffè,Tiramisù", "12½ inch", "Mug®", "Öl"],
    "windows-1252": ["Þorskur,Brauð,Mjólk", "Tè verde,Ragù,Baccalà,Babà al rum,Bignè,Supplì,Caffè,Purè,Novità,Frappè"],
    "cp1250": ["Mąka,Masło,Żurek", "Řízek,Čaj,Pečivo", "Tejföl,Szőlő"],
    "cp1251": ["Чай", "Молоко,Хлеб,Сыр"],
    "cp1253": ["Γάλα,Ψωμί,Τυρί"],
    "cp1254": ["Çay,Şeker,Yoğurt,Fıstık", "Çay,Şeker,Yoğurt"],
    "cp1255": ["חלב,לחם,גבינה"],
    "cp1256": ["حليب,خبز,شاي"],
    "cp874": ["นมสด,ขนมปัง"],
    "cp932": ["緑茶,おにぎり", "コーヒー"],
    "gb18030": ["可口可乐,矿泉水,方便面,大米"],
    "cp950": ["牛奶,麵包,綠茶"],
    "cp949": ["우유,녹차,라면"],
    "utf-16-le": ["Tea", "Молоко"],
    "utf-16-be": ["Молоко"],
    "utf-32": ["Crème"],
}


@pytest.mark.parametrize(("encoding", "items"), [(name, each) for name, lists in ITEMS.items() for each in lists])
def test_encodings_are_detected(load, encoding, items):
    lines = "".join(f"{order},{item},2.50\n" for order in range(30) for item in [*items.split(","), "Jam"])
    assert set(load((HEADER + lines).encode(encoding)).ledger.catalog.labels) == {*items.split(","), "Jam"}


def test_a_preview_shows_the_encoding_but_does_not_fix_it_for_later_files(write):
    path = write((HEADER + "1,Молоко,1\n").encode("cp1251"))
    seen = preview(path)
    assert (seen.encoding, seen.mapping.encoding) == ("cp1251", None)
    assert baskets(preview(path, ReadOptions(encoding="cp1252")).reading) == [{"Ìîëîêî": 1}]


def test_a_change_of_encoding_far_down_is_named_by_its_line(load):
    with pytest.raises(OptionError, match="line 400005 is not utf-8"):
        load((TEXT + "3,Tea,1\n" * 400_000).encode() + "4,Crème,1\n".encode("cp1252"))


def deflate64_zip(data):
    deflater = inflate64.Deflater()
    packed = deflater.deflate(data) + deflater.flush()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("orders.csv", packed)
    content = bytearray(buffer.getvalue())
    for method in (8, content.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", content, method, 9)
        struct.pack_into("<III", content, method + 6, zlib.crc32(data), len(packed), len(data))
    return bytes(content)


def tarred(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("./orders.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PACKERS = {
    "bzip2 at level 1": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "zstandard in two frames": lambda data: zstandard.compress(data[:20]) + zstandard.compress(data[20:]),
    "deflate64": deflate64_zip,
    "tar": tarred,
    "zip in a zip": lambda data: zipped({"inner.zip": zipped({"orders.csv": data})}),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_files_are_read_whole_or_called_damaged(load, packer):
    packed = PACKERS[packer]((TEXT + "".join(f"{order},Jam,1\n" for order in range(3, 30_000))).encode())
    assert baskets(load(packed)) == BASKETS + [{"Jam": 1}] * 29_997
    with pytest.raises(InputError, match="damaged or cut short"):
        load(packed[: len(packed) // 2] + packed[len(packed) // 2 + 50 :])
    with pytest.raises(InputError, match="damaged or cut short"):
        load(packed[: len(packed) // 2])


def saved(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def edited(workbook, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    return zipped({name: content.replace(old, new) for name, content in members.items()})


@pytest.mark.parametrize(("stored", "values"), [(b"<v />", [13, 18]), (b"<v>0</v>", [13, 18]), (b"<v>7</v>", [7, 7])])
def test_formulas_are_calculated_unless_they_have_results(load, stored, values):
    rows = [["Order", "Item", "Qty", "Price", "Total"], [1, "Tea", 2, 6.5, "=C2*D2"], [1, "Mug", 1, 18, "=ROUND(D3,2)"]]
    reading = load(edited(saved(rows), b"<v />", stored), value="Total")
    assert baskets(reading) == [dict(zip(["Tea", "Mug"], values, strict=True))]


def test_a_merged_cell_belongs_to_each_of_its_rows(load):
    day = datetime(2025, 1, 13)
    lines = [[1, day, "Tea", 13], [None, day, "Crème", 18], [2, day, "Tea", 6.5]]
    rows = [[None, "Sales"], *([None, *row] for row in [["Order", "Date", "Item", "Value"], *lines])]
    assert baskets(load(saved(rows, ["B1:E1", "B3:B4"]))) == BASKETS


@pytest.mark.parametrize("zone", [ZoneInfo("America/Los_Angeles"), timezone(-timedelta(hours=3, minutes=30))])
@pytest.mark.parametrize("form", ["parquet", "nested", "arrow-typed", "objects", "polars"])
def test_zoned_times_stay_on_the_shops_clock(tmp_path, zone, form):
    moments = [datetime(2025, month, 13, 20, 30, tzinfo=zone) for month in (1, 7)]
    table = pa.table({"order": [1, 2], "item": ["Tea", "Mug"], "date": moments})
    if form == "nested":
        table = table.drop_columns("date").append_column("sale", pa.array([{"date": each} for each in moments]))
    pq.write_table(table, source := tmp_path / "orders.parquet")
    if form == "arrow-typed":
        source = table.to_pandas(types_mapper=pd.ArrowDtype)
    elif form == "objects":
        source = table.to_pandas().astype(object)
    elif form == "polars":
        source = pl.DataFrame(
            {"order": [1, 2], "item": ["Tea", "Mug"], "date": [t.replace(tzinfo=None) for t in moments]}
        )
        source = source.with_columns(pl.col("date").dt.replace_time_zone("Asia/Kolkata"))
    reading = read(source, ReadOptions(time="sale.date" if form == "nested" else None))
    assert times(reading) == ["2025-01-13 20:30:00", "2025-07-13 20:30:00"]


def api_orders(count):
    lines = [{"name": "Tea", "quantity": 1, "price": 13}, {"name": "Crème", "quantity": 1, "price": 18}]
    return [{"order_id": number, "note": "x" * 900, "line_items": lines} for number in range(count)]


WRAPPERS = {
    "one line": lambda orders: json.dumps({"orders": orders}),
    "indented": lambda orders: json.dumps({"count": 1, "orders": orders, "links": [{"rel": "next"}]}, indent=1),
    "deeper": lambda orders: json.dumps({"data": {"orders": orders, "more": False}, "cost": {"points": 1}}),
    "pages": lambda orders: "".join(json.dumps({"orders": page}) + "\n" for page in (orders[:9], [], orders[9:])),
    "indented records": lambda orders: "\n".join(json.dumps(order, indent=1) for order in orders),
    "NaN": lambda orders: "\n".join(json.dumps(order | {"weight": float("nan")}) for order in orders),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_large_json_is_read_however_it_is_wrapped(write, wrapper):
    count = 18_000 if wrapper == "one line" else 1_500
    path = write(WRAPPERS[wrapper](api_orders(count)).encode())
    assert baskets(read(path)) == [{"Tea": 13, "Crème": 18}] * count
    assert baskets(preview(path).reading)[0] == {"Tea": 13, "Crème": 18}


def test_an_array_of_baskets(load):
    assert baskets(load('[["tea", "mug"], ["tea"]]')) == [{"tea": 1, "mug": 1}, {"tea": 1}]


def test_a_long_field_needs_no_process_wide_setting(load):
    reading = load(f'order,item,note\n1,Tea,"{"x" * 200_000}\nmore"\n')
    assert (baskets(reading), csv.field_size_limit()) == ([{"Tea": 1}], 131_072)


def test_spmf_below_any_number_of_item_names(write):
    names = "".join(f"@ITEM={item}=Product number {item}\n" for item in range(50_000))
    path = write(names + "1 2:5:2 3\n2 7:4:3 1\n")
    for reading in (read(path), preview(path).reading):
        assert baskets(reading) == [{"1": 2, "2": 3}, {"2": 3, "7": 1}]
        assert reading.ledger.catalog.name(0) == "Product number 1"


@pytest.mark.parametrize("count", [1, 3])
def test_an_orders_other_lists_are_not_taken_for_the_records(load, count):
    lines = [{"name": "Tea", "quantity": 2, "tax_lines": [{"rate": 0.2}]}, {"name": "Mug", "quantity": 1}]
    others = {
        "tax_lines": [{"title": "VAT", "rate": 0.2}],
        "fulfillments": [{"order_id": 1, "line_items": lines[:1]}],
        "customer": {"addresses": [{"city": "Leeds"}]},
    }
    text = "\n".join(json.dumps({"id": number, "line_items": lines} | others) for number in range(count))
    assert baskets(load(text, order="id", item="line item.name")) == [{"Tea": 2, "Mug": 1}] * count
