"""A run as the API, the socket and the page describe it."""

from typing import Any

from django.conf import settings

from thudsweb.runs.execution import compiler, conditions
from thudsweb.runs.models import Run


def server_notice() -> str | None:
    """What would hold a new run up, in plain words."""
    compiling = not settings.REDIS_URL and not compiler.is_compiled("excess")  # what an upload opens on
    return conditions.NOTICES.get(conditions.trouble() or ("compiling" if compiling else ""))


def describe(run: Run) -> dict[str, Any]:
    return describe_all([run])[0]


def describe_all(runs: list[Run]) -> list[dict[str, Any]]:
    trouble = conditions.trouble() if any(run.status in Run.ACTIVE for run in runs) else None
    return [_describe(run, trouble) for run in runs]


def _describe(run: Run, trouble: str | None) -> dict[str, Any]:
    notice = (trouble or ("compiling" if run.compiling else None)) if run.status in Run.ACTIVE else None
    is_about_to_follow = run.follow and run.has_newer_data and run.status == Run.Status.DONE
    return {
        "id": str(run.pk),
        "url": run.get_absolute_url(),
        "name": str(run),
        "dataset": str(run.dataset_id),
        "status": str(Run.Status.QUEUED if is_about_to_follow else run.status),
        "query": run.settings,
        "pace": run.pace,
        "follow": run.follow or run.is_endless,
        "newer_data": run.has_newer_data,
        "primary": run.primary_id and str(run.primary_id),
        "first_window": run.first_window,
        "next_window": run.next_window,
        "total_windows": run.total_windows,
        "mining_seconds": round(run.mining_seconds, 6),
        "shared": bool(run.share_token),
        "error": run.error or None,
        "notice": conditions.NOTICES[notice] if notice else None,
        "notice_kind": notice,
        "revision": run.revision,
        "created": run.created.isoformat(),
        "mined_at": run.mined_at and run.mined_at.isoformat(),
        "revised_at": run.revised_at and run.revised_at.isoformat(),
        "finished": run.finished and run.finished.isoformat(),
    }
