"""An invented shop's orders, and what it takes to write them down."""

import csv
import io
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal


@dataclass
class InventedLine:
    """Money is in cents. `off` is the line's own discount, and `share` its part of the order's."""

    number: int
    quantity: int
    price: int
    off: int
    share: int = 0
    returned: int = 0

    name = property(lambda self: f"Product {'ABCDEFGHIJKL'[self.number]}")
    sku = property(lambda self: f"SKU-{self.number:03}")
    gross = property(lambda self: self.quantity * self.price)
    discount = property(lambda self: self.off + self.share)
    net = property(lambda self: self.gross - self.discount)
    paid_back = property(lambda self: self.returned * self.price)


@dataclass
class InventedOrder:
    number: int
    time: datetime
    state: str
    lines: list[InventedLine]
    free_shipping: bool

    gross = property(lambda self: sum(line.gross for line in self.lines))
    net = property(lambda self: sum(line.net for line in self.lines))
    discount = property(lambda self: self.gross - self.net)
    is_sale = property(lambda self: self.state in ("paid", "pending"))


def make_orders(seed, count=60):
    """Prices move from order to order, and the dates alone do not show whether the day comes first."""
    rng = random.Random(seed)
    orders = []
    for place in range(count):
        lines = []
        for number in rng.sample(range(12), rng.randint(1, 4)):
            price = round((250 + 310 * number) * rng.uniform(0.9, 1.1))
            lines.append(InventedLine(number, rng.choice([1, 1, 2, 3]), price, rng.choice([0, 0, 0, 0, 75])))
        if rng.random() < 0.3:
            for line in lines:
                line.share = (line.gross - line.off) // 5
        state = rng.choice(["paid"] * 6 + ["pending", "cancelled", "refunded"])
        time = datetime(2025, 1, 2, 9) + timedelta(minutes=173 * place)
        orders.append(InventedOrder(1001 + place, time, state, lines, rng.random() < 0.2))
    return orders


def revenue(orders):
    return Decimal(sum(order.net for order in orders)).scaleb(-2)


def money(cents):
    return f"{Decimal(cents).scaleb(-2)}"


def dollars(cents):
    return f"{'-' * (cents < 0)}${Decimal(abs(cents)).scaleb(-2):,}"


def as_csv(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(dict.fromkeys(key for row in rows for key in row)), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def each_line(orders):
    return [(order, line, not place) for order in orders for place, line in enumerate(order.lines)]
