"""Ordinary files that invite a wrong guess."""

import bz2
import json
import lzma
import zipfile

import openpyxl
import pytest

from miner.errors import InputError
from miner.readers import read
from tests.miner.readers.plain import baskets, fates, times


def table(header, row, count=12):
    """Orders of tea and a mug, at another hour each."""
    lines = [
        row.format(order=order, place=place, item=item, time=f"2025-01-03 {order:02}:15")
        for order in range(1, count + 1)
        for place, item in enumerate(["tea", "mug"], 1)
    ]
    return "\n".join([header, *lines, ""])


def test_a_lines_position_is_not_a_till(load):
    assert baskets(load(table("Beleg;Pos.;Artikel", "{order};{place};{item}"))) == [{"tea": 1, "mug": 1}] * 12


def test_an_order_sent_from_two_places_is_one_basket(load):
    assert load(table("order,time,location,item", "{order},{time},depot {place},{item}")).ledger.size == 12


@pytest.mark.parametrize("word", ["Subtotal", "Total", "Zwischensumme"])
def test_a_subtotal_below_each_order_is_not_an_item(load, word):
    reading = load(f"order,item,qty,amount\n1,tea,1,3\n1,mug,1,8\n1,{word},2,11\n2,tea,2,6\n2,{word},2,6\n")
    assert baskets(reading) == [{"tea": 3, "mug": 8}, {"tea": 6}]
    assert fates(reading)["totals row"] == (2, 0)


@pytest.mark.parametrize("nothing", ["0", "", " $ -  "])
def test_a_rare_discount_is_taken_off(load, nothing):
    text = table("order,item,qty,price,discount", "{order},{item},1,5," + nothing, count=30)
    assert baskets(load(text + f"31,tea,1,5,{nothing}\n31,mug,1,5,$2.00\n"))[-1] == {"tea": 5, "mug": 3}


@pytest.mark.parametrize("price", ["Sold For", "Order Lines/Unit Price", "product sales"])
def test_other_names_for_money(load, price):
    assert baskets(load(f"order,item,qty,{price}\n1,tea,1,300\n")) == [{"tea": 300}]


def test_a_scattered_name_is_not_the_order_number(load):
    reading = load("Num,Name,Item\n1,Shop 1,tea\n1,Shop 1,mug\n2,Shop 2,tea\n3,Shop 1,jam\n4,Shop 2,jam\n")
    assert (reading.mapping.order, reading.ledger.size) == (("Num",), 4)


def test_a_date_that_starts_with_its_month(load):
    assert times(load("order,sale date,item\n1,Jan-03-25,tea\n")) == ["2025-01-03 00:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "Baskets for January\ntea,mug\nmug\njam,tea\n",
        "tea mug\nmug\njam tea\n",
        "tea,mug,jam\nt,t,?\n?,t,?\nt,?,t\n",
    ],
)
def test_baskets_in_words_alone(load, text):
    assert baskets(load(text)) == [{"tea": 1, "mug": 1}, {"mug": 1}, {"jam": 1, "tea": 1}]


@pytest.mark.parametrize(
    ("item", "encoding"),
    [("Café crème", "mac-roman"), ("Masło", "cp1250"), ("Café’s 2 m³", "cp1252")],
)
def test_older_encodings(load, item, encoding):
    assert baskets(load(f"order,item\n1,{item}\n".encode(encoding))) == [{item: 1}]


def test_records_inside_an_api_answer(load):
    lines = [{"sku": "tea", "quantity": 2, "price": 3}, {"sku": "mug", "quantity": 1, "price": 8}]
    answer = {"page": 1, "orders": [{"id": number, "line_items": lines} for number in (7, 8)]}
    assert baskets(load(json.dumps(answer, indent=1))) == [{"tea": 6, "mug": 8}] * 2


@pytest.mark.parametrize("backwards", [False, True])
def test_an_order_that_spans_days_is_appended_once(write, backwards):
    shared = "2,2025-01-02,jam\n1,2025-01-02,mug\n"
    files = [
        write("order,date,item\n1,2025-01-01,tea\n3,2025-01-01,tea\n4,2025-01-01,tea\n" + shared, "1.csv"),
        write("order,date,item\n" + shared + "5,2025-01-03,tea\n", "2.csv"),
    ]
    first, second = reversed(files) if backwards else files
    appended = read(second, onto=read(first).ledger)
    assert sorted(map(sorted, baskets(appended))) == sorted(map(sorted, baskets(read(files))))
    assert fates(appended)["already in an earlier file"][0] == 2


def test_an_error_cell_is_named_as_a_cause(tmp_path):
    book = openpyxl.Workbook()
    for row in [["order", "item", "price"], [1, "tea", 3], [1, "mug", "#DIV/0!"]]:
        book.active.append(row)
    book.save(path := tmp_path / "sales.xlsx")
    with pytest.raises(InputError, match="row 3: price is '#DIV/0!'"):
        read(path)


@pytest.mark.parametrize("packer", [bz2, lzma])
def test_bzip2_and_xz(load, packer):
    packed = packer.compress(b"order,item\n1,tea\n")
    assert baskets(load(packed)) == [{"tea": 1}]
    with pytest.raises(InputError):
        load(packed[:-12])


def test_opendocument(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [["order", "item", "price"], [1, "tea", 3.5]]
    )
    with zipfile.ZipFile(path := tmp_path / "sales.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="Sales">{rows}</table:table></office:document-content>',
        )
    assert baskets(read(path)) == [{"tea": 3.5}]


def test_a_column_called_item_may_count_the_lines(load):
    assert baskets(load(table("Order,Item,Material", "{order},{place}0,{item}")))[0] == {"tea": 1, "mug": 1}


def test_a_lines_position_is_not_its_quantity(load):
    assert baskets(load(table("", "{order},{place},{item},3,1.50")))[0] == {"tea": 4.5, "mug": 4.5}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Qty;Rate;Amount", "2;20%;6"),
        ("Qty Shipped;Price", "2;3"),
        ("Qté vendue;Prix de vente", "2;3"),
        ("Verkaufte Menge;Preis inkl. MwSt.", "2;3"),
        ("Aantal;Prijs per stuk", "2;3"),
        ("Qté;Ventes brutes;Réductions;Ventes nettes", "2;7,00 €;-1,00 €;6,00 €"),
        ("Cant.;Ventas brutas;Ventas netas", "2;7;6"),
        ("Cant.;Precio;Dto. %", "2;4;25"),
        ("Qty;Price (GBP);Discount (GBP)", "2;3.25;0.50"),
    ],
)
def test_columns_that_make_a_lines_value(load, header, row):
    assert baskets(load(f"order;item;{header}\n1;tea;{row}\n")) == [{"tea": 6}]


def test_a_discount_on_orders_of_one_line(load):
    assert baskets(load("order,item,price,discount amount\n1,tea,5,2\n")) == [{"tea": 3}]


@pytest.mark.parametrize("nothing", ["", "0.00"])
def test_a_discount_that_first_comes_late_is_judged_there(load, nothing):
    text = table("order,item,price,discount amount", "{order},{item},5," + nothing, count=600)
    assert baskets(load(text + "601,tea,5,1\n601,mug,5,2\n"))[-1] == {"tea": 4, "mug": 3}
    assert baskets(load(text + "601,tea,5,6\n601,mug,5,6\n"))[-1] == {"tea": 2, "mug": 2}
