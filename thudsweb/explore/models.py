"""Which runs were started to compare engines on another run's data and query."""

from django.db import models


class EngineRun(models.Model):
    """`run` repeats `base` on the engine setting that `variant` names."""

    base = models.ForeignKey("runs.Run", models.CASCADE, related_name="engine_runs")
    run = models.OneToOneField("runs.Run", models.CASCADE, related_name="engine_run")
    variant = models.CharField(max_length=40)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["base", "variant"], name="one_run_per_variant")]
