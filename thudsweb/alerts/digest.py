"""The weekly digest: where the run stands, and what was reported since the last one."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from miner.output.figures import period
from miner.output.words import against_chance, listed, money, verdict
from miner.results.display import count
from thudsweb.alerts.findings import Finding, bundle_path, headline, window_path
from thudsweb.alerts.models import Alert, Subscription
from thudsweb.explore import stored
from thudsweb.runs import tabs
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of

WEEK = timedelta(weeks=1)
HOUR_UTC = 7
_ROWS = 3


def next_due() -> datetime:
    now = timezone.now()
    monday = (now - timedelta(now.weekday())).replace(hour=HOUR_UTC, minute=0, second=0, microsecond=0)
    return monday if monday > now else monday + WEEK


def findings(subscription: Subscription) -> Iterator[Finding]:
    run, since = subscription.run, subscription.digest_due - WEEK
    home = run.get_absolute_url()
    if run.status not in (*Run.ACTIVE, Run.Status.DONE):
        yield Finding("digest", f"The run's status is {run.status}, so it takes in no new data.", home)
    elif not run.mined_at or run.mined_at < since:
        yield Finding("digest", "The run has had no new data this week.", home)
    if run.shown().exists():
        yield from _standing(run)
    alerts = subscription.alerts.filter(kind=Alert.Kind.SALES, created__gte=since)
    told = headline(finding["kind"] for alert in alerts for finding in alert.findings)
    text = f"Reported this week: {told}." if told else "No rise, fall or new bundle was reported this week."
    yield Finding("digest", text, reverse("alerts:run", args=[run.pk]))


def _standing(run: Run) -> Iterator[Finding]:
    together = tabs.started(run, "excess")
    window = stored.last_full(together if together and together.shown().exists() else run)
    body, measure = window.body(_ROWS), measure_of(run)
    text = f"{period(body)} had {count(body['baskets'], 'basket')}, with {measure} of {money(body['total'])}."
    yield Finding("digest", text, window_path(window.run, window.index), window.index)
    for rank, row in enumerate(body["itemsets"], 1):
        facts = "; ".join(filter(None, (against_chance(row), verdict(row).lower())))
        text = (
            f"No. {rank} in {tabs.TABS[window.run.query.rank][0]} is {listed(row.get('names') or row['items'])}, "
            f"with {measure} of {money(row['utility'])} ({facts})."
        )
        yield Finding("digest", text, bundle_path(window.run, window.index, row["items"]), window.index)
