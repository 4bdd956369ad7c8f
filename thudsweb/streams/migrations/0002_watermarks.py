from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("streams", "0001_initial")]

    operations = [
        migrations.AddField("stream", "latest", models.BigIntegerField(default=0)),
        migrations.AddField("stream", "delay", models.BigIntegerField(default=0)),
        migrations.AddField("stream", "watermark", models.FloatField(default=0)),
        migrations.AddField("chunk", "earliest", models.BigIntegerField(default=0), preserve_default=False),
    ]
