"""Who may see a run, and who may change it. A run that is not theirs is reported as missing."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest
from django.utils.crypto import constant_time_compare

from thudsweb.runs.models import Run


def may_see(run: Run, user: Any, share_token: str) -> bool:
    return run.owner_id == user.pk or (bool(run.share_token) and constant_time_compare(run.share_token, share_token))


def visible_run(request: HttpRequest, run_id: UUID) -> Run:
    """The run, for its owner or for a request with its `?share=` token."""
    run = Run.objects.select_related("dataset", "version").filter(pk=run_id).first()
    if run is None or not may_see(run, request.user, request.GET.get("share", "")):
        raise Http404("There is no such run.")
    return run


def owned_run(request: HttpRequest, run_id: UUID) -> Run:
    run = visible_run(request, run_id)
    if run.owner_id != request.user.pk:
        raise Http404("There is no such run.")
    return run
