"""Comparisons, and a window's confirmed changes, as JSON."""

from typing import Annotated
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from miner.data.amounts import to_json
from miner.output.movers.tables import reason
from thudsweb.compare import asking
from thudsweb.compare.subjects import Subject
from thudsweb.compare.windows import window_changes
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.runs.lookup import visible_run

router = Router(tags=["compare"])

WindowIndex = Annotated[int, Field(ge=0, lt=10**15)]


class ComparisonQuestion(Schema):
    a: list[str] = Field([], description="What to compare with: as `b`, or previous, last-year or rest.")
    b: list[str] = Field([], description="Days (2011-10-01..2011-10-31), COL=VALUE or COL!=VALUE; repeat to narrow.")
    by: str = Field("", description="In place of two sides: split by a kept column, weekday or daypart.")
    promoted: list[str] = Field([], description="An item promoted during side B; repeat it for each item.")
    k: int | None = Field(None, description="Rows. Default: 20.")

    def answer(self, request: HttpRequest, subject: Subject) -> HttpResponse:
        given = {name: tuple(value) if isinstance(value, list) else value for name, value in self.dict().items()}
        return _json(asking.answer(request, subject, asking.Asked(**given)))  # type: ignore[arg-type]


class DatasetComparison(ComparisonQuestion):
    measure: str = Field("", description="Default: the first that the data has.")


class RunComparison(ComparisonQuestion):
    window: WindowIndex | None = Field(None, description="In place of `b`. Default: the last full window.")
    against: WindowIndex | None = Field(None, description="In place of `a`. Default: the last window clear of it.")
    other: str = Field("", description="Another run, whose settings are side B; or before-exclusion.")


@router.get("/datasets/{uuid:dataset_id}/compare", url_name="compare-dataset")
def compare_dataset(request: HttpRequest, dataset_id: UUID, question: Query[DatasetComparison]) -> HttpResponse:
    """What differs between two sides of a dataset, between its segments, or with a promotion."""
    return question.answer(request, Subject.of_dataset(owned_dataset(request, dataset_id)))


@router.get("/runs/{uuid:run_id}/compare", auth=None, url_name="compare-run")
def compare_run(request: HttpRequest, run_id: UUID, question: Query[RunComparison]) -> HttpResponse:
    """The same under a run's filters and limits, and also between its windows or against another run's settings."""
    run = visible_run(request, run_id)
    return question.answer(request, Subject.of_run(run, run.owner_id == request.user.pk))


@router.get("/runs/{uuid:run_id}/movers", auth=None, url_name="movers")
def movers(request: HttpRequest, run_id: UUID, window: Query[WindowIndex | None] = None) -> HttpResponse:
    """A window's confirmed rises and falls against the last window that does not overlap it. Default: the newest."""
    found = window_changes(visible_run(request, run_id), window)
    if found is None:
        return _json({"against": None, "before": None, "now": None, "changes": []})
    changes = [vars(row) | {"rose": row.rose, "reason": reason(row)} for row in found.changes]
    return _json(found._asdict() | {"changes": changes})


def _json(value: object) -> HttpResponse:
    return HttpResponse(to_json(value), content_type="application/json")
