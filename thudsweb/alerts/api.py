"""The alerts API. Either of a run's tabs names the same settings."""

from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from miner.data.amounts import to_json
from thudsweb.alerts import services
from thudsweb.alerts.lookup import origin_of, owned_alerts, owned_subscription
from thudsweb.alerts.models import Alert, Subscription, Watch
from thudsweb.runs.lookup import owned_run

router = Router(tags=["alerts"])


class AlertSettings(Schema, extra="forbid"):
    channels: list[str] = Field([], max_length=50, description="Names from /api/connections")
    changes: bool = Field(True, description="Confirmed rises and falls")
    bundles: bool = Field(True, description="New confirmed bundles")
    source: bool = Field(True, description="A source that fails, and a source or stream that goes quiet")
    quiet_after: str = Field("3d", max_length=8)
    digest: bool = True
    share: bool = Field(False, description="Link to the run's read-only view")


class NewWatch(Schema, extra="forbid"):
    items: list[str] = Field(min_length=1, max_length=100)
    direction: Literal["above", "below"]
    value: float


@router.get("/alerts")
def list_alerts(
    request: HttpRequest,
    run: UUID | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> HttpResponse:
    alerts = owned_alerts(request)
    if run:
        found = owned_run(request, run)
        alerts = alerts.filter(subscription=found.primary_id or found.pk)
    if before is not None:
        alerts = alerts.filter(pk__lt=before)
    return _answer({"alerts": [_alert(alert) for alert in alerts[:limit]]})


@router.get("/runs/{uuid:run_id}/alerts")
def get_alert_settings(request: HttpRequest, run_id: UUID) -> HttpResponse:
    subscription = services.subscription_of(owned_run(request, run_id))
    return _answer(_settings(subscription) if subscription else {"enabled": False})


@router.patch("/runs/{uuid:run_id}/alerts")
def set_alerts(request: HttpRequest, run_id: UUID, body: AlertSettings) -> HttpResponse:
    given = body.model_dump(exclude_unset=True)
    return _answer(_settings(services.subscribe(owned_run(request, run_id), origin_of(request), **given)))


@router.delete("/runs/{uuid:run_id}/alerts")
def delete_alerts(request: HttpRequest, run_id: UUID) -> HttpResponse:
    owned_subscription(request, run_id).delete()
    return HttpResponse(status=204)


@router.post("/runs/{uuid:run_id}/alerts/test")
def send_test(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return _answer(_alert(services.send_test(owned_subscription(request, run_id))), 202)


@router.post("/runs/{uuid:run_id}/alerts/watches")
def add_watch(request: HttpRequest, run_id: UUID, body: NewWatch) -> HttpResponse:
    return _answer(_watch(services.watch(owned_run(request, run_id), origin_of(request), **body.model_dump())), 201)


@router.delete("/runs/{uuid:run_id}/alerts/watches/{int:watch_id}")
def remove_watch(request: HttpRequest, run_id: UUID, watch_id: int) -> HttpResponse:
    if not owned_subscription(request, run_id).watches.filter(pk=watch_id).delete()[0]:
        raise Http404("This run has no such watch.")
    return HttpResponse(status=204)


def _settings(subscription: Subscription) -> dict[str, Any]:
    chosen = {name: getattr(subscription, name) for name in services.SETTINGS}
    return {"enabled": True, **chosen, "watches": [_watch(watch) for watch in subscription.watches.all()]}


def _watch(watch: Watch) -> dict[str, Any]:
    fields = ("id", "items", "names", "direction", "value")
    return {name: getattr(watch, name) for name in fields} | {"crossed": bool(watch.rearms_in)}


def _alert(alert: Alert) -> dict[str, Any]:
    return {
        "run": str(alert.subscription_id),
        **{name: getattr(alert, name) for name in ("id", "kind", "title", "created", "findings")},
        "deliveries": [
            {"channel": each.channel, "status": each.status, "tries": each.tries, "error": each.error or None}
            for each in alert.deliveries.all()
        ],
    }


def _answer(content: object, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(content), content_type="application/json", status=status)
