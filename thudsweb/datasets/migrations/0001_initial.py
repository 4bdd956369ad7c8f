import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import thudsweb.datasets.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("file", "File"), ("simulated", "Simulated"), ("pushed", "Pushed")],
                        default="file",
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("importing", "Importing"),
                            ("needs_mapping", "Needs Mapping"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="importing",
                        max_length=16,
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("summary", models.JSONField(default=dict, encoder=thudsweb.datasets.models.Encoder)),
                (
                    "options",
                    models.JSONField(
                        default=dict,
                        encoder=thudsweb.datasets.models.Encoder,
                        help_text="ReadOptions.to_dict(): the user's choices, without guesses.",
                    ),
                ),
                (
                    "lookups",
                    models.JSONField(
                        default=list,
                        encoder=thudsweb.datasets.models.Encoder,
                        help_text="The ids of the uploads that are lookup tables.",
                    ),
                ),
                ("question", models.JSONField(encoder=thudsweb.datasets.models.Encoder, null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="datasets",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("stage", models.CharField(blank=True, max_length=200)),
                ("progress", models.FloatField(default=0)),
                ("sent", models.DateTimeField(default=django.utils.timezone.now)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.IntegerField(default=0)),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="job", to="datasets.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LedgerVersion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("replaced", models.DateTimeField(db_index=True, null=True)),
                ("options", models.JSONField(default=dict, encoder=thudsweb.datasets.models.Encoder)),
                ("lookups", models.JSONField(default=list, encoder=thudsweb.datasets.models.Encoder)),
                (
                    "mapping",
                    models.JSONField(
                        default=dict,
                        encoder=thudsweb.datasets.models.Encoder,
                        help_text="The options with the guesses filled in.",
                    ),
                ),
                ("reconciliation", models.JSONField(encoder=thudsweb.datasets.models.Encoder, null=True)),
                ("notes", models.JSONField(default=list, encoder=thudsweb.datasets.models.Encoder)),
                ("profile", models.JSONField(default=dict, encoder=thudsweb.datasets.models.Encoder)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="datasets.dataset"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="current",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="datasets.ledgerversion"
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("position", models.IntegerField(help_text="Files without times are streamed in this order.")),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("imported", models.BooleanField(default=False)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
    ]
