"""What a run's owner wants to hear of, the alerts that came of it, and their delivery to each channel."""

from urllib.parse import urlencode

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from thudsweb.runs.models import Run
from thudsweb.scheduler import Scheduled


class Subscription(Scheduled):
    """One for a run and the tab that is linked to it."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="subscription")
    channels = models.JSONField(default=list, help_text="Names, which are looked up at each send.")
    changes = models.BooleanField(default=True)
    bundles = models.BooleanField(default=True)
    source = models.BooleanField(default=True)
    quiet_after = models.CharField(max_length=8, default="3d")
    digest = models.BooleanField(default=True)
    share = models.BooleanField(default=False, help_text="Whether links carry the run's share token.")
    origin = models.CharField(max_length=300, help_text="The server's address in the request that last saved this.")

    # The new windows that are still to be looked at
    news_first = models.BigIntegerField(default=0)
    news_stop = models.BigIntegerField(default=0)
    episodes = models.JSONField(default=list, help_text="See episodes.py.")
    trouble = models.CharField(max_length=16, blank=True, help_text="The source's, if it has been reported.")
    digest_due = models.DateTimeField()

    @property
    def site(self) -> str:
        return settings.THUDS_PUBLIC_URL or self.origin

    def perform(self) -> float | None:
        from thudsweb.alerts.checking import check

        return check(self)


class Watch(models.Model):
    class Direction(models.TextChoices):
        ABOVE = "above"
        BELOW = "below"

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="watches")
    items = models.JSONField()
    names = models.JSONField()
    direction = models.CharField(max_length=5, choices=Direction)
    value = models.FloatField()
    rearms_in = models.IntegerField(default=0, help_text="Windows on the near side before a crossing counts again.")

    class Meta:
        ordering = ["pk"]

    def is_passed_by(self, utility: float) -> bool:
        return utility > self.value if self.direction == self.Direction.ABOVE else utility < self.value

    def get_absolute_url(self) -> str:
        query = urlencode({"item": self.items}, doseq=True)
        return f"{reverse('explore:bundle', args=[self.subscription_id])}?{query}"


class Alert(models.Model):
    class Kind(models.TextChoices):
        SALES = "sales"
        SOURCE = "source"
        DIGEST = "digest"
        TEST = "test"

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=8, choices=Kind)
    title = models.CharField(max_length=200, help_text="Holds no text of a user's.")
    findings = models.JSONField(help_text="Finding._asdict() of each, the most important first.")
    created = models.DateTimeField(default=timezone.now)
    send_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]


class Delivery(Scheduled):
    class Status(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    channel = models.CharField(max_length=60)
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    tries = models.IntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        # Every heartbeat looks for the few that are unfinished.
        indexes = [models.Index(fields=["leased_until", "due"], name="deliveries_due")]

    def perform(self) -> float | None:
        from thudsweb.alerts.sending import deliver

        return deliver(self)
