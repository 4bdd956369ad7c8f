"""The HTTP API of streams. A stream is a dataset: it has the dataset's id, and is deleted as one."""

from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, JsonResponse
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from miner.errors import InputError
from miner.simulate import SCENARIOS, Event
from thudsweb.access.auth import user_of
from thudsweb.runs import offsets, streaming
from thudsweb.streams import services
from thudsweb.streams.forms import MAX_RATE
from thudsweb.streams.lookup import owned_stream, writable_stream
from thudsweb.streams.models import Stream
from thudsweb.streams.pushed import intake, payload
from thudsweb.streams.simulated import simulation

router = Router(tags=["streams"])


class _Strict(Schema):
    model_config = ConfigDict(extra="forbid")


class Settings(_Strict):
    kind: Literal["simulated", "pushed"]
    name: str | None = None
    rate: int | None = Field(None, description="Baskets a second: made, or allowed in")

    scenario: str | None = Field(None, description=f"Simulated: {', '.join(SCENARIOS)}")
    items: int | None = Field(None, description="Simulated: the size of the catalogue")
    basket_size: float | None = Field(None, description="Simulated: the average number of items in a basket")
    seed: int | None = Field(None, description="Simulated")
    sleeps: bool | None = Field(None, description="Simulated: stand still while nobody is watching")

    time_zone: str | None = Field(None, description="Pushed: where the shop's days begin")
    grace: int | None = Field(None, description="Pushed: seconds that a batch waits after its end")
    keep: int | None = Field(None, description="Pushed: how many baskets to keep")
    decimals: int | None = Field(None, description="Pushed: values are exact to this many places")


class Steering(_Strict):
    paused: bool | None = None
    rate: int | None = Field(None, ge=1, le=MAX_RATE)


class Trigger(_Strict):
    kind: Literal["promotion", "stock-out"]
    bundle: str | None = None
    seconds: int = Field(20, ge=1, le=86_400)


@router.post("", response={201: dict[str, Any]})
def create(request: HttpRequest, wanted: Settings) -> Status:
    """Make a simulated or a pushed stream. Start runs on it with its id as `dataset`."""
    make = services.create_simulated if wanted.kind == "simulated" else services.create_pushed
    return Status(
        201, streaming.describe(make(user_of(request), **wanted.model_dump(exclude={"kind"}, exclude_none=True)))
    )


@router.get("/{uuid:dataset_id}")
def show(request: HttpRequest, dataset_id: UUID, run: UUID | None = None) -> dict[str, Any]:
    """The stream's counts and each run's lag; with `run`, also its `marks`. Asking counts as watching."""
    stream = owned_stream(request, dataset_id)
    if stream.simulated:
        streaming.watched(dataset_id)
        stream.refresh_from_db()
        stream = simulation.advance(stream)
    asked = stream.dataset.runs.filter(pk=run).first() if run else None
    marks = offsets.marks(asked) if asked else []
    return streaming.describe(stream) | {"marks": marks}


@router.patch("/{uuid:dataset_id}")
def steer(request: HttpRequest, dataset_id: UUID, steering: Steering) -> dict[str, Any]:
    """Pause or resume a simulated stream, or change its rate."""
    stream = simulation.steer(_simulated(request, dataset_id), steering.paused, steering.rate)
    streaming.wake(dataset_id)
    return streaming.describe(stream)


@router.post("/{uuid:dataset_id}/events", response={201: dict[str, Any]})
def trigger(request: HttpRequest, dataset_id: UUID, wanted: Trigger) -> Status:
    """Start a promotion or a stock-out in a simulated stream."""
    stream = _simulated(request, dataset_id)
    row = simulation.trigger(stream, wanted.kind, wanted.bundle, wanted.seconds)
    streaming.wake(dataset_id)
    event = Event(row.kind, row.bundle, row.first, row.stop)
    return Status(201, simulation.describe_event(stream, event) | {"first": event.first, "stop": event.stop})


@router.post("/{uuid:dataset_id}/token")
def replace_token(request: HttpRequest, dataset_id: UUID) -> dict[str, str]:
    """Revoke the stream's token and make another."""
    stream = owned_stream(request, dataset_id)
    services.replace_token(stream)
    return {"token": stream.token}


_EXAMPLE = [{"id": "A-1001", "items": [{"item": "tea", "quantity": 2, "price": 3.5}, {"item": "scone", "value": 2}]}]


@router.post(
    "/{uuid:dataset_id}/baskets",
    auth=None,
    url_name="push",
    openapi_extra={"requestBody": {"content": {"application/json": {"example": _EXAMPLE}}, "required": True}},
)
def push(request: HttpRequest, dataset_id: UUID) -> JsonResponse:
    """Store baskets, sent as JSON or JSON Lines with `Authorization: Bearer` and the stream's token."""
    try:
        stream = writable_stream(request, dataset_id)
        if stream.simulated:
            raise InputError("This stream is simulated, and takes no baskets.")
        return JsonResponse(streaming.push(stream, request.body)._asdict())
    except Stream.DoesNotExist:
        return _refusal(401, "No stream has this id and token.", {"WWW-Authenticate": "Bearer"})
    except intake.TooFast as error:
        return _refusal(429, str(error), {"Retry-After": str(error.retry_after)})
    except payload.TooLarge as error:
        return _refusal(413, f"{error} Send it in parts.")
    except RequestDataTooBig:
        return _refusal(413, f"The request is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB. Send it in parts.")


def _refusal(code: int, reason: str, headers: dict[str, str] | None = None) -> JsonResponse:
    return JsonResponse({"detail": reason}, status=code, headers=headers)


def _simulated(request: HttpRequest, dataset_id: UUID) -> Stream:
    stream = owned_stream(request, dataset_id)
    if not stream.simulated:
        raise InputError("Only a simulated stream can be steered or given events.")
    return stream
