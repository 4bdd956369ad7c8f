"""Alerts are their run's owner's alone. A share link does not show them."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from thudsweb.access.auth import user_of
from thudsweb.alerts.models import Alert, Subscription
from thudsweb.alerts.services import subscription_of
from thudsweb.runs.lookup import owned_run


def owned_subscription(request: HttpRequest, run_id: UUID) -> Subscription:
    if subscription := subscription_of(owned_run(request, run_id)):
        return subscription
    raise Http404("This run has no alerts set up.")


def owned_alerts(request: HttpRequest) -> QuerySet[Alert]:
    alerts = Alert.objects.filter(subscription__run__owner=user_of(request))
    return alerts.prefetch_related("subscription__run__dataset", "deliveries")


def origin_of(request: HttpRequest) -> str:
    """Django has checked the host against the server's own names."""
    return request.build_absolute_uri("/").rstrip("/")
