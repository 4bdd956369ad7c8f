"""The runs API. Reading takes the owner or `?share=TOKEN`; everything else takes the owner."""

from typing import Annotated, Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Router, Status

from miner.query import Query
from thudsweb.access.auth import user_of
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.runs import offsets, schemas, services, streaming, windows
from thudsweb.runs.lookup import owned_run, visible_run
from thudsweb.runs.models import Run
from thudsweb.runs.state import describe, describe_all

router = Router(tags=["runs"])

PAGE_RUNS = 200
State = dict[str, Any]
After = Annotated[int, Field(ge=-1, lt=2**62)]


@router.post("", response={201: schemas.RunState})
def start_run(request: HttpRequest, body: schemas.NewRun) -> Status:
    """Start a run. An impossible setting gets 422 and names its field; nothing is then saved."""
    settings = dict(body)
    dataset = owned_dataset(request, settings.pop("dataset"))
    options = {name: settings.pop(name) for name in ("pace", "name", "follow")}
    run = services.start(user_of(request), dataset, Query.from_dict(settings), **options)
    return Status(201, describe(run))


@router.get("", response=schemas.RunList)
def list_runs(
    request: HttpRequest, dataset: UUID | None = None, offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
) -> State:
    """Your runs, newest first, 200 a page."""
    runs = Run.objects.filter(owner=user_of(request)).select_related("dataset")
    found = list((runs.filter(dataset=dataset) if dataset else runs)[offset : offset + PAGE_RUNS + 1])
    return {"runs": describe_all(found[:PAGE_RUNS]), "more": len(found) > PAGE_RUNS}


@router.get("/{uuid:run_id}", response=schemas.RunDetail, auth=None)
def get_run(request: HttpRequest, run_id: UUID) -> State:
    run = visible_run(request, run_id)
    return describe(run) | {"lag": offsets.lags([run]).get(run.pk)}


@router.delete("/{uuid:run_id}", response={204: None})
def delete_run(request: HttpRequest, run_id: UUID) -> Status:
    services.delete(owned_run(request, run_id))
    return Status(204, None)


@router.get("/{uuid:run_id}/windows", response=schemas.WindowPage, auth=None)
def list_windows(
    request: HttpRequest,
    run_id: UUID,
    after: After = -1,
    limit: Annotated[int, Field(ge=1)] = windows.PAGE_WINDOWS,
) -> HttpResponse:
    """The windows after index `after`, in order. While `more` is true, ask again after the last one."""
    run = _watched_run(request, run_id)
    return _page("windows", windows.page(run, after, min(limit, windows.PAGE_WINDOWS)), run)


@router.get("/{uuid:run_id}/windows/{int:index}", response=dict[str, Any], auth=None)
def get_window(request: HttpRequest, run_id: UUID, index: int) -> HttpResponse:
    body = windows.one(_watched_run(request, run_id), index)
    if body is None:
        raise Http404(f"This run has no window {index}.")
    return HttpResponse(body, content_type="application/json")


@router.get("/{uuid:run_id}/summaries", response=schemas.SummaryPage, auth=None)
def list_summaries(request: HttpRequest, run_id: UUID, after: After = -1) -> HttpResponse:
    """Like `windows`, with only what the charts draw."""
    run = _watched_run(request, run_id)
    return _page("summaries", windows.summaries(run, after), run)


@router.get("/{uuid:run_id}/revisions", response=schemas.RevisionPage, auth=None)
def list_revisions(
    request: HttpRequest, run_id: UUID, after: After = -1, limit: Annotated[int, Field(ge=1, le=5000)] = 5000
) -> State:
    """The windows after index `after` that were mined again because their baskets changed, and when."""
    revised = visible_run(request, run_id).revisions.exclude(mined_at=None)
    rows = list(revised.filter(index__gt=after).order_by("index").values_list("index", "mined_at")[: limit + 1])
    found = [{"window": index, "revised_at": when and when.isoformat()} for index, when in rows[:limit]]
    return {"revisions": found, "count": revised.count(), "more": len(rows) > limit}


@router.post("/{uuid:run_id}/follow", response=schemas.RunState)
def set_follow(request: HttpRequest, run_id: UUID, body: schemas.Follow) -> State:
    """Catch up with the dataset now and whenever it changes, or with `false`, stay on the present version."""
    services.set_follow(run := owned_run(request, run_id), body.follow)
    return describe(run)


@router.post("/{uuid:run_id}/pause", response=schemas.RunState)
def pause_run(request: HttpRequest, run_id: UUID) -> State:
    services.pause(run := owned_run(request, run_id))
    return describe(run)


@router.post("/{uuid:run_id}/resume", response=schemas.RunState)
def resume_run(request: HttpRequest, run_id: UUID) -> State:
    services.resume(run := owned_run(request, run_id))
    return describe(run)


@router.post("/{uuid:run_id}/cancel", response=schemas.RunState)
def cancel_run(request: HttpRequest, run_id: UUID) -> State:
    """Stop for good. The windows so far are kept."""
    services.cancel(run := owned_run(request, run_id))
    return describe(run)


@router.post("/{uuid:run_id}/pace", response=schemas.RunState)
def set_pace(request: HttpRequest, run_id: UUID, body: schemas.Pace) -> State:
    """Set the seconds between windows; 0 is full speed."""
    services.set_pace(run := owned_run(request, run_id), body.pace)
    return describe(run)


@router.post("/{uuid:run_id}/share", response=schemas.ShareLink)
def share_run(request: HttpRequest, run_id: UUID) -> State:
    """The run's read-only link, which is made if there is none."""
    services.share(owned_run(request, run_id))
    return get_link(request, run_id)


@router.get("/{uuid:run_id}/share", response=schemas.ShareLink)
def get_link(request: HttpRequest, run_id: UUID) -> State:
    if not (run := owned_run(request, run_id)).share_token:
        raise Http404("This run is not shared.")
    return {"url": request.build_absolute_uri(run.share_url), "token": run.share_token}


@router.delete("/{uuid:run_id}/share", response={204: None})
def revoke_link(request: HttpRequest, run_id: UUID) -> Status:
    services.unshare(owned_run(request, run_id))
    return Status(204, None)


def _watched_run(request: HttpRequest, run_id: UUID) -> Run:
    run = visible_run(request, run_id)
    if run.is_endless and run.status in Run.ACTIVE:
        streaming.watched(run.dataset_id)
    return run


def _page(name: str, rows: dict[int, bytes], run: Run) -> HttpResponse:
    more = b"true" if rows and max(rows) < run.next_window - 1 else b"false"
    content = b'{"%s":[%s],"more":%s}' % (name.encode(), b",".join(rows.values()), more)
    return HttpResponse(content, content_type="application/json")
