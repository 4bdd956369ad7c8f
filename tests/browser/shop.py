"""A small generated shop with awkward item names, and ways to read the run page."""

import csv
import io
import random
from datetime import datetime, timedelta

AWKWARD = ["<b>x</b>", "=1+1", "007", "%{y} &amp; co"]
CHARTS = ["evolution", "threshold", "tree"]


def orders_csv(weeks=16, orders_a_day=14):
    """The awkward items are dear, so they rank; the other favourites change every week."""
    draw = random.Random(1)
    plain = [f"Product {letter}" for letter in "ABCDEFGHIJ"]
    prices = dict.fromkeys(AWKWARD, "7.50") | {item: f"{4 + place}.25" for place, item in enumerate(plain)}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["Order", "Date", "Item", "Quantity", "Price", "Store"])
    for order in range(weeks * 7 * orders_a_day):
        day = order // orders_a_day
        time = datetime(2024, 1, 1, 9) + timedelta(days=day, minutes=order % orders_a_day)
        items = {*draw.sample(AWKWARD, 2), plain[day // 7 % len(plain)], draw.choice(plain)}
        for item in sorted(items):
            writer.writerow([f"N{order}", time, item, draw.randint(1, 3), prices[item], ("North", "South")[order % 2]])
    return text.getvalue().encode()


def table(page):
    """The item names of each row."""
    return page.locator("#bundles tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('.item a')].map(item => item.textContent))"
    )


def answer(window):
    return [row["items"] for row in window["itemsets"]]


def traces(page, chart):
    return page.locator(f"#chart-{chart}").evaluate("chart => (chart.data ?? []).map(({name, y}) => ({name, y}))")


def wait_for(page, check):
    """Polls from outside, since the page's CSP forbids the `eval` that Playwright's own polling needs."""
    for _ in range(2400):
        if value := check():
            return value
        page.wait_for_timeout(50)
    raise TimeoutError("The page never reached the expected state")


def wait_for_charts(page, points=1):
    wait_for(page, lambda: all(any(len(trace["y"]) >= points for trace in traces(page, chart)) for chart in CHARTS))
