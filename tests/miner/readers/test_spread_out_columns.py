"""Items in numbered groups of columns, dates in three, and orders and products in tables of their own."""

import openpyxl
import pytest

from miner.readers import preview, read
from tests.miner.readers.plain import baskets, times

TWO = [{"Tea": 6, "Mug": 10}, {"Tea": 3}]


@pytest.mark.parametrize(
    "header",
    [
        "Item 1,Qty 1,Price 1,Item 2,Qty 2,Price 2",
        "product_1,quantity_1,unit_price_1,product_2,quantity_2,unit_price_2",
        "Item1Name,Item1Qty,Item1Price,Item2Name,Item2Qty,Item2Price",
        "line_items.0.title,line_items.0.quantity,line_items.0.price,"
        "line_items.1.title,line_items.1.quantity,line_items.1.price",
        "Item,Qty,Price,Item 2,Qty 2,Price 2",
        "Item,Qty,Price,Item,Qty,Price",
        "Artikel 1,Menge 1,Preis 1,Artikel 2,Menge 2,Preis 2",
        "Product #1,Product #1 Quantity,Product #1 Price,Product #2,Product #2 Quantity,Product #2 Price",
    ],
)
def test_numbered_groups_of_columns(load, header):
    text = f"order,total,{header}\n1,21,Tea,2,3,Mug,1,10\n2,8,,,,Tea,1,3\n"
    reading = load(text)
    assert baskets(reading) == baskets(load(text, **reading.mapping.to_dict())) == TWO


def test_groups_with_a_discount_and_a_status_for_the_order(load):
    text = """
        date,status,discount,Item 1,Price 1,Item 2,Price 2
        2025-01-13,paid,4,Tea,10,Mug,30
        2025-01-14,void,0,Tea,3,,
    """
    assert baskets(load(text)) == [{"Tea": 9, "Mug": 27}]


def test_groups_whose_fields_have_bare_names(load):
    reading = load("order,Total,SKU 1,Name 1,Total 1,SKU 2,Name 2,Total 2\n1,16,T,Tea,8,M,Mug,8\n2,4,T,Tea,4,,,\n")
    assert (baskets(reading), reading.ledger.catalog.names) == ([{"T": 8, "M": 8}, {"T": 4}], ["Tea", "Mug"])


@pytest.mark.parametrize(
    "text",
    [
        'Transaction ID,Net Sales,Description\na,18,"2 x Tea, Mug"\nb,8,Mug\nc,13,"Mug, Tea"\n',
        'Order ID,Number of Items,Order Value,SKU\na,3,18,"Tea,Tea,Mug"\nb,1,8,Mug\nc,2,13,"Mug,Tea"\n',
    ],
)
def test_a_vendors_summary_of_each_order_gives_units(load, text):
    assert baskets(load(text)) == [{"Tea": 2, "Mug": 1}, {"Mug": 1}, {"Mug": 1, "Tea": 1}]


def test_packed_items_in_one_column(load):
    text = "order,items\n1,name:Tea|qty:2|total:6;name:Mug|qty:1|total:10\n2,name:Tea|qty:1|total:3\n"
    assert baskets(load(text)) == TWO


def test_numbered_columns_beside_order_lines_are_not_groups(load):
    text = "order,sku,qty,price,Description 1,Description 2,Price 1,Price 2\n1,A,2,3,a,b,7,8\n2,B,1,3,c,d,7,8\n"
    assert baskets(load(text)) == [{"A": 6}, {"B": 3}]


def test_quantities_in_oranges_baskets(load):
    expected = [{"tea": 1, "mug": 1, "jam": 5}, {"tea": 5, "scone": 1, "mug": 1}, {"jam": 1, "scone": 1}]
    assert baskets(load("tea, mug, jam=5\ntea=3, tea=2, scone, mug\njam, scone\n")) == expected


@pytest.mark.parametrize(
    ("header", "late", "early", "start"),
    [
        ("year,month,day", "2025,3,9", "2025,3,2", "2025-03-02 00:00:00"),
        ("Day,Month,Year", "9,March,2025", "2,March,2025", "2025-03-02 00:00:00"),
        ("Tag,Monat,Jahr,Uhrzeit", "09,03,25,10:00", "02,03,25,14:30", "2025-03-02 14:30:00"),
        ("order_year,order_month,order_day,order_hour", "2025,3,9,7", "2025,3,2,14", "2025-03-02 14:00:00"),
    ],
)
def test_a_date_in_three_columns(load, header, late, early, start):
    text = f"order,{header},item\n1,{late},tea\n2,{early},mug\n"
    reading = load(text)
    assert times(reading)[0] == times(load(text, **reading.mapping.to_dict()))[0] == start
    assert times(load("order,item\n1,tea\n2,mug\n", lookups=[f"order,{header}\n1,{late}\n2,{early}\n"]))[0] == start


def test_a_date_in_three_columns_beside_a_matrix(load):
    reading = load("year,month,day,tea,mug,jam\n2025,3,9,1,0,1\n2025,3,2,0,1,1\n2025,3,10,1,1,0\n")
    assert baskets(reading)[0] == {"mug": 1, "jam": 1}


def test_category_levels_and_brands_are_kept_whatever_their_suffix(load):
    names = ["category_level_1", "Category L2 Name", "SUB_COMMODITY_DESC", "brand_name"]
    reading = load(f"order,item,category_id,{','.join(names)}\n1,tea,4,a,b,c,d\n")
    assert list(reading.ledger.columns) == names


@pytest.mark.parametrize("column", ["product_type", "Long Description", "SUB_COMMODITY_DESC", "name"])
def test_a_product_tables_words_are_the_name(load, column):
    products = (
        f"product_id,department,brand,{column},package_size\n7,GROCERY,Own,TEA BAGS,9 OZ\n8,GROCERY,Own,JAM,1 LB\n"
    )
    reading = load("basket_id,product_id,sales_value\n1,7,2.5\n1,8,3\n", lookups=[products])
    assert reading.ledger.catalog.names == ["TEA BAGS", "JAM"]
    assert {"department", "brand"} <= set(reading.ledger.columns)


def test_an_item_that_has_a_name_keeps_it(load):
    assert (
        load("order,product\n1,Tea\n", lookups=["product,description\nTea,A fine blend\n"]).ledger.catalog.names is None
    )


def test_a_products_own_date_is_not_the_sales(load):
    assert load("order,sku\n1,A\n", lookups=["sku,price,created at\nA,3,2020-01-13\n"]).ledger.times is None


LINES = [["order_id", "sku", "qty"], [1, "Tea", 2], [1, "Mug", 1], [2, "Tea", 1]]
ORDERS = [["order_id", "date", "status"], [1, "2025-03-01", "paid"], [2, "2025-03-02", "paid"]]
PRICES = [["sku", "price"], ["Tea", 3], ["Mug", 10], ["Jam", 4], ["Bun", 1], ["Pie", 5]]
SUMMARY = [["sku", "qty", "Total sales"], ["Tea", 3, 9], ["Mug", 1, 10]]
RETURNS = [["order_id", "status"], [2, "Returned"], [9, "Returned"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_of_lines_orders_and_prices(tmp_path):
    sheets = {"Summary": SUMMARY, "Prices": PRICES, "Orders": ORDERS, "Lines": LINES, "Notes": [["Ask about May"]]}
    reading = read(path := workbook(tmp_path / "shop.xlsx", **sheets))
    assert baskets(reading) == baskets(preview(path).reading) == baskets(read(path, reading.mapping)) == TWO
    assert times(reading) == ["2025-03-01 00:00:00", "2025-03-02 00:00:00"]


def test_sheets_that_add_nothing_to_the_lines_are_not_joined(tmp_path):
    reading = read(workbook(tmp_path / "shop.xlsx", Lines=LINES, Summary=SUMMARY, Returns=RETURNS))
    assert baskets(reading) == [{"Tea": 2, "Mug": 1}, {"Tea": 1}]


def test_next_months_workbook_is_appended_with_its_own_sheets(tmp_path):
    first = read(workbook(tmp_path / "march.xlsx", Lines=LINES, Orders=ORDERS, Prices=PRICES))
    sheets = {
        "Lines": [LINES[0], [3, "Tea", 1], [4, "Jam", 1]],
        "Orders": [ORDERS[0], [3, "2025-04-01", "paid"], [4, "2025-04-02", "cancelled"]],
        "Prices": [PRICES[0], ["Tea", 5], *PRICES[2:]],
    }
    assert baskets(read(workbook(tmp_path / "april.xlsx", **sheets), onto=first.ledger)) == [*TWO, {"Tea": 5}]
