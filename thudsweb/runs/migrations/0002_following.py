import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
        ("streams", "0002_watermarks"),
    ]

    operations = [
        migrations.RenameField("range", "ticket", "token"),
        migrations.RenameField("worker", "lanes", "slots"),
        migrations.AddField(
            model_name="run",
            name="follow",
            field=models.BooleanField(
                default=False, help_text="Whether it moves on to each new version of its dataset."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="news_from",
            field=models.BigIntegerField(default=0, help_text="The first window that is still to come as news."),
        ),
        migrations.AddField(
            model_name="run",
            name="primary",
            field=models.ForeignKey(
                help_text="See `group`.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="linked",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="revised_at",
            field=models.DateTimeField(help_text="When stored windows were last replaced or withdrawn.", null=True),
        ),
        migrations.CreateModel(
            name="StreamOffset",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="offset",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                (
                    "origin",
                    models.BigIntegerField(
                        help_text="The stream's number for batch 0; None before any basket.", null=True
                    ),
                ),
                ("joined", models.BigIntegerField(help_text="The stream's head when the run started.")),
                (
                    "position",
                    models.BigIntegerField(help_text="Its head when the run last looked. Later baskets are not read."),
                ),
                (
                    "missed",
                    models.BigIntegerField(
                        default=0, help_text="Baskets that came too late for any window that was kept."
                    ),
                ),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="offsets", to="streams.stream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("index", models.BigIntegerField()),
                ("mined_at", models.DateTimeField(help_text="None until it has been mined again.", null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "index"), name="one_revision_per_window")],
            },
        ),
    ]
