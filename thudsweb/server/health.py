"""/healthz and /metrics. Both read shared state, so any web process gives the same answer."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from thudsweb.runs import offsets
from thudsweb.runs.execution import conditions
from thudsweb.runs.models import Range, Run


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 while pages can be served. `status` is "degraded" when work is waiting for something."""
    try:
        workers, trouble = conditions.live_workers().count(), conditions.trouble()
    except DatabaseError:
        return JsonResponse({"status": "down", "problem": "no-database", "workers": None}, status=503)
    return JsonResponse({"status": "degraded" if trouble else "ok", "problem": trouble, "workers": workers})


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """The figures cover every user's runs, so with accounts they take THUDS_METRICS_TOKEN."""
    token = settings.THUDS_METRICS_TOKEN
    has_token = token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")
    if not has_token and (settings.THUDS_ACCOUNTS or not request.user.is_authenticated):
        return HttpResponse("Send THUDS_METRICS_TOKEN as a bearer token.\n", "text/plain", status=403)
    return HttpResponse(generate_latest(_Figures()), CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        waiting = Range.objects.filter(leased_until=None, due__lte=timezone.now())
        yield GaugeMetricFamily("thuds_queue_depth", "Ranges of windows that wait for a worker.", waiting.count())
        yield GaugeMetricFamily("thuds_workers", "Workers that are alive.", conditions.live_workers().count())
        trouble = conditions.trouble()
        kinds = {kind: kind == trouble for kind in ("disk-full", "no-redis", "no-worker")}
        yield _gauge("thuds_trouble", "1 for what holds all work up.", "kind", kinds)
        counts = dict(Run.objects.order_by().values_list("status").annotate(Count("pk")))
        yield _gauge("thuds_runs", "Runs.", "status", dict.fromkeys(Run.Status.values, 0) | counts)
        unfinished = list(Run.objects.filter(status__in=Run.UNFINISHED))
        lags = offsets.lags(unfinished)
        yield _gauge("thuds_lag_baskets", "A stream's baskets that a run has yet to mine.", "run", lags)

        times = SummaryMetricFamily("thuds_window_seconds", "Mining time of an unfinished run.", labels=["run"])
        for run in unfinished:
            times.add_metric([str(run.pk)], run.next_window, run.mining_seconds)
        yield times


def _gauge(name: str, meaning: str, label: str, values: dict) -> Metric:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], value)
    return gauge
