"""A bundle's figures, and the state of an engine comparison, as JSON."""

from dataclasses import asdict
from typing import Annotated
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from miner.data.amounts import to_json
from thudsweb.explore import scoreboard
from thudsweb.explore.bundles import PAGE_ORDERS, BundleInRun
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
    return HttpResponse(to_json(answer), content_type="application/json")


@router.get("/{uuid:run_id}/engines", auth=None, url_name="engines")
def engines(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """The run and the runs started on its engine page: their work on the same windows, and whether they agree."""
    return HttpResponse(to_json(scoreboard.scoreboard(visible_run(request, run_id))), content_type="application/json")
