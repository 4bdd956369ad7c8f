import random
from decimal import Decimal

import numpy as np
import pytest

from miner.analysis.drilldown import Bundle
from miner.data.baskets import Baskets
from miner.data.catalog import Catalog
from miner.data.ledger import BasketLog
from miner.errors import QueryError
from tests import reference

LABELS = ["tea", "007", "<b>x</b>", "jam", "=1+1", "bun", "ale", "fig", "oat"]


def log_of(baskets, scale=0):
    lines = [(n, LABELS.index(label), value) for n, basket in enumerate(baskets) for label, value in basket.items()]
    owners, items, values = np.array(lines).T
    return BasketLog(Baskets.from_lines(len(baskets), owners, items, values), Catalog(LABELS), scale)


@pytest.mark.parametrize("seed", range(60))
def test_every_window_equals_brute_force(seed):
    rng = random.Random(seed)
    baskets = [
        {label: rng.randint(-4, 9) for label in rng.sample(LABELS, rng.choice([1, 2, 4, 7, 9]))}
        for _ in range(rng.randint(1, 30))
    ]
    labels = sorted(rng.sample(LABELS, rng.choice([1, 2, 2, 3, 8])))
    bundle = Bundle(log_of(baskets), reversed(labels))
    firsts = np.arange(0, len(baskets), 3)
    stops = np.minimum(firsts + 9, len(baskets))
    history = bundle.history(firsts, stops)

    assert bundle.labels == tuple(labels)
    for window, (first, stop) in enumerate(zip(firsts, stops, strict=True)):
        held = {n: [baskets[n][i] for i in labels] for n in range(first, stop) if set(labels) <= set(baskets[n])}
        utility = sum(map(sum, held.values()))
        standing = bundle.standing(first, stop)
        assert history.utilities[window] == standing.utility == utility
        assert history.baskets[window] == standing.baskets == len(held)
        assert list(standing.parts) == [sum(parts[i] for parts in held.values()) for i in range(len(labels))]
        assert list(standing.item_baskets) == [sum(i in basket for basket in baskets[first:stop]) for i in labels]
        if utility > 0:
            assert (tuple(labels), utility, len(held)) in reference.answer(baskets[first:stop])

        best_first = [(str(n + 1), held[n]) for n in sorted(held, key=lambda n: -sum(held[n]))]
        pages = [order for skip in range(0, 10, 2) for order in bundle.orders(first, stop, skip, 2)]
        assert [(order.order, list(order.parts)) for order in pages] == best_first


def test_evidence_is_exact_at_a_decimal_scale():
    log = log_of([{"tea": 250, "jam": 50}, {"tea": 75, "jam": 25}, {"bun": 300}, {"tea": 100}], scale=2)
    standing = Bundle(log, [" TEA", "jam", "Jam"]).standing(0, 4)
    assert (standing.utility, standing.parts) == (Decimal("4.00"), (Decimal("0.75"), Decimal("3.25")))
    assert (standing.share, standing.largest_order_share) == (0.5, 0.75)
    assert standing.lift == pytest.approx(4 / 3)


def test_an_empty_window_has_no_ratios():
    standing = Bundle(log_of([{"tea": 1}]), ["tea"]).standing(1, 1)
    assert (standing.utility, standing.share, standing.lift, standing.largest_order_share) == (0, None, None, None)


@pytest.mark.parametrize(("labels", "message"), [(["tea", "cod"], "no item 'cod'"), ([], "at least one")])
def test_unknown_items_are_refused(labels, message):
    with pytest.raises(QueryError, match=message):
        Bundle(log_of([{"tea": 1}]), labels)
