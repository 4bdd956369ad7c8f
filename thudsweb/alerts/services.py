"""What a user can do with a run's alerts. Pages and the API both come here."""

import math
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from miner.analysis.drilldown import Bundle
from miner.data.spans import Span
from miner.errors import InputError, QueryError
from thudsweb.alerts import digest, outbox
from thudsweb.alerts.findings import Finding
from thudsweb.alerts.models import Alert, Delivery, Subscription, Watch
from thudsweb.connections.services import channel_for
from thudsweb.explore import stored
from thudsweb.runs import services as runs
from thudsweb.runs import tabs
from thudsweb.runs.execution import revisions, sources
from thudsweb.runs.models import Run

KINDS = ("changes", "bundles", "source", "digest")
SETTINGS = ("channels", *KINDS, "quiet_after", "share")
MOST_WATCHES = 50


def subscription_of(run: Run) -> Subscription | None:
    return Subscription.objects.filter(run=run.primary_id or run.pk).first()


@transaction.atomic
def subscribe(run: Run, origin: str, **settings: Any) -> Subscription:
    """Start the run's alerts, or change the given settings. The run then follows its dataset."""
    run = run.primary or run
    if "channels" in settings:
        settings["channels"] = sorted({channel_for(run.owner, name).name for name in settings["channels"]})
    if "quiet_after" in settings:
        _check_span(settings["quiet_after"])
    existing = subscription_of(run)
    if settings.get("bundles", not existing):
        tabs.tab(run, "excess")
    if not (run.is_endless or run.follow):
        runs.set_follow(run, True)
        # What it now catches up with was there already, as it is for a new run.
        history = revisions.whole_windows(sources.replay(run, run.dataset.current).schedule)
        run.group.filter(news_from__lt=history).update(news_from=history)
    if settings.get("share"):
        runs.share(run)
    values = settings | {"origin": origin}
    created = values | {"digest_due": digest.next_due()}
    subscription = Subscription.objects.update_or_create(values, created, run=run)[0]
    subscription.wake()
    return subscription


def _check_span(text: str) -> None:
    if not Span.parse(text):
        raise QueryError("quiet_after", "must be a span such as 15m, 6h or 3d")


@transaction.atomic
def watch(run: Run, origin: str, items: Sequence[str], direction: str, value: float) -> Watch:
    """On a run without alerts, this starts no other kind."""
    if not math.isfinite(value):
        raise QueryError("value", "must be a number")
    log = stored.last_full(run).log()
    bundle = Bundle(log, items)
    subscription = subscription_of(run) or subscribe(run, origin, **dict.fromkeys(KINDS, False))
    wanted = Watch(subscription=subscription, items=list(bundle.labels), direction=direction, value=value)
    watches = list(subscription.watches.all())
    for each in watches:
        if (each.items, each.direction, each.value) == (wanted.items, direction, value):
            return each
    if len(watches) >= MOST_WATCHES:
        raise InputError(f"A run can watch {MOST_WATCHES} bundles. Remove one first.")
    wanted.names = list(bundle.names)
    wanted.rearms_in = int(wanted.is_passed_by(float(bundle.standing(0, log.baskets.size).utility)))
    wanted.save()
    return wanted


@transaction.atomic
def send_test(subscription: Subscription) -> Alert:
    if not subscription.channels:
        raise InputError("Choose a channel to send the test to.")
    under_way = subscription.alerts.filter(kind=Alert.Kind.TEST, deliveries__status=Delivery.Status.WAITING)
    run = subscription.run
    text = f"This is a test. Alerts on “{run}”, a run on {run.dataset.name}, will arrive here."
    finding = Finding("test", text, run.get_absolute_url())
    return under_way.first() or outbox.add(subscription, Alert.Kind.TEST, "Test message", [finding])
