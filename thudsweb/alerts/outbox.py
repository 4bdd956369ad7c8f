"""Storing an alert with its deliveries. Workers send them once the transaction is committed."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from thudsweb.alerts.findings import Finding, headline
from thudsweb.alerts.models import Alert, Subscription

MOST_AN_HOUR = 10
MOST_FINDINGS = 100
KEPT_ALERTS = 1000
_HOUR = timedelta(hours=1)


def add(
    subscription: Subscription, kind: str, title: str, findings: Iterable[Finding], send_at: datetime | None = None
) -> Alert:
    stored = [finding._asdict() for finding in findings]
    alert = subscription.alerts.create(kind=kind, title=title, findings=stored, send_at=send_at or timezone.now())
    for channel in subscription.channels:
        delivery = alert.deliveries.create(channel=channel, due=alert.send_at)
        if not send_at:
            delivery.wake()
    Alert.objects.filter(pk__in=list(subscription.alerts.values_list("pk", flat=True)[KEPT_ALERTS:])).delete()
    return alert


def add_sales(subscription: Subscription, findings: list[Finding]) -> None:
    """Past the hourly limit, findings gather in one alert that waits for its turn."""
    now = timezone.now()
    recent = list(subscription.alerts.filter(kind=Alert.Kind.SALES, send_at__gt=now - _HOUR)[:MOST_AN_HOUR])
    waiting = recent[0] if recent and recent[0].send_at > now else None
    findings = [*findings, *(Finding(**each) for each in (waiting.findings if waiting else ()))]
    # What the user asked for by name comes first.
    findings = sorted(findings, key=lambda finding: finding.kind != "watch")[:MOST_FINDINGS]
    title = headline(finding.kind for finding in findings)
    if waiting:
        waiting.title, waiting.findings = title, [finding._asdict() for finding in findings]
        waiting.save(update_fields=["title", "findings"])
    else:
        send_at = recent[-1].send_at + _HOUR if len(recent) == MOST_AN_HOUR else None
        add(subscription, Alert.Kind.SALES, title, findings, send_at)
