"""Money that comes off an order after its lines were written: refunds, returns and lines that are a discount."""

import itertools

import pytest

from miner.readers import Question
from tests.miner.readers.plain import baskets, fates, total


@pytest.mark.parametrize("column", ["Refunded Amount", "Total Refunded", "Refunded"])
@pytest.mark.parametrize("later", ["", "4.00"])
def test_an_orders_refund_comes_off_its_lines(load, column, later):
    text = f"order,item,price,{column}\n1,tea,10,4.00\n1,mug,30,{later}\n2,tea,10,0.00\n3,jam,5,9.50\n"
    reading = load(text)
    assert baskets(reading) == [{"tea": 9, "mug": 27}, {"tea": 10}]
    assert fates(reading) == {
        "kept as they are": (3, 46),
        "partial refunds": (0, 4),
        "refunded orders": (1, 5),
    }
    assert baskets(load(text, **reading.mapping.to_dict())) == baskets(reading)
    assert total(load(text, refund="")) == total(load(text, cancelled="keep")) == 55


def test_cancelled_orders_do_not_make_a_refund_each_lines(load):
    rows = "1,tea,10,paid,4.00\n1,mug,30,paid,4.00\n2,tea,10,failed,0.00\n3,tea,10,failed,2.00\n"
    assert baskets(load("order,item,price,status,refunded amount\n" + rows)) == [{"tea": 9, "mug": 27}]


def test_a_lines_refund_comes_off_that_line(load):
    text = "order,item,qty,price,refund amount\n1,tea,1,10,0\n1,mug,2,30,30\n1,jam,1,5,5\n"
    assert baskets(load(text)) == [{"tea": 10, "mug": 30}]


@pytest.mark.parametrize(
    "text",
    ["price,refund amount\n1,tea,2,10,10\n2,tea,-1,10,0\n", "net sales,refund amount\n1,tea,2,10,4\n"],
)
def test_a_refund_is_not_taken_off_twice(load, text):
    assert total(load("order,item,qty," + text)) == 10


@pytest.mark.parametrize("name", ["Discount", "Staff discount 10%", "Coupon: SPRING", "Mengenrabatt"])
@pytest.mark.parametrize("amounts", ["1,-4", "-1,4"])
def test_a_line_that_is_a_discount_is_spread(load, name, amounts):
    text = f"order,customer,item,qty,price\n1,a,tea,1,10\n1,a,mug,1,30\n1,a,{name},{amounts}\n2,b,tea,1,10\n"
    reading = load(text)
    assert baskets(reading) == [{"tea": 9, "mug": 27}, {"tea": 10}]
    assert (reading.reconciliation.lines, reading.reconciliation.value) == (4, 46)
    assert baskets(load(text, discount_lines="keep", returns="net"))[0] == {"tea": 10, "mug": 30, name: -4}


def test_other_negative_lines_stay(load):
    text = "order,item,qty,price\n1,tea,1,10\n1,Discount mug,-1,4\n2,Discount,1,-3\n"
    assert baskets(load(text)) == [{"tea": 10, "Discount mug": -4}, {"Discount": -3}]


@pytest.mark.parametrize(("order", "left"), [("C1", {"9": 2, "10": 3}), ("9", {"10": 3, "11": 7})])
def test_what_a_return_cancels_does_not_depend_on_the_order_of_rows(load, order, left):
    rows = ["9,1,2", "10,1,3", "11,1,7", f"{order},-1,2"]
    for shuffled in list(itertools.permutations(rows))[::5]:
        reading = load(
            "date,customer,item,order,qty,price\n" + "".join(f"2025-03-01,a,tea,{row}\n" for row in shuffled)
        )
        found = zip(reading.ledger.orders, baskets(reading), strict=True)
        assert {number.decode(): basket["tea"] for number, basket in found} == left


def test_one_large_return_with_no_sale_is_a_question(load):
    text = "order,customer,item,qty,price\n" + "".join(f"{number},c{number},tea,1,3\n" for number in range(600))
    assert total(load(text + "x,z,mug,-1,20\n")) == 1800
    with pytest.raises(Question, match="no earlier sale"):
        load(text + "x,z,sofa,-1,900\n")
