"""What is worked out from a run's baskets, and the state of an engine comparison, as JSON."""

from dataclasses import asdict
from typing import Annotated
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from miner.data.amounts import to_json
from miner.errors import QueryError
from miner.results.offers import DEFAULT_OFFERS, MAX_OFFERS
from thudsweb.explore import evidence, remedies, scoreboard
from thudsweb.explore.bundles import PAGE_ORDERS, BundleInRun
from thudsweb.explore.offers import offer_table
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs.lookup import visible_run

HISTORY_PAGE = 10_000

router = Router(tags=["explore"])


class BundleQuestion(Schema):
    item: list[str] = Field([], description="An item's label; repeat it for each item.")
    rank: int | None = Field(None, description="In place of the items: a row of the window, from 1.")
    window: int | None = Field(None, description="The window for the evidence and the orders. Default: the newest.")
    after: Annotated[int, Field(ge=-1)] = Field(-1, description="The history starts after this window.")
    skip: Annotated[int, Field(ge=0)] = Field(0, description="Orders to skip.")
    limit: Annotated[int, Field(ge=0, le=10_000)] = Field(PAGE_ORDERS, description="Orders to give.")


@router.get("/{uuid:run_id}/bundle", auth=None, url_name="bundle")
def bundle(request: HttpRequest, run_id: UUID, question: Query[BundleQuestion]) -> HttpResponse:
    """A bundle's exact utility in every window, ranked or not, with its evidence and its orders in one of them."""
    found = BundleInRun(visible_run(request, run_id), question.item, question.window, question.rank)
    later = range(max(question.after + 1, found.kept.first), found.kept.stop)
    answer = {
        "items": found.bundle.labels,
        "names": found.bundle.names,
        "window": found.window,
        "rank": found.rank,
        **asdict(found.standing),
        "driven_by_one_order": found.is_driven_by_one_order,
        "orders": found.orders(question.skip, question.limit),
        "history": [found.point(window) for window in later[:HISTORY_PAGE]],
        "more": len(later) > HISTORY_PAGE,
    }
    return _json(answer)


class OffersQuestion(Schema):
    item: list[str] = Field([], description="A label or a name; repeat it for each item. Default: every item.")
    k: Annotated[int, Field(ge=1, le=MAX_OFFERS)] = Field(DEFAULT_OFFERS, description="The most offers for an item.")
    window: int | None = Field(None, description="Use this window's baskets. Default: all, or a stream's recent ones.")


@router.get("/{uuid:run_id}/offers", auth=None)
def offers(request: HttpRequest, run_id: UUID, question: Query[OffersQuestion]) -> HttpResponse:
    """What to offer with each item: bestsellers first, and each item's best offer first."""
    table = offer_table(visible_run(request, run_id), question.window, question.k, question.item)
    if unknown := [text for text in question.item if not table.catalog.match(text)]:
        raise QueryError("item", f"this data has no item {unknown[0]!r}")
    asked = dict.fromkeys(table.catalog.labels[item] for text in question.item for item in table.catalog.match(text))
    found = [offer._asdict() for label in asked or table.by_item for offer in table.by_item.get(label, ())]
    return _json({"baskets": table.baskets, "offers": found})


@router.get("/{uuid:run_id}/windows/{int:index}/track", auth=None)
def track(request: HttpRequest, run_id: UUID, index: int) -> HttpResponse:
    """How earlier windows' rows did in the next window, and so a range for each of this window's rows."""
    return _json(evidence.track_record(_window(request, run_id, index)))


@router.get("/{uuid:run_id}/windows/{int:index}/chance", auth=None)
def chance(request: HttpRequest, run_id: UUID, index: int) -> HttpResponse:
    """`expected_baskets` and `confirmed` for each row, even if the run was started without `chance`."""
    return _json({"rows": evidence.rows_against_chance(_window(request, run_id, index))})


@router.get("/{uuid:run_id}/windows/{int:index}/largest-order", auth=None)
def largest_order(request: HttpRequest, run_id: UUID, index: int) -> HttpResponse:
    """The order that sways most rows, if one does."""
    return _json({"order": evidence.largest_order(_window(request, run_id, index))})


@router.get("/{uuid:run_id}/windows/{int:index}/remedies", auth=None)
def list_remedies(request: HttpRequest, run_id: UUID, index: int) -> HttpResponse:
    """The longer window and the roll-ups under which some bundle is confirmed."""
    return _json(remedies.remedies(_window(request, run_id, index)))


@router.get("/{uuid:run_id}/engines", auth=None, url_name="engines")
def engines(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """The run and the runs started on its engine page: their work on the same windows, and whether they agree."""
    return _json(scoreboard.scoreboard(visible_run(request, run_id)))


def _window(request: HttpRequest, run_id: UUID, index: int) -> StoredWindow:
    return StoredWindow.of(visible_run(request, run_id), index)


def _json(answer: object) -> HttpResponse:
    return HttpResponse(to_json(answer), content_type="application/json")
