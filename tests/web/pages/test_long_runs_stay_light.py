"""What the run page is sent does not grow with the run."""

import orjson
import pytest

from miner.output import figures
from miner.simulate.examples import EXAMPLES
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services
from thudsweb.runs.models import Run, Window
from thudsweb.runs.timeline import MOST_POINTS


def window(index, leaders):
    rows = [{"items": [item], "utility": 100 - rank, "baskets": 2} for rank, item in enumerate(leaders or "")]
    return {
        **{"window": index, "baskets": 9, "start": None, "end": None, "partial": False, "complete": bool(leaders)},
        **{"threshold": index, "thresholds": {}, "start_from": None, "tree_nodes": 1, "candidates": 1},
        **{"seconds": 0.1, "phases": {}, "itemsets": rows},
    }


@pytest.fixture
def run_with(user):
    """A run whose windows rank the letters of each string, or are incomplete for None."""

    def make(rankings):
        example = EXAMPLES["thuds"]
        run = services.start(user, store_ledger(user, "Shop", example.ledger), example.query)
        summaries = [orjson.dumps(figures.summarize(window(*each))) for each in enumerate(rankings)]
        Window.objects.bulk_create(Window(run=run, index=n, size=0, summary=text) for n, text in enumerate(summaries))
        Run.objects.filter(pk=run.pk).update(next_window=len(rankings))
        return run.get_absolute_url()

    return make


def test_charts_hold_a_bounded_stretch_around_the_viewed_window(local_client, run_with, django_assert_max_num_queries):
    address = run_with(["abc"] * 5000)
    with django_assert_max_num_queries(5):
        whole = local_client.get(f"{address}/charts?window=1234&history=0").json()["figures"]["threshold"]
    assert len(whole["windows"]) <= MOST_POINTS + 3
    assert {0, 1234, 4999} <= set(whole["windows"])
    assert whole["data"][0]["y"] == whole["windows"]
    for viewed, first in ((0, 0), (1234, 1205), (4999, 4940)):
        stretch = local_client.get(f"{address}/charts?window={viewed}&span=60").json()["figures"]["evolution"][
            "windows"
        ]
        assert stretch == list(range(first, first + 60))


def test_changes_name_what_crossed_the_line_and_skip_incomplete_windows(local_client, run_with):
    address = run_with(["abc", "bac", None, "bca", "dbc"])

    def moves(after):
        changes = local_client.get(f"{address}/changes?top=2&after={after}").json()["changes"]
        return [(change["window"], change["kind"], change["label"]) for change in changes]

    assert moves(0) == [(4, "entered", "d"), (4, "left", "c"), (3, "entered", "c"), (3, "left", "a")]
    assert moves(2) == moves(0)
    assert moves(3) == moves(0)[:2]
    assert moves(4) == []


def test_a_bad_number_in_the_address_is_refused(local_client, run_with):
    assert local_client.get(f"{run_with(['a'])}/charts?window=soon").status_code == 400


def test_a_summary_stays_small_whatever_the_answer():
    huge = window(0, "a") | {"itemsets": [{"items": ["long name"] * 1000, "utility": 1, "baskets": 1}] * 1000}
    assert len(orjson.dumps(figures.summarize(huge))) < 5000
