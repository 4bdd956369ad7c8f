import gzip
import io
import sys
import zipfile
from datetime import date, datetime, time
from subprocess import run

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest

from miner.readers import InputFile, OptionError, ReadOptions, preview, read
from miner.readers.tables.database import scratch_database
from tests.miner.readers.plain import baskets, noted, orders, times

HEADER = "order,item,value\n"
TEXT = HEADER + "1,Tea,13\n1,Crème,18\n2,Tea,6.5\n"
BASKETS = [{"Tea": 13, "Crème": 18}, {"Tea": 6.5}]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def test_the_format_comes_from_the_content(write):
    assert baskets(read(write(gzip.compress(TEXT.encode()), "orders.xlsx"))) == BASKETS
    assert baskets(read(io.BytesIO(TEXT.encode("utf-16")))) == BASKETS
    assert baskets(read(io.StringIO(TEXT))) == BASKETS


def test_an_encoding_can_be_named(load):
    assert baskets(load((HEADER + "1,Żurek,1\n").encode("cp1250"), encoding="cp1250")) == [{"Żurek": 1}]


def test_an_accent_far_down_decides_the_encoding(load):
    reading = load((HEADER + "1,Tea,1\n" * 200_000 + "2,Crème,1\n").encode("cp1252"))
    assert reading.ledger.catalog.labels == ["Tea", "Crème"]
    assert noted(reading, "cp1252")


def test_a_zip_is_read_in_natural_order_whatever_lies_beside_the_data(load):
    files = {
        "day10.csv": "value;item;order\n6,5;Tea;2\n",
        "day2.csv": HEADER + "1,Tea,13\n1,Crème,18\n",
        "day3.csv": HEADER,
        "README.txt": "About",
        "__MACOSX/._day2.csv": "\0\5",
        "fields.csv": "field,meaning\nx,y\n",
    }
    reading = load(zipped(files))
    assert baskets(reading) == BASKETS
    assert noted(reading, "fields.csv in orders.csv is not read")


def test_names_of_files_and_columns_are_only_text(write, tmp_path):
    write(HEADER + "9,Other,1\n", "a1'.csv")
    path = write('"o\'); --","i""{x}",v*\n1,Tea,13\n', "a[0-9]'*.csv")
    (scratch := tmp_path / "it's [here] *").mkdir()
    options = ReadOptions(order="o'); --", item='i"{x}', value="v*")
    assert baskets(read(path, options, scratch=scratch)) == [{"Tea": 13}]
    assert not list(scratch.iterdir())


def test_the_database_reaches_nothing_outside_its_folder(write):
    with scratch_database() as database:
        with pytest.raises(duckdb.PermissionException):
            database.rows("SELECT * FROM read_csv(?)", str(write(TEXT)))
        settings = "SELECT current_setting('autoinstall_known_extensions'), current_setting('enable_external_access')"
        assert database.rows(settings) == [(False, False)]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Exported for the accounts"])
    for name, rows in {"Jan": [(1, "Tea", 1.125), (1, 7, 0.1 + 0.2)], "Feb": [(2, "Tea", 6)]}.items():
        sheet = book.create_sheet(name)
        sheet.append([])
        sheet.append([None, "Order", "Item", "Value", "Date", "Time"])
        for row in rows:
            sheet.append([None, *row, date(2025, row[0], 3), time(9, 30)])
    book.save(path := tmp_path / "sales.xlsx")
    return path


def test_a_workbooks_sheets_of_sales_are_read_together(workbook):
    reading = read(workbook)
    assert baskets(reading) == [{"Tea": 1.125, "7": 0.3}, {"Tea": 6}]
    assert times(reading) == ["2025-01-03 09:30:00", "2025-02-03 09:30:00"]
    assert preview(workbook).sheets == ["About", "Jan", "Feb"]


def test_a_sheet_can_be_chosen(workbook):
    assert baskets(read(workbook, ReadOptions(sheet="feb"))) == [{"Tea": 6}]
    with pytest.raises(OptionError, match="it has About, Jan, Feb"):
        read(workbook, ReadOptions(sheet="March"))


def test_a_bad_cell_is_named_by_its_row(workbook):
    book = openpyxl.load_workbook(workbook)
    book["Jan"]["D4"] = "n/a"
    book.save(workbook)
    assert "sheet Jan, row 4: Value is 'n/a'" in preview(workbook).question.text


@pytest.mark.parametrize("library", ["pandas", "indexed", "polars", "lazy"])
def test_frames_keep_their_own_clock_and_whole_numbers(library):
    columns = {"order": [17850.0, 17850.0, 2.0], "item": ["Tea", "Crème", "Tea"], "value": [13.0, 18.0, 6.5]}
    columns["time"] = [datetime(2025, 1, day, 23, 30) for day in (1, 1, 2)]
    if library in ("polars", "lazy"):
        frame = pl.DataFrame(columns).with_columns(pl.col("time").dt.replace_time_zone("America/Chicago"))
        frame = frame.lazy() if library == "lazy" else frame
    else:
        frame = pd.DataFrame(columns).astype({"item": "category"})
        frame["time"] = frame["time"].dt.tz_localize("America/Chicago")
        frame = frame.set_index("order") if library == "indexed" else frame
    reading = read(frame)
    assert (baskets(reading), orders(reading)) == (BASKETS, ["17850", "2"])
    assert times(reading)[0] == "2025-01-01 23:30:00"


def test_frames_of_flags_and_of_lists():
    wanted = [{"a": 1, "b": 1}, {"b": 1}]
    assert baskets(read(pd.DataFrame({"a": [True, False], "b": [True, True]}))) == wanted
    assert baskets(read(pd.DataFrame({"items": [["a", "b"], ["b"]]}))) == wanted
    assert baskets(read(pd.DataFrame([["a", "b"], ["b", None]]))) == wanted


def test_a_long_json_array_on_one_line(load):
    records = ",".join(f'{{"order": {number}, "item": "Tea"}}' for number in range(50_000))
    assert load(f"[{records}]").ledger.size == 50_000


def test_a_preview_reads_only_the_start(write):
    text = "order,item,note\n" + "".join(f'{number},Tea,"two\nlines"\n' for number in range(300_000))
    seen = preview(InputFile(write(text), "upload.csv"))
    assert (seen.columns, seen.rows[0]) == (["order", "item", "note"], ["0", "Tea", "two lines"])
    assert 1000 < seen.reading.ledger.size < 100_000


def test_a_preview_carries_the_question_and_the_guesses_so_far(write):
    seen = preview(write("order,item,date\n1,Tea,03/04/2025\n"))
    assert (seen.question.option, seen.mapping.time, seen.reading) == ("date_order", "date", None)
    assert preview(InputFile(write(""), "upload.csv")).error == "upload.csv is empty."


def test_progress_runs_from_nothing_to_all(write):
    shares = []
    read(write(TEXT), progress=lambda share, stage: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_reading_a_file_loads_no_heavy_library(write):
    code = (
        "import sys, miner.readers as r; r.read(sys.argv[1]); print({'pandas', 'numba', 'chardet'} & set(sys.modules))"
    )
    assert run([sys.executable, "-c", code, write(TEXT)], capture_output=True, text=True).stdout == "set()\n"


def test_large_files_keep_their_order_when_threads_share_the_work(write):
    numbers = range(140_000)
    first = write("order,item,qty\n" + "".join(f"a{n},i{n % 97},{n}\n" for n in numbers), "1.csv")
    second = write("qty;item;order\n" + "".join(f"{n};i{n % 97};b{n}\n" for n in numbers), "2.csv")
    reading = read([first, second])
    assert orders(reading) == [f"{file}{n}" for file in "ab" for n in numbers]
    assert reading.ledger.measures["units"].values.tolist() == [*numbers] * 2
    assert reading.ledger.items.tolist() == [n % 97 for n in numbers] * 2


def test_a_preview_does_not_ask_what_the_rest_of_the_file_may_answer(write):
    path = write("order,item,date\n" + "1,Tea,03/04/2025\n" * 100_000 + "2,Tea,03/14/2025\n")
    seen = preview(path)
    assert (seen.question, seen.mapping.date_order) == (None, None)
    assert times(read(path, seen.mapping))[0].startswith("2025-03-04")


def test_a_preview_reads_all_of_a_lookup_table_in_a_zip(write):
    prices = "item,price\n" + "".join(f"product {number},2\n" for number in range(100_000))
    seen = preview(write(zipped({"lines.csv": "order,item\n1,product 99999\n", "prices.csv": prices})))
    assert baskets(seen.reading) == [{"product 99999": 2}]
