"""A made-up shop whose orders are amended, cancelled and returned, and its overlapping exports in every shape."""

import random
from dataclasses import dataclass, replace

ITEMS = ["Tea", "Mug", "Jam", "Pie", "Egg", "Bun", "Oat", "Fig", "Nut", "Rye"]
# The first and the last day of each export. The third is of one day, and the last fills a gap.
SPANS = [(1, 6), (5, 9), (10, 10), (14, 17), (11, 14)]


@dataclass(frozen=True)
class Order:
    number: int
    ticket: int
    day: int
    customer: str
    lines: tuple  # item, quantity, discount
    coupon: int
    status: str = "paid"

    @property
    def date(self):
        return f"2025-03-{self.day:02}"


def exports(seed, changes=True):
    """The orders of each export as they then stood, and all of them as they were last exported."""
    rng, orders, sent = random.Random(seed), {}, []

    def lines(day, count):
        # Later days have new items, and at first nothing is discounted.
        items = rng.sample(ITEMS[: 5 + day // 3], count)
        return tuple((item, rng.randint(1, 4), rng.choice([0, 0, 0.35, 0.6]) * (day > 6)) for item in items)

    for day in range(1, 18):
        for ticket in range(1, 7):
            is_return = changes and rng.random() < 0.2
            bought = ((rng.choice(ITEMS[:5]), -rng.randint(1, 5), 0),) if is_return else lines(day, rng.randint(2, 4))
            customer = rng.choice(["ann@example.com", "bo@example.com", "cy@example.com", "di@example.com", ""])
            coupon = rng.choice([0, 1, 2]) * (not is_return)
            orders[len(orders)] = Order(1001 + len(orders), ticket, day, customer, bought, coupon)
    for first, last in SPANS:
        seen = {order.number for each in sent for order in each}
        for key, order in orders.items():
            if changes and first <= order.day <= last and order.number in seen and rng.random() < 0.4:
                item, quantity, discount = order.lines[0]
                amended = replace(order, lines=((item, quantity * 2, discount), *order.lines[1:-1]))
                orders[key] = rng.choice([amended, amended, replace(order, status="cancelled")])
        sent.append([order for order in orders.values() if first <= order.day <= last])
    return sent, list(orders.values())


def price(item, month=0):
    return 2 + ITEMS.index(item) * 1.25 + month * (item < "N")


def _table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def _each(orders):
    return [(order, *line) for order in orders for line in order.lines]


def lines(orders):
    rows = [
        (o.number, o.date, o.customer, o.status, f"S{ITEMS.index(item)}", item, item < "N", count, price(item), off)
        for o, item, count, off in _each(orders)
    ]
    return _table("Order,Date,Customer,Status,SKU,Product,Category,Qty,Unit Price,Discount Amount", rows)


def coupons(orders):
    rows = [(o.number, o.date, o.customer, item, count, price(item), o.coupon) for o, item, count, _ in _each(orders)]
    return _table("Order,Date,Customer,Item,Qty,Unit Price,Order Discount", rows)


def tickets(orders):
    """Numbers start again on each day, and returns have no customer to be matched by."""
    rows = [(o.ticket, o.date, item, count, price(item) * count) for o, item, count, _ in _each(orders)]
    return _table("Receipt,Date,Item,Qty,Line Total", rows)


def undated(orders):
    return _table("Order,Item,Qty", [(o.number, item, count) for o, item, count, _ in _each(orders)])


def listed(orders):
    rows = [(o.number, o.date, ";".join(f"{count}x {item}" for item, count, _ in o.lines)) for o in orders]
    return _table("Order,Date,Items", rows)


def unnumbered(orders):
    return _table("Date,Items", [(o.date, '"' + ", ".join(item for item, *_ in o.lines) + '"') for o in orders])


def matrix(orders):
    items = sorted({item for _, item, *_ in _each(orders)})
    counts = [{item: count for item, count, _ in o.lines} for o in orders]
    rows = [(o.number, o.date, *(own.get(item, 0) for item in items)) for o, own in zip(orders, counts, strict=True)]
    return _table(",".join(["Order", "Date", *items]), rows)


def ragged(orders):
    return "".join(",".join(item for item, *_ in o.lines) + "\n" for o in orders)


def spmf(orders):
    rows = [[(ITEMS.index(item) + 1, count) for item, count, _ in o.lines] for o in orders]
    return "".join(
        f"{' '.join(str(item) for item, _ in row)}:{sum(n for _, n in row)}:{' '.join(str(n) for _, n in row)}\n"
        for row in rows
    )


def with_tables(orders, month):
    """The lines, their orders, and a price list that changes with each export and may lack what was not sold."""
    sold = {item for _, item, *_ in _each(orders)}
    return [
        _table("order_id,product_id,quantity", [(o.number, item, count) for o, item, count, _ in _each(orders)]),
        _table("order_id,date,customer,status", [(o.number, o.date, o.customer, o.status) for o in orders]),
        _table(
            "product_id,price",
            [(item, price(item, month)) for item in ITEMS if item in sold and (item != "Tea" or not month)],
        ),
    ]
