import csv
import io
import json
import re

import numpy as np
import pytest

from miner.data.catalog import Catalog
from miner.data.ledger import Ledger, Measure
from thudsweb.explore import exports
from thudsweb.runs import windows


def rows_of(pieces):
    return list(csv.DictReader(io.StringIO(b"".join(pieces).decode("utf-8-sig"))))


def test_json_lines_are_every_stored_window_in_pieces(mined, download):
    run = mined(batch=2)
    pieces = download(f"/runs/{run.pk}/export.jsonl")
    assert len(pieces) > 1
    assert b"".join(pieces).splitlines() == list(windows.page(run).values())


def test_csv_has_every_row_and_no_formula(mined, download):
    run = mined(k=30)
    rows = rows_of(download(f"/runs/{run.pk}/export.csv"))
    stored = [json.loads(body) for body in windows.page(run).values()]
    assert [(int(row["window"]), float(row["utility"])) for row in rows] == [
        (window["window"], row["utility"]) for window in stored for row in window["itemsets"]
    ]
    assert {"'=1+1", "<b>x</b>", "007", "crème"} <= {row["items"] for row in rows}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "@"))]


def test_large_amounts_keep_every_digit(mined, download):
    values = Measure(np.array([1234567890123456789]), 2)
    run = mined(Ledger(np.array([0, 1]), np.zeros(1, np.int32), Catalog(["a"]), {"revenue": values}))
    assert rows_of(download(f"/runs/{run.pk}/export.csv"))[0]["utility"] == "12345678901234567.89"
    assert b"12,345,678,901,234,567.89" in b"".join(download(f"/runs/{run.pk}/export.html"))


def test_the_report_lists_each_window_and_keeps_text_as_text(mined, download):
    run = mined(k=30)
    page = b"".join(download(f"/runs/{run.pk}/export.html")).decode()
    markup = re.sub(r"<script>.*?</script>", "", page, flags=re.S)
    assert markup.count("<table>") == run.next_window
    assert "&lt;b&gt;x&lt;/b&gt;" in markup
    assert "<b>" not in markup
    assert "<i>" not in markup


def test_an_export_that_loses_windows_breaks_off(mined):
    run = mined(batch=2)
    pieces = exports.KINDS["jsonl"][0](run)
    next(pieces)
    run.windows.filter(index__lt=8).delete()
    with pytest.raises(RuntimeError, match="deleted during its export"):
        list(pieces)


def test_the_file_is_named_after_the_dataset(local_client, mined):
    run = mined()
    disposition = local_client.get(f"/runs/{run.pk}/export.csv")["Content-Disposition"]
    assert disposition == f'attachment; filename="corner-ishopi-{run.pk.hex[:8]}.csv"'
    assert local_client.get(f"/runs/{run.pk}/export.xlsx").status_code == 404


@pytest.mark.parametrize(("status", "words"), [("cancelled", "was cancelled"), ("running", "was still going")])
def test_the_report_of_an_unfinished_run_says_so(mined, download, status, words):
    run = mined()
    assert b"later baskets" not in b"".join(download(f"/runs/{run.pk}/export.html"))
    type(run).objects.update(status=status, next_window=2)
    assert f"This run {words} after 2 windows of 9".encode() in b"".join(download(f"/runs/{run.pk}/export.html"))
