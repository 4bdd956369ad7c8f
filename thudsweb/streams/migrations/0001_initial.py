import django.db.models.deletion
from django.db import migrations, models

import thudsweb.streams.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Stream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("head", models.BigIntegerField(default=0)),
                ("clock", models.FloatField()),
                ("rate", models.PositiveIntegerField()),
                ("scale", models.PositiveSmallIntegerField()),
                ("shop", models.JSONField(null=True)),
                ("paused", models.BooleanField(default=False)),
                ("awake_until", models.FloatField(null=True)),
                ("token", models.CharField(default=thudsweb.streams.models.new_token, max_length=64)),
                ("grace", models.PositiveIntegerField(default=0)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("keep", models.BigIntegerField(default=0)),
                ("opened", models.FloatField()),
                ("busy_until", models.FloatField(default=0)),
                ("last_arrival", models.FloatField(null=True)),
                ("kept_from", models.BigIntegerField(default=0)),
                ("expired_time", models.BigIntegerField(default=0)),
                ("items", models.IntegerField(default=0)),
                ("late", models.BigIntegerField(default=0)),
                ("duplicates", models.BigIntegerField(default=0)),
                ("rounded", models.BigIntegerField(default=0)),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stream", to="datasets.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShopEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=16)),
                ("bundle", models.PositiveSmallIntegerField()),
                ("first", models.BigIntegerField()),
                ("stop", models.BigIntegerField()),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="streams.stream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "stream_id", "basket", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("basket", models.TextField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="streams.stream",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tap",
            fields=[
                ("run_id", models.UUIDField(primary_key=True, serialize=False)),
                ("query", models.JSONField()),
                ("origin", models.BigIntegerField()),
                ("joined", models.BigIntegerField()),
                ("windows", models.BigIntegerField(default=0)),
                ("worked", models.FloatField(default=0)),
                ("missed", models.BigIntegerField(default=0)),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="taps", to="streams.stream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("label", models.TextField()),
                ("key", models.TextField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="catalogue",
                        to="streams.stream",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("stream", "number"), name="one_item_a_number"),
                    models.UniqueConstraint(fields=("stream", "key"), name="one_item_a_label"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first", models.BigIntegerField()),
                ("stop", models.BigIntegerField()),
                ("arrived", models.FloatField()),
                ("latest", models.BigIntegerField()),
                ("has_late", models.BooleanField()),
                ("times", models.BinaryField()),
                ("orders", models.BinaryField()),
                ("sizes", models.BinaryField()),
                ("items", models.BinaryField()),
                ("revenue", models.BinaryField()),
                ("units", models.BinaryField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="streams.stream",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["stream", "arrived", "first"], name="streams_chu_stream__d28f97_idx")],
                "constraints": [models.UniqueConstraint(fields=("stream", "stop"), name="one_chunk_a_place")],
            },
        ),
    ]
