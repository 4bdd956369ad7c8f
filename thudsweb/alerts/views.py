"""A run's alerts page, and the list of every run's alerts."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from miner.errors import MinerError, SettingError
from miner.output.words import listed, money
from thudsweb.access.auth import user_of
from thudsweb.alerts import freshness, services
from thudsweb.alerts.forms import SettingsForm, WatchForm
from thudsweb.alerts.lookup import origin_of, owned_alerts, owned_subscription
from thudsweb.alerts.models import Alert, Subscription
from thudsweb.connections.services import channels_for
from thudsweb.runs.lookup import owned_run
from thudsweb.runs.services import RunConflict
from thudsweb.runs.timeline import measure_of

PAGE_ALERTS = 20


@never_cache
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    subscriptions = Subscription.objects.filter(run__owner=user_of(request)).select_related("run__dataset")
    context = {"subscriptions": subscriptions.order_by("-run__created"), "page": _page(request, owned_alerts(request))}
    return render(request, "alerts/index.html", context)


@never_cache
@require_http_methods(["GET", "POST"])
def of_run(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = owned_run(request, run_id)
    subscription = services.subscription_of(run)
    channels = [channel.name for channel in channels_for(run.owner)]
    initial = {name: getattr(subscription or Subscription(), name) for name in services.SETTINGS}
    form = SettingsForm(channels, request.POST or None, initial=initial)
    if form.is_valid():
        try:
            subscription = services.subscribe(run, origin_of(request), **form.cleaned_data)
            if "test" in request.POST:
                services.send_test(subscription)
            else:
                messages.success(request, "Saved. Alerts cover the data that comes from now on.")
            return redirect("alerts:run", run.pk)
        except (MinerError, RunConflict) as error:
            if isinstance(error, SettingError) and error.field in form.fields:
                form.add_error(error.field, f"It {error.reason}.")
            else:
                form.add_error(None, str(error))
    context = {
        "run": run,
        "form": form,
        "subscription": subscription,
        "channels": channels,
        "lost": [name for name in initial["channels"] if name not in channels],
        "is_fed": freshness.is_fed(run.dataset),
        "measure": measure_of(run),
        "page": _page(request, owned_alerts(request).filter(subscription=run.primary_id or run.pk)),
    }
    return render(request, "alerts/run.html", context)


def _page(request: HttpRequest, alerts: QuerySet[Alert]) -> Any:
    return Paginator(alerts, PAGE_ALERTS).get_page(request.GET.get("alerts"))


@require_POST
def watch(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run, form = owned_run(request, run_id), WatchForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Give the value to watch for as a number.")
        return redirect("alerts:run", run.pk)
    try:
        added = services.watch(run, origin_of(request), request.POST.getlist("item"), **form.cleaned_data)
    except (MinerError, RunConflict, Http404) as error:
        messages.error(request, str(error))
    else:
        text = f"{listed(added.names)} is watched for going {added.direction} {money(added.value)}."
        if added.rearms_in:
            text += f" It is {added.direction} that already, so it must come back first."
        if not added.subscription.channels:
            text += " Choose a channel below to get a message."
        messages.success(request, text)
    return redirect("alerts:run", run.pk)


@require_POST
def unwatch(request: HttpRequest, run_id: UUID, watch_id: int) -> HttpResponse:
    owned_subscription(request, run_id).watches.filter(pk=watch_id).delete()
    return redirect(f"{reverse('alerts:run', args=[run_id])}#watches")


@require_POST
def turn_off(request: HttpRequest, run_id: UUID) -> HttpResponse:
    if subscription := services.subscription_of(owned_run(request, run_id)):
        subscription.delete()
    messages.success(request, "This run's alerts are off.")
    return redirect("alerts:run", run_id)
