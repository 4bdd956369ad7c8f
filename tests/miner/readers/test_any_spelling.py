"""Any generated order log, written in any supported spelling, reads back to the same baskets."""

import csv
import gzip
import io
import json
import random
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pytest

from miner.readers import read
from tests.miner.readers.plain import baskets, times
from tests.miner.readers.test_containers import zipped

ITEMS = ["Tea", "Mug, large", 'Disk 5"', "Crème brûlée", "007", "a;b", "=1+1", "Jam | pot", "it's", "NA"]
HEADERS = [
    ["order_id", "timestamp", "item", "quantity", "unit_price"],
    ["Receipt No.", "Date", "Product Name", "Qty", "Price (€)"],
    ["Bestellnummer", "Datum", "Artikel", "Menge", "Einzelpreis"],
    ["TRANSACTION ID ", "Created at", "Lineitem name", "Units", "PriceEach"],
]
DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M+02:00",
    "%d/%m/%y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%d %b %Y %H:%M",
]


def generate(rng):
    lines = []
    for order in range(rng.randint(3, 25)):
        when = datetime(2024, 12, 20, 9) + timedelta(minutes=order * 2000 + rng.randrange(2000))
        for item in rng.choices(ITEMS, k=rng.randint(1, 5)):
            quantity = Decimal(rng.choice(["1", "1", "2", "12", "0.25", "-1"]))
            lines.append([f"A{order}", when, item, quantity, Decimal(rng.choice([0, rng.randrange(300_000)])) / 100])
    rng.shuffle(lines)
    return lines


def spell_number(rng, money):
    marks = rng.choice([".,", ",.", ", ", ".'"])
    form = rng.choice(["{}", "${}", "{} €", "EUR {}"]) if money else "{}"
    minus, grouped = rng.choice(["-{}", "({})", "{}-"]), rng.choice(["", ","])

    def spell(number):
        text = form.format(format(abs(number), f"{grouped}.2f").translate(str.maketrans(".,", marks)))
        return minus.format(text) if number < 0 else text

    return spell


def as_text(rng, header, lines):
    date, quantity, price = rng.choice(DATES), spell_number(rng, False), spell_number(rng, True)
    rows = [
        [order, when.strftime(date), item, quantity(count), price(each)] for order, when, item, count, each in lines
    ]
    rows = [[*header, "Note"], *([*row, rng.choice(["", "two\nlines", 'say "hi", please'])] for row in rows)]
    if rng.random() < 0.3:
        rows.append(["Total", "", "", quantity(sum(line[3] for line in lines)), "", ""])
    places = rng.sample(range(6), 6)
    rows = [[row[place] for place in places] for row in rows]
    rows.insert(rng.randrange(1, len(rows)), [])
    rows[:0] = rng.choice([[], [["Sales report"], []], [["Exported", "2025-03-01"], ["Shop", "North"]]])
    dialect = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
    csv.writer(text := io.StringIO(), lineterminator=rng.choice(["\n", "\r\n"]), **dialect).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def spell(rng, lines, path):
    header, kind = rng.choice(HEADERS), rng.choice(["text"] * 5 + ["gzip", "zip", "excel", "parquet", "json", "frame"])
    typed = [[order, when, item, float(count), float(each)] for order, when, item, count, each in lines]
    if kind == "frame":
        return pd.DataFrame(typed, columns=header)
    if kind == "parquet":
        pl.DataFrame(typed, schema=header, orient="row").write_parquet(path)
    elif kind == "json":
        path.write_text("\n".join(json.dumps(dict(zip(header, row, strict=True)), default=str) for row in typed))
    elif kind == "excel":
        book = openpyxl.Workbook()
        for number, row in enumerate([header, *typed], 1):
            book.active.append(row)
            book.active.cell(number, 3).data_type = "s"  # an item is never a formula
        book.save(path)
    else:
        pack = {"text": bytes, "gzip": gzip.compress, "zip": lambda content: zipped({"sales.csv": content})}[kind]
        path.write_bytes(pack(as_text(rng, header, lines)))
    return path


@pytest.mark.parametrize("seed", range(80))
def test_the_baskets_come_back(seed, tmp_path):
    rng = random.Random(seed)
    lines = generate(rng)
    wanted = {}
    for _, when, item, quantity, price in sorted(lines, key=lambda line: line[1]):
        basket = wanted.setdefault(str(when), {})
        basket[item] = basket.get(item, 0) + quantity * price
    reading = read(spell(rng, lines, tmp_path / "export"))
    assert list(zip(times(reading), baskets(reading, exact=True), strict=True)) == list(wanted.items())
    assert reading.reconciliation.kept_lines == len(lines)
    assert reading.reconciliation.value == sum(quantity * price for *_, quantity, price in lines)
