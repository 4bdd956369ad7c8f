"""A source as the API and the dataset page give it."""

from decimal import Decimal
from typing import Any

from thudsweb.sources.models import Pull, Source
from thudsweb.sources.pulling import needs_user

SETTINGS = ("connection", "every", "paused", "query", "cursor", "look_back", "pattern")


def describe(source: Source) -> dict[str, Any]:
    pulls = [_describe_pull(pull) for pull in source.pulls.all()]
    status = _status(source)
    return {
        "id": str(source.pk),
        "url": source.dataset.get_absolute_url(),
        "name": source.dataset.name,
        **{name: getattr(source, name) for name in SETTINGS},
        "status": status,
        "error": pulls[0]["error"] if pulls else None,
        "position": source.position or None,
        "next_pull": None if status == "waiting" else source.due,
        "failing_since": source.failing_since,
        "pulls": pulls,
    }


def _status(source: Source) -> str:
    if needs_user(source.dataset):
        return "waiting"
    if source.leased_until:
        return "pulling"
    return "paused" if source.paused else "failing" if source.failing_since else "scheduled"


def _describe_pull(pull: Pull) -> dict[str, Any]:
    added = pull.added and pull.added | {"total": Decimal(pull.added["total"])}
    return {"at": pull.at, "fetched": pull.fetched, "added": added, "error": pull.error or None}
