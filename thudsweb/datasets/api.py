"""The datasets API. The upload box and the mapping page use it too."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Field, Router, Schema

from miner.data.amounts import to_json
from miner.errors import InputError
from miner.readers import CHOICES, HELP, LIST_ROLES
from thudsweb.access.auth import user_of
from thudsweb.datasets import services, state
from thudsweb.datasets.choices import Scope
from thudsweb.datasets.downloads import left_out_lines
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.datasets.models import Dataset
from thudsweb.datasets.receiving import FLAGS, receive

router = Router(tags=["datasets"])

Text = Annotated[str, Field(max_length=1000)]


class Mapping(Schema, extra="forbid"):
    """Reading options by name, and the ids of the files that are lookup tables. What is left out is guessed.

    The columns, sheet, decimal mark and format are for the `files` alone, which by default are any being appended.
    """

    options: dict[Text, Text | int | bool | list[Text | int] | None] = {}
    lookups: list[str] | None = None
    files: list[str] | None = None


def _upload_form() -> dict[str, Any]:
    """The form for the OpenAPI page. `receive` reads it, since ninja would keep every file open and ignore typos."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}}
    fields: dict[str, Any] = {"file": files | {"description": "Sales"}, "lookup": files | {"description": "Lookups"}}
    extras = {"title": "Name of the dataset", "review": "Wait at needs_mapping even if there is no question"}
    for option, purpose in (extras | HELP).items():
        kind: dict[str, Any] = {"type": "boolean" if option in FLAGS else "string"}
        if option in CHOICES:
            kind["enum"] = CHOICES[option]
        fields[option] = ({"type": "array", "items": kind} if option in LIST_ROLES else kind) | {"description": purpose}
    schema = {"type": "object", "properties": fields, "required": ["file"]}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def _answer(content: object, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(content), content_type="application/json", status=status)


def _refusing(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, **arguments)
        except InputError as error:
            status = 409 if isinstance(error, services.Conflict) else 422
            return _answer({"detail": str(error), "field": getattr(error, "option", None)}, status)

    return guarded


@router.get("")
def list_datasets(request: HttpRequest) -> HttpResponse:
    """Your datasets, newest first."""
    return _answer({"datasets": [state.outline(each) for each in Dataset.objects.filter(owner=user_of(request))]})


@router.post("", openapi_extra=_upload_form())
@_refusing
def upload(request: HttpRequest) -> HttpResponse:
    """Make a dataset of one or more files. It goes on to `ready` by itself unless the files raise a question."""
    with receive(request) as delivery:
        return _answer(state.describe(services.create(user_of(request), delivery)), 201)


@router.get("/{uuid:dataset_id}")
def read_dataset(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """`status` is importing (see `progress`), needs_mapping (see `question`), ready or failed (see `error`)."""
    return _answer(state.describe(owned_dataset(request, dataset_id)))


@router.delete("/{uuid:dataset_id}")
def delete_dataset(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """Delete the dataset with its files and its runs."""
    services.delete(owned_dataset(request, dataset_id))
    return HttpResponse(status=204)


@router.post("/{uuid:dataset_id}/preview")
@_refusing
def preview(request: HttpRequest, dataset_id: UUID, mapping: Mapping) -> HttpResponse:
    """How the first lines would be read with this mapping. Nothing is changed."""
    dataset = owned_dataset(request, dataset_id)
    lookups = services.checked_lookups(dataset, mapping.lookups)
    return _answer(state.describe_preview(Scope.of(dataset, mapping.files).preview(mapping.options, lookups)))


@router.post("/{uuid:dataset_id}/import")
@_refusing
def start_import(request: HttpRequest, dataset_id: UUID, mapping: Mapping) -> HttpResponse:
    """Import the files with this mapping, which replaces the earlier one. Existing runs keep what they mined."""
    dataset = owned_dataset(request, dataset_id)
    services.start_import(dataset, mapping.options, mapping.lookups, mapping.files)
    return _answer(state.describe(dataset))


@router.delete("/{uuid:dataset_id}/import")
def cancel_import(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """Give up an import, a new mapping or appended files, and go back to the baskets that the dataset had."""
    dataset = owned_dataset(request, dataset_id)
    services.cancel_import(dataset)
    return _answer(state.describe(dataset))


@router.post("/{uuid:dataset_id}/files", openapi_extra=_upload_form())
@_refusing
def append_files(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """Append files. The result is that of reading all the files together."""
    dataset = owned_dataset(request, dataset_id)
    with receive(request) as delivery:
        services.append(dataset, delivery)
    return _answer(state.describe(dataset))


@router.post("/{uuid:dataset_id}/files/{uuid:file_id}", openapi_extra=_upload_form())
@_refusing
def replace_file(request: HttpRequest, dataset_id: UUID, file_id: UUID) -> HttpResponse:
    """Put one file in the place of another."""
    dataset = owned_dataset(request, dataset_id)
    with receive(request) as delivery:
        services.append(dataset, delivery, replacing=file_id)
    return _answer(state.describe(dataset))


@router.delete("/{uuid:dataset_id}/files/{uuid:file_id}")
@_refusing
def remove_file(request: HttpRequest, dataset_id: UUID, file_id: UUID) -> HttpResponse:
    """Read the dataset again without one of its files."""
    dataset = owned_dataset(request, dataset_id)
    services.remove_file(dataset, file_id)
    return _answer(state.describe(dataset))


@router.delete("/{uuid:dataset_id}/files")
@_refusing
def discard_files(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """Delete the uploaded files and keep the baskets."""
    dataset = owned_dataset(request, dataset_id)
    services.discard_uploads(dataset)
    return _answer(state.describe(dataset))


@router.get("/{uuid:dataset_id}/left-out.csv", url_name="left-out")
def left_out(request: HttpRequest, dataset_id: UUID) -> HttpResponseBase:
    """Every line that was merged, cancelled or left out, with its reason."""
    return left_out_lines(owned_dataset(request, dataset_id))
