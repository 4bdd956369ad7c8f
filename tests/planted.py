"""Shops in which it is known what goes together."""

import csv
import io
import random
from datetime import datetime, timedelta

TEA, CUP = "<b>Tea</b> of the second flush from the high gardens", "=Cup and saucer with roses, hand painted in pink"
LONG = [TEA, CUP, "Three tier cake stand with a porcelain handle in green"]


def orders_csv(weeks=12, a_week=150, planted=0.15, variants=1, bulk=None):
    """Three of 30 fillers in every order, and the LONG items in a share of them. Order `bulk` buys 500 of everything.

    With `variants`, each LONG item comes in so many kinds, which only the Category column puts together.
    """
    draw, text = random.Random(1), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["Order", "Date", "Item", "Quantity", "Price", "Category", "Store"])
    for order in range(weeks * a_week):
        time = datetime(2024, 1, 1) + timedelta(weeks=order / a_week)
        ranges = [f"Filler {number}" for number in draw.sample(range(30), 3)]
        ranges += LONG * (draw.random() < planted or order == bulk)
        for name in ranges:
            item = f"{name} {draw.randrange(variants)}" if variants > 1 and name in LONG else name
            quantity = 500 if order == bulk else draw.randint(1, 2)
            writer.writerow([f"N{order}", f"{time:%Y-%m-%d %H:%M}", item, quantity, "4.50", name, "NS"[order % 2]])
    return text.getvalue().encode()
