"""Data alone, because PostgreSQL cannot alter a table in the transaction that has changed its rows."""

from typing import Any

import numpy as np
from django.db import migrations
from django.db.models import F, Max
from django.db.models.functions import Coalesce


def fill(apps: Any, _: Any) -> None:
    runs, chunks = apps.get_model("runs", "Run").objects, apps.get_model("streams", "Chunk").objects
    runs.update(news_from=Coalesce("total_windows", "next_window"))
    for tap in apps.get_model("streams", "Tap").objects.filter(run_id__in=runs.values("pk")):
        kept = {name: getattr(tap, name) for name in ("run_id", "stream_id", "origin", "joined", "missed")}
        apps.get_model("runs", "StreamOffset").objects.create(**kept, position=tap.stream.head)

    chunks.update(earliest=F("latest"))
    for pk in list(chunks.filter(stop__gt=F("first") + 1).values_list("pk", flat=True)):
        times = chunks.values_list("times", flat=True).get(pk=pk)
        chunks.filter(pk=pk).update(earliest=int(np.frombuffer(times, "<i8").min()))
    for stream in apps.get_model("streams", "Stream").objects.all():
        if last := stream.chunks.order_by("stop").last():
            stream.latest = stream.chunks.aggregate(time=Max("latest"))["time"]
            stream.delay = max(int(last.arrived) - last.earliest, 0)
            stream.watermark = stream.clock - stream.grace
            stream.save()


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_following"), ("streams", "0002_watermarks")]

    operations = [migrations.RunPython(fill)]
