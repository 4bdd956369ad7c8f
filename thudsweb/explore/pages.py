"""What the views that lead on from a run have in common. Its share link reads them all."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from miner.errors import MinerError
from thudsweb.runs.lookup import visible_run
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of

View = Callable[..., HttpResponseBase]


def _given_its_run(view: View, explain: Callable[[HttpRequest, Run, str], HttpResponse]) -> View:
    @login_not_required
    @require_safe
    @wraps(view)
    def wrapper(request: HttpRequest, run_id: UUID, **kwargs: Any) -> HttpResponseBase:
        run = visible_run(request, run_id)
        try:
            return view(request, run, **kwargs)
        except (Http404, MinerError) as error:
            return explain(request, run, f"{str(getattr(error, 'reason', error)).rstrip('.')}.")

    return wrapper


def run_page(view: View) -> View:
    """Gives the view its run. Something missing from a run that the visitor may see is explained on its page."""
    return _given_its_run(view, lambda request, run, reason: page(request, "missing", run, status=404, reason=reason))


def run_panel(view: View) -> View:
    """The same for a part that its page asks for later, with `data-later`."""
    return _given_its_run(view, lambda _, __, reason: JsonResponse({"html": format_html("<p>{}</p>", reason)}))


def page(request: HttpRequest, template: str, run: Run, status: int = 200, **context: Any) -> HttpResponse:
    return render(request, f"explore/{template}.html", _common(request, run) | context, status=status)


def panel(request: HttpRequest, template: str, run: Run, **context: Any) -> HttpResponse:
    html = render_to_string(f"explore/_{template}.html", _common(request, run) | context, request)
    return JsonResponse({"html": html})


def number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "").strip()
    if text and not (text.isdecimal() and len(text) < 19):
        raise Http404(f"The link's “{name}” must be a whole number.")
    return int(text) if text else None


def _common(request: HttpRequest, run: Run) -> dict[str, Any]:
    return {"run": run, "is_owner": run.owner_id == request.user.pk, "measure": measure_of(run)}
