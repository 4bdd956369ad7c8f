"""A finding is one sentence of an alert, with the page that shows it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from miner.results.display import count
from thudsweb.runs.models import Run

_LONGEST_QUERY = 500
_NOUNS = {"watch": "watched bundle", "rise": "rise", "fall": "fall", "bundle": "new bundle"}


class Finding(NamedTuple):
    kind: Literal["rise", "fall", "bundle", "watch", "failed", "quiet", "recovered", "digest", "test"]
    text: str
    path: str
    window: int | None = None


def window_path(run: Run, window: int) -> str:
    return f"{run.get_absolute_url()}?window={window}"


def bundle_path(run: Run, window: int, items: Sequence[str]) -> str:
    query = urlencode({"item": items, "window": window}, doseq=True)
    if len(query) > _LONGEST_QUERY:
        return window_path(run, window)
    return f"{reverse('explore:bundle', args=[run.pk])}?{query}"


def headline(kinds: Iterable[str]) -> str:
    """
    >>> headline(["fall", "rise", "bundle", "rise"])
    '2 rises, 1 fall, 1 new bundle'
    """
    counts = Counter(kinds)
    return ", ".join(count(counts[kind], noun) for kind, noun in _NOUNS.items() if counts[kind])
