from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("explore", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("trial", "one_trial_per_variant"),
        migrations.RenameModel("Trial", "EngineRun"),
        migrations.AlterField(
            "enginerun", "base", models.ForeignKey("runs.run", models.CASCADE, related_name="engine_runs")
        ),
        migrations.AlterField(
            "enginerun", "run", models.OneToOneField("runs.run", models.CASCADE, related_name="engine_run")
        ),
        migrations.AddConstraint(
            "enginerun", models.UniqueConstraint(fields=("base", "variant"), name="one_run_per_variant")
        ),
    ]
