"""Everything that a user can do to a source. Pages and the API both come through here."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from miner.data.spans import Span
from miner.errors import InputError, SettingError
from miner.readers import ReadOptions
from thudsweb.connections.services import connection_for
from thudsweb.datasets import services as datasets
from thudsweb.datasets.models import Dataset
from thudsweb.sources import pulling
from thudsweb.sources.models import Source

SHORTEST_SECONDS = 10
SQL_SETTINGS = ("query", "cursor", "look_back")


def create(owner: User, name: str = "", options: dict[str, Any] | None = None, **settings: Any) -> Source:
    """A new dataset, which the first pull will fill. The source is tried first, and nothing is kept if that fails."""
    source = Source(dataset=Dataset(owner=owner), **settings)
    _check(source)
    dataset = source.dataset
    # The database's numbers are written with a point, so 1.250 is no question.
    dataset.options = ReadOptions.from_dict(({"decimal": "."} if source.query else {}) | (options or {})).to_dict()
    dataset.folder.mkdir(mode=0o700, parents=True)
    with transaction.atomic():
        dataset.save()
        datasets.rename(dataset, name.strip() or source.connection)
        source.save()
        source.wake()
    return source


def change(source: Source, **settings: Any) -> None:
    """A pull that is under way is given up. Another query or cursor is read from its start."""
    changed = {name: value for name, value in settings.items() if value != getattr(source, name)}
    if changed.keys() & {"connection", "query", "cursor"}:
        changed |= {"position": "", "digest": ""}
    for name, value in changed.items():
        setattr(source, name, value)
    _check_schedule(source)
    if changed.keys() - {"every", "paused"}:
        _check(source)
    values = {name: getattr(source, name) for name in (*changed, "cursor", "look_back")}
    with transaction.atomic():
        Source.objects.filter(pk=source.pk).update(token=F("token") + 1, leased_until=None, due=None, **values)
        if not source.paused:
            source.wake()


def disconnect(source: Source) -> None:
    """Stop pulling for good. The dataset stays, unless nothing has reached it."""
    if pulling.awaits_first_pull(source.dataset):
        datasets.delete(source.dataset)
    else:
        Source.objects.filter(pk=source.pk).delete()


def _check(source: Source) -> None:
    _check_schedule(source)
    try:
        connection = connection_for(source.dataset.owner, source.connection)
    except InputError as error:
        raise SettingError("connection", str(error)) from None
    for name in (*SQL_SETTINGS, "pattern"):
        text = getattr(source, name)
        if text and (name in SQL_SETTINGS) != connection.is_database:
            raise SettingError(name, f"does not apply to {connection.name} ({connection.get_kind_display()})")
        if "\0" in text or text != text.encode(errors="replace").decode():
            raise SettingError(name, "must be plain text")
    for name in ("query", "cursor") if connection.is_database else ():
        if not getattr(source, name).strip():
            raise SettingError(name, "is needed for a database")
    pulling.driver(connection).check(source, connection)


def _check_schedule(source: Source) -> None:
    span = Span.parse(source.every)
    if span is None or span.start(1) - span.start(0) < SHORTEST_SECONDS:
        raise SettingError("every", f"must be a span of at least {SHORTEST_SECONDS}s, such as 15m, 1h or 1d")
