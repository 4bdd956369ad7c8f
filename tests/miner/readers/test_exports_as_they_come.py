"""Small invented files in the shapes that tills and web shops write. Each must load with no options."""

# ruff: noqa: E501

import pytest

from tests.miner.readers.plain import baskets, noted, orders, times

TWO = [{"Tea": 13, "Mug": 18}, {"Tea": 6.5}]
COUNTED = [{"Tea": 1, "Mug": 1}, {"Tea": 1}, {"Jam": 1, "Mug": 1, "Tea": 1}]

PRICED = {
    "web shop with order fields on the first line": """
        Name,Email,Financial Status,Paid at,Subtotal,Total,Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem compare at price,Lineitem sku,Billing Name,Id,Lineitem discount
        #1002,b@example.com,pending,,6.50,10.50,0.00,2025-03-31 09:10:00 +0200,1,Tea,6.50,,,B,5002,0.00
        #1001,a@example.com,paid,2025-03-28 14:05:00 +0100,31.00,35.00,2.00,2025-03-28 14:05:00 +0100,2,Tea,6.50,8.00,,A,5001,0.00
        #1001,a@example.com,,,,,,2025-03-28 14:05:00 +0100,1,Mug,18.00,,MUG-L,,,0.00
    """,
    "web shop that calls its price a cost": """
        Order Number,Order Status,Order Date,First Name (Billing),Cart Discount Amount,Order Subtotal Amount,Order Total Amount,SKU,Item #,Item Name,Quantity (- Refund),Item Cost,Discount Amount
        71,Completed,2025-01-02 10:00,A,0,31,35,,1,Tea,2,6.5,
        71,Completed,2025-01-02 10:00,A,0,31,35,M1,2,Mug,1,18,
        72,Completed,2025-01-03 10:00,B,0,6.5,9,,1,Tea,1,6.5,
    """,
    "till with gross, discount and net": """
        Date,Time,Time Zone,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Discounts,Net Sales,Tax,Transaction ID,Payment ID,Notes,Location,Customer ID
        1/13/25,9:02 PM,Pacific Time,Drinks,Tea,1.0,Regular,,$6.50,$0.00,$6.50,$0.50,xB,p2,,Main,
        1/13/25,9:01 AM,Pacific Time,Drinks,Tea,2.0,Regular,,$15.00,-$2.00,$13.00,$1.00,xA,p1,"hot
        no lid",Main,
        1/13/25,9:01 AM,Pacific Time,Gifts,Mug,1.0,Regular,,$18.00,$0.00,$18.00,$1.00,xA,p1,,Main,
    """,
    "restaurant with an id for every selection": """
        Location,Order Id,Order #,Sent Date,Order Date,Check Id,Server,Item Selection Id,Menu Item,Menu Group,Gross Price,Discnt,Net Price,Qty,Tax,Void?
        Main,900001,1,1/14/25 6:01 PM,1/14/25 6:00 PM,800001,S,700001,Tea,Drinks,13.00,0.00,13.00,2,1.00,false
        Main,900001,1,1/14/25 6:01 PM,1/14/25 6:00 PM,800001,S,700002,Mug,Gifts,18.00,0.00,18.00,1,1.00,false
        Main,900002,2,1/14/25 6:31 PM,1/14/25 6:30 PM,800002,S,700003,Tea,Drinks,6.50,0.00,6.50,1,1.00,false
    """,
    "German spreadsheet": """
        Umsatzbericht;;;;;;
        Zeitraum:;01.02.2025 - 03.02.2025;;;;;
        ;;;;;;
        Datum;Uhrzeit;Bon-Nr.;Artikelbezeichnung;Menge;Einzelpreis;MwSt
        01.02.2025;09:15;1;Tea;2;6,50 €;7%
        01.02.2025;09:15;1;Mug;1;18,00 €;19%
        03.02.2025;10:00;2;Tea;1;6,50 €;7%
        Summe;;;;4;37,50 €;
    """,
    "French spreadsheet": """
        N° de commande;Date;Désignation;Qté;Prix unitaire TTC
        A1;13 févr. 2025;Tea;2;6,5
        A1;13 févr. 2025;Mug;1;18
        A2;14 févr. 2025;Tea;1;6,5
    """,
    "a language that is not known": """
        Tilaus;Tuote;Quantity;Price
        10;Tea;2;6,50
        10;Mug;1;18,00
        11;Tea;1;6,50
    """,
    "marketplace with tabs and a price for the line": """
        amazon-order-id\tpurchase-date\tproduct-name\tquantity-purchased\titem-total\tship-country
        111-1\t2025-01-02T10:00:00+00:00\tTea\t2\t13.00\tUS
        111-1\t2025-01-02T10:00:00+00:00\tMug\t1\t18.00\tUS
        111-2\t2025-01-03T10:00:00+00:00\tTea\t1\t6.50\tUS
    """,
    "an order total on every line": """
        order,item,qty,price,total
        1,Tea,2,6.50,31
        1,Mug,1,18,31
        2,Tea,1,6.50,6.5
    """,
    "an amount that is a quantity": "order,item,amount,price\n1,Tea,2,6.5\n1,Mug,1,18\n2,Tea,1,6.5\n",
    "an amount that is money": "order,item,amount\n1,Tea,13\n1,Mug,18\n2,Tea,6.5\n",
    "the order number only on its first line": "Receipt,Product,Total\n1,Tea,13\n,Mug,18\n2,Tea,6.5\n",
    "no header": "2025-01-02,1,Tea,2,6.50\n2025-01-02,1,Mug,1,18.00\n2025-01-03,2,Tea,1,6.50\n",
    "exports pasted together": "order,item,value\n1,Tea,13\n1,Mug,18\norder,item,value\n2,Tea,6.5\n",
    "a frame's index": ",order_id,item,value\n0,1,Tea,13\n1,1,Mug,18\n2,2,Tea,6.5\n",
    "no order number": """
        Timestamp,Product,Sales
        2025-01-02 10:00:01,Tea,13
        2025-01-02 10:00:01,Mug,18
        2025-01-02 10:04:00,Tea,6.5
    """,
    "a discount as a fraction": """
        OrderID,ProductName,UnitPrice,Quantity,DiscountRate
        1,Tea,6.50,2,0
        1,Mug,20.00,1,0.1
        2,Tea,13.00,1,0.5
    """,
    "a discount in percent": "order,item,price,qty,Discount %\n1,Tea,6.5,2,\n1,Mug,20,1,10\n2,Tea,13,1,50\n",
    "a discount in money": "order,item,price,qty,discount\n1,Tea,7.5,2,2.00\n1,Mug,18,1,0\n2,Tea,7.5,1,1.00\n",
    "JSON Lines with nested items": """
        {"id": 1, "created_at": "2025-01-02T10:00:00Z", "customer": {"id": 7}, "line_items": [{"id": 1, "title": "Tea", "quantity": 2, "price": "6.50"}, {"id": 2, "title": "Mug", "quantity": 1, "price": "18.00"}]}
        {"id": 2, "created_at": "2025-01-03T10:00:00Z", "customer": null, "line_items": [{"id": 3, "title": "Tea", "quantity": 1, "price": "6.50"}]}
    """,
    "a JSON array": """
        [{"order": 1, "item": "Tea", "value": 13}, {"order": 1, "item": "Mug", "value": 18},
         {"order": 2, "item": "Tea", "value": 6.5}]
    """,
    "a matrix of amounts": "Tea,Mug\n13,18\n6.5,0\n",
    "SPMF with words for items": "Tea Mug:31:13 18\nTea:6.5:6.5\n",
}

UNPRICED = {
    "ragged": "Tea,Mug\nTea\nJam,Mug,Tea\n",
    "ragged and padded": "Tea;Mug;\nTea;;\nJam;Mug;Tea\n",
    "ragged and quoted": '"Tea","Mug"\n"Tea"\n"Jam", "Mug", "Tea"\n',
    "ragged after an id": "T1,Tea,Mug\nT2,Tea\nT3,Jam,Mug,Tea\n",
    "ragged after a date": "2025-01-01,Tea,Mug\n2025-01-01,Tea\n2025-01-02,Jam,Mug,Tea\n",
    "ragged under one name": "items\nTea,Mug\nTea\nJam,Mug,Tea\n",
    "ragged under two names": "order,items\n1,Tea,Mug\n2,Tea\n3,Jam,Mug,Tea\n",
    "numbered columns": "Item(s),Item 1,Item 2,Item 3\n2,Tea,Mug,\n1,Tea,,\n3,Jam,Mug,Tea\n",
    "a frame's numbered columns": "0,1,2\nTea,Mug,\nTea,,\nJam,Mug,Tea\n",
    "a list in a field": 'TID,Products\n1,"Tea, Mug"\n2,Tea\n3,"Jam, Mug, Tea"\n',
    "a quoted list alone": '"Tea,Mug"\nTea\n"Jam,Mug,Tea"\n',
    "a list with bars": "order,items\n1,Tea|Mug\n2,Tea\n3,Jam|Mug|Tea\n",
    "a Python list": """order,Product,Total_Cost\n1,"['Tea', 'Mug']",9\n2,['Tea'],1\n3,"['Jam', 'Mug', 'Tea']",4\n""",
    "a counted list": 'Order #,Product(s),Items sold\n1,"1× Tea, 1× Mug",2\n2,1× Tea,1\n3,"1× Jam, 1× Mug, 1× Tea",3\n',
    "JSON lists": '["Tea", "Mug"]\n["Tea"]\n["Jam", "Mug", "Tea"]\n',
    "JSON objects with lists": '{"items": ["Tea", "Mug"]}\n{"items": ["Tea"]}\n{"items": ["Jam", "Mug", "Tea"]}\n',
    "a 0/1 matrix": "Tea,Mug,Jam\n1,1,0\n1,0,0\n1,1,1\n",
    "a matrix with an index": ",Tea,Mug,Jam\n0,True,True,False\n1,True,False,False\n2,True,True,True\n",
    "a matrix with ticks": "Order,Date,Tea,Mug,Jam\n7,2025-01-01,x,x,\n8,2025-01-01,x,,\n9,2025-01-02,x,x,x\n",
    "two columns": "1,Tea\n1,Mug\n2,Tea\n3,Jam\n3,Mug\n3,Tea\n",
    "two columns of words": "T1,Tea\nT1,Mug\nT2,Tea\nT3,Jam\nT3,Mug\nT3,Tea\n",
    "a member and a day": """
        Member_number,Date,itemDescription
        1808,21-07-2015,Tea
        2552,22-07-2015,Tea
        1808,21-07-2015,Mug
        1808,25-07-2015,Jam
        1808,25-07-2015,Mug
        1808,25-07-2015,Tea
    """,
}


@pytest.mark.parametrize("name", PRICED)
def test_priced_exports(load, name):
    assert baskets(load(PRICED[name])) == TWO


@pytest.mark.parametrize("name", UNPRICED)
def test_exports_with_no_money(load, name):
    assert baskets(load(UNPRICED[name])) == COUNTED


@pytest.mark.parametrize("name", [*PRICED, *UNPRICED])
def test_the_mapping_given_back_reads_the_same(load, name):
    text = (PRICED | UNPRICED)[name]
    first = load(text)
    assert baskets(load(text, **first.mapping.to_dict())) == baskets(first)


def test_a_code_is_the_item_and_its_commonest_description_the_name(load):
    reading = load("""
        InvoiceNo,StockCode,Description,Quantity,UnitPrice
        1,007,Lantern,1,2
        1,85a,Heart,1,3
        2,85A,Heart,1,3
        3,85A,damaged,1,0
        3,7,Jug,1,1
        4,21,Jug,1,1
    """)
    assert reading.ledger.catalog.labels == ["007", "85A", "7", "21"]
    assert reading.ledger.catalog.names == ["Lantern", "Heart", "Jug (7)", "Jug (21)"]
    assert baskets(reading)[2] == {"85A": 0, "7": 1}


def test_a_price_that_is_a_line_total_is_noticed(load):
    text = "order,item,quantity,item_price\n1,Bowl,1,$8.49 \n2,Bowl,2,$16.98 \n3,Soda,1,$1.09\n3,Bowl,3,$25.47\n"
    guessed, told = load(text), load(text, price="item_price")
    assert baskets(guessed)[1] == {"Bowl": 16.98}
    assert baskets(told)[1] == {"Bowl": 33.96}
    assert noted(guessed, "whole line")
    assert noted(told, "whole line")


def test_receipt_numbers_that_start_again_each_day(load):
    text = "receipt,date,item\n1,2025-01-01,a\n2,2025-01-01,b\n1,2025-01-02,c\n2,2025-01-02,d\n2,2025-01-02,e\n"
    assert orders(load(text)) == ["1 @ 2025-01-01", "2 @ 2025-01-01", "1 @ 2025-01-02", "2 @ 2025-01-02"]
    assert orders(load(text, reused_orders="join")) == ["1", "2"]


def test_receipt_numbers_that_each_store_has(load):
    reading = load("receipt,store,item\n1,North,a\n2,North,b\n1,South,c\n2,South,d\n2,South,e\n")
    assert orders(reading) == ["1 / North", "2 / North", "1 / South", "2 / South"]


def test_one_order_added_to_later_stays_one_basket_at_its_earliest_time(load):
    reading = load("order,date,item\n1,2025-01-05,a\n2,2025-01-02,b\n3,2025-01-03,c\n1,2025-01-01,d\n")
    assert baskets(reading)[0] == {"a": 1, "d": 1}
    assert times(reading)[0] == "2025-01-01 00:00:00"
    assert noted(reading, "more than one day")


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("Unit cost", (4, 10, 4)),
        ("COGS", (8, 10, 4)),
        ("Cost", (8, 10, 4)),
        ("Cost", (4, 10, 4)),
        ("Profit", (5, 8, 2.5)),
    ],
)
def test_profit_comes_from_a_cost_or_a_column(load, column, cells):
    text = "order,item,qty,price,{}\n1,Tea,2,6.5,{}\n1,Mug,1,18,{}\n2,Tea,1,6.5,{}\n".format(column, *cells)
    reading = load(text)
    assert list(reading.ledger.measures) == ["revenue", "profit", "units"]
    assert baskets(reading, "profit") == [{"Tea": 5, "Mug": 8}, {"Tea": 2.5}]


def test_kept_columns_are_filled_from_the_orders_first_line(load):
    reading = load("order,item,Category,Country,Email\n1,Tea,Drinks,FR,a@example.com\n1,Mug,,,\n2,Tea,drinks,DE,\n")
    columns = {name: [labels[code] for code in codes] for name, (codes, labels) in reading.ledger.columns.items()}
    assert columns == {"Category": ["Drinks", "(none)", "Drinks"], "Country": ["FR", "FR", "DE"]}


def test_lookups_give_times_prices_and_names(load):
    reading = load(
        '"line_id";"order_id";"pie_id";"quantity"\n1;1;"a_m";2\n2;2;"b_l";1\n3;2;"a_m";1\n',
        lookups=[
            '"pie_type_id";"name";"category"\n"a";"Apple";"Sweet"\n"b";"Beef";"Savoury"\n',
            "order_id,order_date,order_time\n1,2015-01-02,11:38:36\n2,2015-01-01,11:57:40\n",
            "pie_id,pie_type_id,price\nA_M,a,2.5\nb_l,b,4\nc_s,c,\n",
        ],
    )
    assert baskets(reading) == [{"a_m": 2.5, "b_l": 4}, {"a_m": 5}]
    assert times(reading) == ["2015-01-01 11:57:40", "2015-01-02 11:38:36"]
    assert reading.ledger.catalog.names == ["Apple", "Beef"]


@pytest.mark.parametrize("table", ["item,profit\na,3\nb,6\nc,5\n", "a,3\nb,6\nc,5\n", "a 3\nb 6\nc 5\n"])
@pytest.mark.parametrize("text", ["tid,item,qty\n1,a,1\n1,c,2\n2,b,3\n", "a,b,c\n1,0,2\n0,3,0\n"])
def test_a_separate_profit_table_as_in_the_papers(load, text, table):
    assert baskets(load(text, lookups=[table])) == [{"a": 3, "c": 10}, {"b": 18}]


def test_spmf_with_comments_names_decimals_repeats_and_losses(load):
    reading = load(
        "@CONVERTED_FROM_TEXT\n@ITEM=1=green tea\n# note\n1 2 1:4.125:1.125 -2 3\n\n% more\n2  1200000000:5:0 5\n"
    )
    assert baskets(reading) == [{"1": 4.125, "2": -2}, {"2": 0, "1200000000": 5}]
    assert reading.ledger.catalog.names == ["green tea", "2", "1200000000"]


def test_itemsets_with_no_utilities(load):
    assert baskets(load("1 2 3\n2\n3 4 \n")) == [{"1": 1, "2": 1, "3": 1}, {"2": 1}, {"3": 1, "4": 1}]


def test_commas_in_names_do_not_make_a_list(load):
    assert baskets(load('order,product\n1,"Mug, large"\n2,"Mug, small"\n')) == [{"Mug, large": 1}, {"Mug, small": 1}]


def test_a_refund_with_no_minus_on_its_money_is_still_a_refund(load):
    assert baskets(load("order,item,qty,total\n1,Tea,2,10\n2,Tea,-1,5\n")) == [{"Tea": 10}, {"Tea": -5}]
    assert baskets(load("order,item,qty,price\n1,Tea,2,5\n2,Tea,-1,-5\n")) == [{"Tea": 10}, {"Tea": -5}]


def test_subtotals_between_orders_are_not_items(load):
    assert baskets(load("order,item,qty,price\n1,Total,1,2\n1,Subtotal,,2\n")) == [{"Total": 2}]


def test_a_customers_name_never_becomes_an_items(load):
    reading = load("order,customer_id,sku\n1,7,A\n2,8,B\n", lookups=["customer_id,name\n7,Customer A\n8,Customer B\n"])
    assert reading.ledger.catalog.names is None
