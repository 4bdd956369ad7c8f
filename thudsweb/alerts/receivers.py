"""Notes a run's new windows. They are looked at later, so that an alert never holds up or fails a run."""

from typing import Any

from django.dispatch import receiver

from thudsweb.alerts.models import Subscription
from thudsweb.runs.models import Run
from thudsweb.runs.signals import windows_stored


@receiver(windows_stored)
def _note_news(run: Run, news: list[int], **_: Any) -> None:
    if not news:
        return
    found = Subscription.objects.filter(run=run.primary_id or run.pk)
    for subscription in found.only("pk"):
        if not run.primary_id:
            # After a gap, the windows in between were history.
            found.exclude(news_stop=news[0]).update(news_first=news[0])
            found.update(news_stop=news[-1] + 1)
        subscription.wake()
