"""Appending equals reading all the files together."""

from collections import Counter
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from miner.data.ledger import Ledger
from miner.readers import EarlierFilesNeeded, InputFile, Question, ReadOptions, pipeline, preview, read
from miner.readers.appending import index
from miner.readers.appending.history import ReadingHistory
from miner.readers.appending.update import Rereader
from tests.miner.readers import invented_orders, monthly, vendor_exports
from tests.miner.readers.plain import baskets, fates, noted


@pytest.fixture
def partly(monkeypatch):
    """Make small ledgers be appended to as large ones are. Lists the appends that read only some stored lines again."""
    extend, done = Rereader.extend, []
    monkeypatch.setattr(pipeline, "FEW_LINES", 0)
    monkeypatch.setattr(index, "CONTEXT", 20)
    monkeypatch.setattr(Rereader, "extend", lambda *arguments: (extend(*arguments), done.append(1))[0])
    return done


def contents(ledger):
    """Everything in a ledger but the numbers that stand for its labels."""
    columns = [np.array(labels)[codes] for codes, labels in ledger.columns.values()]
    amounts = [values for values, _ in ledger.measures.values()]
    labels = np.array(ledger.catalog.labels)[ledger.items]
    lines = list(zip(*(each.tolist() for each in (labels, *columns, *amounts)), strict=True))
    assert all(np.all(np.diff(basket) >= 0) for basket in np.split(ledger.items, ledger.starts[1:-1]))
    return {
        "baskets": [sorted(lines[ledger.starts[n] : ledger.starts[n + 1]]) for n in range(ledger.size)],
        "names": {label: ledger.catalog.name(item) for item, label in enumerate(ledger.catalog.labels)},
        "scales": {name: measure.scale for name, measure in ledger.measures.items()},
        "columns": {name: sorted(column.labels) for name, column in ledger.columns.items()},
        **{name: None if (each := getattr(ledger, name)) is None else each.tolist() for name in ("times", "orders")},
    }


def append_each(deliveries, folder):
    """Append the deliveries one by one, without the earlier files, and compare with reading them together."""
    reading, sources = None, []
    for number, files in enumerate(deliveries):
        onto, options = (Ledger.load(folder / str(number - 1)), reading.mapping) if reading else (None, None)
        reading = read(files, options, onto=onto, left_out=folder / "appended.csv")
        reading.ledger.save(folder / str(number))
        sources += [InputFile(path.rename(folder / f"moved-{path.name}"), path.name, delivery=number) for path in files]
    together = read(sources, left_out=folder / "together.csv")
    assert contents(reading.ledger) == contents(together.ledger)
    assert fates(reading) == fates(together)
    assert reading.mapping == together.mapping
    rows = [Counter((folder / f"{name}.csv").read_text().splitlines()) for name in ("appended", "together")]
    assert rows[0] == rows[1]
    return reading, together


SHAPES = [monthly.lines, monthly.coupons, monthly.tickets, monthly.undated]
BASKET_SHAPES = [monthly.listed, monthly.unnumbered, monthly.matrix, monthly.ragged, monthly.spmf]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES + BASKET_SHAPES)
def test_appending_equals_reading_together(write, tmp_path, partly, shape, seed):
    sent, last = monthly.exports(seed, changes=shape in SHAPES)
    appended, together = append_each([[write(shape(each), f"{n}.csv")] for n, each in enumerate(sent)], tmp_path)
    assert len(partly) >= 3
    assert Counter(appended.notes) == Counter(together.notes) or shape is monthly.tickets
    # Where orders or days can be told apart, it is also what one export of everything gives.
    if shape not in (monthly.ragged, monthly.spmf):
        whole = read(write(shape(last), "all.csv"))
        assert Counter(map(str, contents(appended.ledger)["baskets"])) == Counter(
            map(str, contents(whole.ledger)["baskets"])
        )


@pytest.mark.parametrize("seed", range(3))
def test_appending_with_lookup_tables_equals_reading_together(write, tmp_path, partly, seed):
    sent, _ = monthly.exports(seed)
    deliveries = [
        [
            write(text, f"{name}{month}.csv")
            for name, text in zip(("lines", "orders", "prices"), monthly.with_tables(each, month), strict=True)
        ]
        for month, each in enumerate(sent)
    ]
    append_each(deliveries, tmp_path)
    assert partly


@pytest.mark.parametrize(
    "vendor", ["shopify", "square", "square_api", "webtoffee_columns", "amazon", "etsy", "toast", "lightspeed"]
)
def test_a_vendors_exports_are_appended_as_they_are_read_together(write, tmp_path, partly, vendor):
    orders, export = invented_orders.make_orders(1), getattr(vendor_exports, vendor)
    amended = replace(orders[38], lines=orders[38].lines + orders[0].lines[:1])
    sent = [orders[:40], [*orders[35:38], amended, *orders[39:48]], orders[48:]]
    append_each([[write(export(each), f"{n}.txt")] for n, each in enumerate(sent)], tmp_path)
    assert partly


def test_summer_time_and_numbers_that_each_store_counts_by_itself(write, tmp_path, partly):
    def export(days):
        rows = (
            f"{(day - 25) * 3 + n},{store},2025-03-{day}T{9 + n}:{minute}:00+0{1 + (day > 29)}:00,{item},{n + 1}.50\n"
            for day in days
            for n in range(3)
            for store, minute, items in (("North", 10 + day, "ab"), ("South", 20 + day, "cd"))
            for item in items
        )
        return [write("order,store,date,item,price\n" + "".join(rows), f"{days[0]}.csv")]

    appended, _ = append_each([export([26, 27, 28]), export([28, 29]), export([30]), export([31, 25])], tmp_path)
    assert (appended.ledger.size, len(partly)) == (42, 3)


def test_a_file_may_start_in_the_hour_that_repeats(write, tmp_path, partly):
    def export(first, stamps):
        rows = (f"{n},2025-10-26T{stamp}:00,{item},2.50\n" for n, stamp in enumerate(stamps, first) for item in "ab")
        return [write("order,date,item,price\n" + "".join(rows), f"{first}.csv")]

    summer = export(1, ["01:10:00+02", "02:20:00+02", "02:50:00+02"])
    winter = export(11, ["03:30:00+01", "02:40:00+01", "02:10:00+01"])
    append_each([summer, winter, export(21, ["02:25:00+01"]), export(31, ["04:00:00+01"])], tmp_path)
    assert len(partly) == 1


@pytest.mark.parametrize(
    ("header", "early", "late"),
    [
        ("price,discount", ("1,400.00,0.25", "1,800.00,0.00"), ("1,400.00,12.50", "1,800.00,0.00")),
        ("price,discount amount", ("1,3.00,0.10", "1,8.00,0.00"), ("2,6.00,0.00", "3,24.00,0.00")),
        ("price,profit", ("1,3.00,1.10", "1,8.00,1.10"), ("1,3.00,{}.50", "1,8.00,{}.50")),
        ("price", ("1,3.00", "1,8.00"), ("2,6.00", "3,24.00")),
    ],
)
def test_later_lines_may_change_what_the_money_means(write, partly, header, early, late):
    def export(numbers, cells):
        rows = (f"{n},{item},{each.format(n)}\n" for n in numbers for item, each in zip("ab", cells, strict=True))
        return write(f"order,item,qty,{header}\n" + "".join(rows), f"{numbers[0]}.csv")

    def outcome(*sources, **more):
        try:
            return contents(read(*sources, **more).ledger)
        except Question as question:
            return question.option

    files = export(range(1, 4), early), export(range(4, 30), late)
    assert outcome(files[1], onto=read(files[0]).ledger) == outcome(files)
    assert not partly


HEADER = "Order No,Date,Product,Qty,Unit Price\n"
JANUARY = (
    HEADER + "1,2025-01-03,Tea,2,3.50\n1,2025-01-03,Mug,1,8.25\n2,2025-01-31,Tea,1,3.50\n2,2025-01-31,Jam,3,4.10\n"
)
MARCH = "3,2025-03-14,Tea,10,3.50\n"


def both_ways(write, first, second):
    files = write(first, "january.csv"), write(second, "march.csv")
    stored, together = read(files[0]), read(files)
    appended = read(files[1], stored.mapping, onto=stored.ledger)
    assert contents(appended.ledger) == contents(together.ledger)
    return appended


@pytest.mark.parametrize(
    ("again", "order", "fate"),
    [
        ("Jam,3,4.10 Tea,1,3.50", {"Tea": 3.5, "Jam": 12.3}, "already in an earlier file"),
        ("Tea,5,3.50 Jam,3,4.10", {"Tea": 17.5, "Jam": 12.3}, "replaced by a later export of the order"),
        ("Tea,1,3.50", {"Tea": 3.5}, "replaced by a later export of the order"),
        ("Jam,3,4.10", {"Tea": 3.5, "Jam": 12.3}, "already in an earlier file"),
        ("Pie,1,2.00", {"Tea": 3.5, "Jam": 12.3, "Pie": 2}, None),
        ("Jam,-1,4.10", {"Tea": 3.5, "Jam": 8.2}, None),
    ],
)
def test_what_a_later_export_says_of_an_order(write, again, order, fate):
    reading = both_ways(write, JANUARY, HEADER + "".join(f"2,2025-01-31,{line}\n" for line in again.split()) + MARCH)
    assert baskets(reading)[1] == order
    assert [entry.reason for entry in reading.reconciliation.entries if entry.kind == "left out"] == [fate] * bool(fate)


def test_an_order_may_move_to_another_day(write):
    later = HEADER + "7,2025-01-02,Pie,1,2.00\n1,2025-01-04,Tea,2,3.50\n1,2025-01-04,Mug,1,8.25\n" + MARCH
    assert baskets(both_ways(write, JANUARY, later))[1] == {"Tea": 7, "Mug": 8.25}


@pytest.mark.parametrize(
    "later",
    [
        HEADER.replace("Qty", "Quantity") + MARCH,
        "Unit Price;Qty;Product;Date;Order No\n3,50;10;Tea;2025-03-14;3\n",
        HEADER.replace("\n", ",Discount Amount\n") + "3,2025-03-14,Tea,10,3.60,1.00\n",
    ],
)
def test_a_later_file_may_be_laid_out_otherwise(write, later):
    assert baskets(both_ways(write, JANUARY, later))[2] == {"Tea": 35}


def test_a_column_that_cannot_be_guessed_is_asked_for_and_mapped_for_that_file(write):
    stored, later = read(write(JANUARY)).ledger, write(HEADER.replace("Qty", "Zorp") + MARCH, "later.csv")
    with pytest.raises(Question, match=r"later\.csv has no column Qty"):
        read(later, onto=stored)
    assert preview(later, onto=stored).question.option == "quantity"
    chosen = ReadOptions(quantity="Zorp")
    assert baskets(preview(later, chosen, onto=stored).reading) == [{"Tea": 35}]
    appended = read(later, chosen, onto=stored)
    assert (baskets(appended)[2], appended.mapping.quantity) == ({"Tea": 35}, "Qty")
    assert baskets(read([write(JANUARY), InputFile(later, "later.csv", chosen)])) == baskets(appended)
    assert baskets(read(later, ReadOptions(quantity=""), onto=stored))[2] == {"Tea": 3.5}


def test_one_file_has_its_own_decimal_mark(write):
    stored, later = read(write(JANUARY)).ledger, write(HEADER + '3,2025-03-14,Tea,10,"3,500"\n', "later.csv")
    assert baskets(read(later, ReadOptions(decimal=","), onto=stored))[2] == {"Tea": 35}


def test_a_later_workbook_may_name_its_sheet_otherwise(tmp_path):
    for name, text in (("January", JANUARY), ("March", HEADER + MARCH)):
        book = openpyxl.Workbook()
        book.active.title = name
        for line in text.splitlines():
            book.active.append(line.split(","))
        book.save(tmp_path / f"{name}.xlsx")
    first = read(tmp_path / "January.xlsx", ReadOptions(sheet="January"))
    assert read(tmp_path / "March.xlsx", first.mapping, onto=first.ledger).ledger.size == 3


def test_a_role_that_was_only_guessed_to_be_absent_is_guessed_again(write):
    header = "order,date,customer,item,qty,price,discount amount\n"
    texts = (
        header + "1,2025-01-03,,Tea,2,3.50,0.00\n",
        header + "2,2025-02-03,7,Tea,2,3.50,1.25\n3,2025-02-04,7,Tea,-1,3.50,0\n",
    )
    assert baskets(both_ways(write, *texts)) == [{"Tea": 7}, {"Tea": 2.88}]
    first = read(write(texts[0]), ReadOptions(discount="", customer=""))
    assert baskets(read(write(texts[1]), first.mapping, onto=first.ledger)) == [{"Tea": 7}, {"Tea": 7}, {"Tea": -3.5}]


def test_a_newer_price_is_for_the_newer_sales(write):
    sales = [write(f"order,item\n{n},Tea\n{n},Mug\n", f"sales{n}.csv") for n in range(3)]
    prices = [write("item,price\nTea,2\nMug,8\n", "prices0.csv"), write("item,price\nTea,3\n", "prices1.csv")]
    expected = [{"Tea": 2, "Mug": 8}, {"Tea": 3, "Mug": 8}, {"Tea": 3, "Mug": 8}]
    ledger = read(sales[1], lookups=prices[1], onto=read(sales[0], lookups=prices[0]).ledger).ledger
    assert baskets(read(sales[2], onto=ledger)) == expected
    assert baskets(read(sales[:2], lookups=prices)) == expected[:2]
    with pytest.raises(EarlierFilesNeeded, match=r"prices0\.csv"):
        read([], lookups=prices[0], onto=read(sales[0]).ledger)


def test_equal_baskets_of_two_tills_are_all_counted(write):
    texts = ("".join(f'2025-01-03,"{items}"\n' for items in each) for each in (["a, b", "a, c"], ["a, b", "b, d"]))
    reading = both_ways(write, *("Date,Items\n" + text for text in texts))
    assert reading.ledger.size == 4
    assert noted(reading, "all are counted")


def test_no_customer_is_stored(write, tmp_path):
    orders, _ = monthly.exports(0)
    texts = [monthly.lines(orders[0])], monthly.with_tables(orders[0], 0)
    for number, files in enumerate(texts):
        reading = read([write(text, f"{n}.csv") for n, text in enumerate(files)], left_out=tmp_path / "left.csv")
        assert reading.mapping.customer
        reading.ledger.save(tmp_path / "stored" / str(number))
    assert not any(b"example.com" in path.read_bytes() for path in (tmp_path / "stored").rglob("*.*"))


def test_many_appends_leave_few_segments_in_one_folder(write, tmp_path, partly):
    ledger = None
    for day in range(1, 13):
        read(
            write(HEADER + f"{day},2025-01-{day:02},Tea,1,2\n{day},2025-01-{day:02},Mug,1,3\n"), onto=ledger
        ).ledger.save(tmp_path / "stored")
        ledger = Ledger.load(tmp_path / "stored")
    segments = ReadingHistory.of(ledger.history).segments
    assert (ledger.size, len(partly)) == (12, 11)
    assert len(list((tmp_path / "stored").rglob("*-cells.npy"))) == len(segments) <= 3
