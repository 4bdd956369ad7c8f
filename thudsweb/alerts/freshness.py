"""Whether a run's data still arrives, from its source or its pushed stream."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from miner.data.spans import Span
from thudsweb.alerts.findings import Finding
from thudsweb.datasets.models import Dataset
from thudsweb.sources.models import Source
from thudsweb.streams.models import Stream

# One failed pull is often a restart, and is soon tried again. It takes another, at least this much later.
_RETRIED = timedelta(seconds=5)
TITLES = {"failed": "The source is failing", "quiet": "No new data", "recovered": "Data is arriving again"}


def is_fed(dataset: Dataset) -> bool:
    return dataset.kind == Dataset.Kind.PUSHED or Source.objects.filter(dataset=dataset).exists()


def state(dataset: Dataset, quiet_after: str) -> Finding | None:
    """Failed, quiet or else recovered. None while there is nothing to judge."""
    path, patience = dataset.get_absolute_url(), _length(quiet_after)
    if source := Source.objects.filter(dataset=dataset, paused=False).first():
        name, last = f"the source {source.connection}", source.last_added or dataset.created
        if source.failing_since:
            pull = source.pulls.first()
            if not (pull and pull.error) or pull.at - source.failing_since < _RETRIED:
                return None
            text = f"Pulls from {name} have failed since {_moment(source.failing_since)}. {pull.error}"
            return Finding("failed", text, path)
        patience = max(patience, 2 * _length(source.every))
    elif stream := Stream.objects.filter(dataset=dataset, dataset__kind=Dataset.Kind.PUSHED).first():
        name, last = "the stream", datetime.fromtimestamp(stream.last_arrival or stream.opened, UTC)
    else:
        return None
    if timezone.now() - last > patience:
        return Finding("quiet", f"Nothing new has come from {name} since {_moment(last)}.", path)
    return Finding(
        "recovered", f"{name[0].upper()}{name[1:]} works again. Its last new data came {_moment(last)}.", path
    )


def _length(text: str) -> timedelta:
    span = Span.parse(text)
    assert span
    return timedelta(seconds=span.start(1) - span.start(0))


def _moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y %H:%M} UTC"
