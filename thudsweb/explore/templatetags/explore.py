"""Numbers and names as the report writes them, and links that keep the visitor's share token."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from miner.data.amounts import Amount
from miner.output import figures, limits, words
from miner.results.offers import Offer
from thudsweb.explore import stored
from thudsweb.runs.models import Run
from thudsweb.runs.tabs import TABS
from thudsweb.runs.timeline import measure_of
from thudsweb.runs.windows import summaries_of

# Past this length a link names a row by its rank, to stay within what servers accept.
_LONGEST_QUERY = 1500
_LONGEST_LIST = 400

register = template.Library()
for _filter in (words.money, words.percent, words.listed, words.verdict, words.against_chance, figures.period):
    register.filter(_filter)


@register.filter
def part_of(part: Amount, whole: Amount) -> str:
    return words.percent(float(part / whole) if whole > 0 else None)


@register.filter
def in_force(run: Run) -> list[str]:
    return [limits.goal(run.query, measure_of(run)), *limits.in_force(run.query, stored.catalog_of(run))]


@register.filter
def tab_title(run: Run) -> str:
    return TABS[run.query.rank][0]


@register.simple_tag
def rate_width(rate: float, offers: list[Offer]) -> str:
    return f"{rate / (max(offer.attach_rate for offer in offers) or 1):.1%}"


@register.filter
def dated_windows(run: Run) -> list[dict[str, Any]]:
    """The summaries of a run in calendar batches, if they are few enough to choose from a list."""
    indexes = range(run.first_window, run.next_window)
    return summaries_of(run, indexes) if run.query.span and len(indexes) <= _LONGEST_LIST else []


@register.filter
def bundle_name(row: dict[str, Any]) -> str:
    return words.listed(row.get("names") or row["items"])


@register.simple_tag(takes_context=True)
def link(context: template.Context, view: str, run: Run, **parameters: Any) -> str:
    """A page of `run`. The token goes only to the run that it belongs to."""
    request = context["request"]
    shared = run.owner_id != request.user.pk and run.pk == context["run"].pk
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    query = urlencode(given | ({"share": request.GET.get("share", "")} if shared else {}), doseq=True)
    return reverse(view, args=[run.pk]) + (f"?{query}" if query else "")


@register.simple_tag(takes_context=True)
def pair_link(context: template.Context, run: Run, window: int | None, offer: Offer) -> str:
    return link(context, "explore:bundle", run, item=[offer.item, offer.offer], window=window)


@register.simple_tag(takes_context=True)
def row_link(context: template.Context, run: Run, window: int, row: dict[str, Any]) -> str:
    short = len(urlencode({"item": row["items"]}, doseq=True)) <= _LONGEST_QUERY
    which = {"item": row["items"]} if short else {"rank": row["rank"]}
    return link(context, "explore:bundle", run, window=window, **which)
