from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_offsets_from_streams")]

    operations = [
        migrations.AddField("run", "answers_version", models.IntegerField(default=1)),
        migrations.AlterField("run", "answers_version", models.IntegerField(default=2)),
    ]
