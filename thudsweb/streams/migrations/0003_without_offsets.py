from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("streams", "0002_watermarks"),
        ("runs", "0003_offsets_from_streams"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="chunk",
            name="streams_chu_stream__d28f97_idx",
        ),
        migrations.RemoveField(
            model_name="chunk",
            name="arrived",
        ),
        migrations.RemoveField(
            model_name="chunk",
            name="has_late",
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["stream", "latest", "earliest", "first", "stop"], name="chunks_by_time"),
        ),
        migrations.DeleteModel(
            name="Tap",
        ),
    ]
