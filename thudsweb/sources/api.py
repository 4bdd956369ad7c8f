"""The sources API. A source has the id of its dataset."""

from typing import Annotated
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema

from miner.data.amounts import to_json
from thudsweb.access.auth import user_of
from thudsweb.sources import services
from thudsweb.sources.lookup import owned_source
from thudsweb.sources.models import Source
from thudsweb.sources.state import describe

router = Router(tags=["sources"])

Text = Annotated[str, Field(max_length=200)]


class SourceSettings(Schema, extra="forbid"):
    connection: Text = ""
    every: str = Field("1h", max_length=8, description="Such as 15m, 1h or 1d")
    query: str = Field("", max_length=20_000, description="For a database: one SELECT")
    cursor: Text = Field("", description="For a database: a column that grows, such as a time or an id")
    look_back: Annotated[str, Field(max_length=16)] | Annotated[int, Field(ge=0, lt=10**15)] = ""
    pattern: Text = Field("", description="For a folder or a bucket, such as orders/*.csv")

    def chosen(self) -> dict:
        given = self.model_dump(exclude_unset=True)
        return given | ({"look_back": str(self.look_back)} if "look_back" in given else {})


class NewSource(SourceSettings):
    name: Text = ""
    options: dict[Text, Text | int | bool | list[Text | int] | None] = Field({}, description="Reading options")
    review: bool = Field(False, description="Wait at needs_mapping after the first pull")


class SourceChange(SourceSettings):
    paused: bool = False


@router.post("")
def create_source(request: HttpRequest, body: NewSource) -> HttpResponse:
    return _answer(describe(services.create(user_of(request), **body.chosen())), 201)


@router.get("")
def list_sources(request: HttpRequest) -> HttpResponse:
    sources = Source.objects.filter(dataset__owner=user_of(request)).select_related("dataset").prefetch_related("pulls")
    return _answer({"sources": [describe(source) for source in sources.order_by("-dataset__created")]})


@router.get("/{uuid:dataset_id}")
def get_source(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _answer(describe(owned_source(request, dataset_id)))


@router.patch("/{uuid:dataset_id}")
def change_source(request: HttpRequest, dataset_id: UUID, body: SourceChange) -> HttpResponse:
    services.change(owned_source(request, dataset_id), **body.chosen())
    return get_source(request, dataset_id)


@router.post("/{uuid:dataset_id}/pull")
def pull_now(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    owned_source(request, dataset_id).wake()
    return _answer(describe(owned_source(request, dataset_id)), 202)


@router.delete("/{uuid:dataset_id}")
def disconnect_source(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    services.disconnect(owned_source(request, dataset_id))
    return HttpResponse(status=204)


def _answer(content: object, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(content), content_type="application/json", status=status)
