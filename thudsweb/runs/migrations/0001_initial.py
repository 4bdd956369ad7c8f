import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import thudsweb.runs.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("lanes", models.IntegerField()),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("settings", models.JSONField(help_text="Query.to_dict()")),
                ("pace", models.FloatField(default=0, help_text="Seconds between windows; 0 is full speed.")),
                ("share_token", models.CharField(blank=True, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("compiling", models.BooleanField(default=False)),
                ("first_window", models.BigIntegerField(default=0)),
                ("next_window", models.BigIntegerField(default=0)),
                ("total_windows", models.BigIntegerField(help_text="None on a stream.", null=True)),
                ("mining_seconds", models.FloatField(default=0)),
                ("revision", models.BigIntegerField(default=0)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("mined_at", models.DateTimeField(help_text="When the newest window was mined.", null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="datasets.dataset"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="datasets.ledgerversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Range",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("next", models.BigIntegerField()),
                ("stop", models.BigIntegerField(null=True)),
                ("ticket", models.BigIntegerField(default=0)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "due",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When to look at it; None while leased.", null=True
                    ),
                ),
                (
                    "begun_at",
                    models.DateTimeField(help_text="When its last window was begun, which sets the pace.", null=True),
                ),
                (
                    "attempts",
                    models.IntegerField(default=0, help_text="Leases in a row that ended with the worker's death."),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="ranges", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("index", models.BigIntegerField()),
                ("size", models.BigIntegerField(help_text="The length of `body`, uncompressed.")),
                ("summary", models.BinaryField()),
                ("body", thudsweb.runs.fields.CompressedField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="windows",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "index"), name="one_window_per_index")],
            },
        ),
    ]
