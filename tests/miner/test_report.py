import json
import re
from itertools import pairwise

import pytest

from miner import StreamMiner
from miner.output.report import CHART_WINDOWS, TABLE_ROWS, TABLE_WINDOWS, report
from miner.query import Query


def window_of(basket, k):
    return StreamMiner(k=k, window=1).update([basket]).to_dict()


def figures_in(page):
    return [json.loads(data) for data in re.findall(r"data-figure>(.*?)</script>", page)]


@pytest.mark.parametrize("count", [2, 60, 61, 121, 1001, 4321])
def test_a_long_run_is_sampled_evenly_with_both_ends(count):
    window = window_of({"a": 1}, 1)
    page = report((window | {"window": index} for index in range(count)), Query(), "Shop")
    charted = figures_in(page)[0]["data"][0]["x"]

    assert (len(charted), charted[0], charted[-1]) == (min(count, CHART_WINDOWS), 0, count - 1)
    assert max(b - a for a, b in pairwise(charted)) <= 1 + 2 * count / CHART_WINDOWS
    assert page.count("<table><thead>") == min(count, TABLE_WINDOWS)
    assert ("evenly spaced" in page) == (count > TABLE_WINDOWS)


def test_a_long_answer_is_cut_and_says_so():
    page = report([window_of(dict.fromkeys("abcdefgh", 1), 200)], Query(), "Shop")
    assert page.count("<tr>") == 1 + TABLE_ROWS
    assert "The first 100 of 200 rows." in page


def test_no_label_can_end_a_script():
    window = window_of({"</script><!--": 1}, 1)
    page = report([window, window | {"window": 1}], Query(without_items="<u>"), "<i>")
    assert page.count("</script>") == len(figures_in(page)) + 2
    assert "<title>&lt;i&gt;</title>" in page
    assert "Without &lt;u&gt;" in page
