"""The pages that make and change a source, and the buttons of its panel on the dataset page."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from miner.errors import InputError, SettingError
from thudsweb.access.auth import user_of
from thudsweb.connections.services import connection_for, connections_for
from thudsweb.sources import services, state
from thudsweb.sources.forms import SourceForm
from thudsweb.sources.lookup import owned_source
from thudsweb.sources.templatetags.sources import panel_context


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    connections = connections_for(user)
    chosen = next((each for each in connections if each.name == request.GET.get("connection")), None)
    if chosen is None:
        return render(request, "sources/choose.html", {"connections": connections})
    form = SourceForm(chosen, request.POST or None)

    def create() -> HttpResponse:
        return redirect(services.create(user, connection=chosen.name, review=True, **form.cleaned_data).dataset)

    return _submit(form, create) or render(request, "sources/form.html", {"form": form, "connection": chosen})


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    source = owned_source(request, dataset_id)
    try:
        connection = connection_for(user_of(request), source.connection)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(source.dataset)
    form = SourceForm(connection, request.POST or None, {name: getattr(source, name) for name in state.SETTINGS})

    def change() -> HttpResponse:
        services.change(source, **form.cleaned_data)
        return redirect(source.dataset)

    context = {"form": form, "connection": connection, "dataset": source.dataset}
    return _submit(form, change) or render(request, "sources/form.html", context)


def _submit(form: SourceForm, action: Callable[[], HttpResponse]) -> HttpResponse | None:
    try:
        return action() if form.is_valid() else None
    except (SettingError, InputError) as error:
        if isinstance(error, SettingError) and error.field in form.fields:
            form.add_error(error.field, f"It {error.reason}.")
        else:
            form.add_error(None, str(error))
        return None


@never_cache
@require_safe
def status(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """The part of the panel that an open page keeps fresh."""
    return render(request, "sources/_status.html", panel_context(owned_source(request, dataset_id)))


@require_POST
def pull(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    source = owned_source(request, dataset_id)
    source.wake()
    return redirect(source.dataset)


@require_POST
def pause(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    source = owned_source(request, dataset_id)
    services.change(source, paused=request.POST.get("paused") == "true")
    return redirect(source.dataset)


@require_POST
def disconnect(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    source = owned_source(request, dataset_id)
    services.disconnect(source)
    messages.success(request, f"Nothing more will be pulled from {source.connection}.")
    return redirect(source.dataset if source.dataset.pk else "runs:home")
