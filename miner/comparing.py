"""`compare`: one call from a file, a frame or plain baskets to what differs between two sides, or between segments."""

from typing import Any, Unpack

from miner.analysis.comparison.question import Inquiry, Texts
from miner.analysis.comparison.results import Comparison, Split
from miner.api import mine
from miner.keywords import MineKeywords, shows_keywords


@shows_keywords(MineKeywords)
def compare(
    data: Any,
    /,
    a: Texts = None,
    b: Texts = None,
    *,
    by: str | None = None,
    promoted: Texts = None,
    **settings: Unpack[MineKeywords],
) -> Comparison | Split:
    """Side B against side A; with `by`, a `Split` of side B; with `promoted` items, a `Promotion` during side B.

    A side is days, `COL=VALUE`, baskets by place, or a list of these. `data` and the settings are as for `mine`.

    >>> usual = [["tea", "milk"], ["jam", "bread"], ["tea", "bread"], ["jam", "milk"]] * 100
    >>> row = compare(usual + usual[:300] + [["tea", "jam"]] * 100, "1..400", "401..800").rows[0]
    >>> row.items, row.a.baskets, row.b.baskets, row.confirmed, row.cause
    (('jam', 'tea'), 0, 100, True, 'together')
    """
    question = Inquiry.parse(a, b, by, promoted)
    results = mine(data, **settings)
    return question.answer(results.ledger, results.query)
