"""A subscription's turn. Each alert is committed with the progress that led to it, so it is raised once."""

import logging
from collections.abc import Iterator

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from miner.errors import MinerError
from thudsweb.alerts import digest, freshness, outbox, sales
from thudsweb.alerts.episodes import Episodes
from thudsweb.alerts.findings import Finding
from thudsweb.alerts.models import Alert, Subscription, Watch
from thudsweb.explore.stored import StoredWindow
from thudsweb.runs import tabs
from thudsweb.runs.models import Run

log = logging.getLogger(__name__)

CHECK_SECONDS = 30
# Of more new windows than this, the older ones are history.
MOST_WINDOWS = 40


def check(subscription: Subscription) -> float:
    """Returns the seconds until the next turn. New windows bring it forward."""
    _check_source(subscription)
    _check_digest(subscription)
    _check_windows(subscription)
    return CHECK_SECONDS


def _check_source(subscription: Subscription) -> None:
    found = freshness.state(subscription.run.dataset, subscription.quiet_after) if subscription.source else None
    if found and (trouble := "" if found.kind == "recovered" else found.kind) != subscription.trouble:
        with transaction.atomic():
            subscription.renew(trouble=trouble)
            outbox.add(subscription, Alert.Kind.SOURCE, freshness.TITLES[found.kind], [found])


def _check_digest(subscription: Subscription) -> None:
    if subscription.digest_due <= timezone.now():
        findings = list(digest.findings(subscription)) if subscription.digest else []
        with transaction.atomic():
            subscription.renew(digest_due=digest.next_due())
            if findings:
                outbox.add(subscription, Alert.Kind.DIGEST, "Weekly digest", findings)


def _check_windows(subscription: Subscription) -> None:
    run, first, stop = subscription.run, subscription.news_first, subscription.news_stop
    # An append is judged whole, once it has been mined.
    if first >= stop or (not run.is_endless and run.status in Run.UNFINISHED):
        return
    together = tabs.started(run, "excess") if subscription.bundles else None
    if together and together.status not in (*Run.UNFINISHED, Run.Status.DONE):
        together = None
    if together and (ready := min(together.news_from, together.next_window)) < stop:
        if not run.is_endless or ready <= first:
            return
        stop = ready
    episodes, watches = Episodes(subscription.episodes, run.query.window), list(subscription.watches.all())
    findings: list[Finding] = []
    for index in range(max(first, stop - MOST_WINDOWS), stop):
        found: list[Finding] = []
        try:
            found += _look_at(index, subscription, together, episodes, watches)
        except (Http404, MinerError) as error:
            log.warning("run %s: window %d was not fully checked for alerts: %s", run.pk, index, error)
        findings = found + findings
    with transaction.atomic():
        subscription.renew(episodes=episodes.to_json(stop - 1))
        subscription.held.filter(news_first=first).update(news_first=stop)
        Watch.objects.bulk_update(watches, ["rearms_in"])
        if findings:
            outbox.add_sales(subscription, findings)


def _look_at(
    index: int, subscription: Subscription, together: Run | None, episodes: Episodes, watches: list[Watch]
) -> Iterator[Finding]:
    window = StoredWindow.of(subscription.run, index)
    # A closed shop says nothing of any bundle.
    if not window.summary["baskets"]:
        return
    yield from sales.crossings(window, watches)
    if subscription.changes:
        yield from sales.changes(window, episodes)
    if together:
        yield from sales.new_bundles(StoredWindow.of(together, index), episodes)
