from typing import Any

from django import forms

from thudsweb.alerts.models import Watch


class SettingsForm(forms.Form):
    changes = forms.BooleanField(
        label="A confirmed rise or fall",
        help_text="Once, when it begins. Its return to the usual level sends nothing.",
        required=False,
    )
    bundles = forms.BooleanField(
        label="A new confirmed bundle", help_text="Items that have started to sell together.", required=False
    )
    source = forms.BooleanField(label="The data's source fails or goes quiet", required=False)
    quiet_after = forms.CharField(
        label="Quiet means nothing new for",
        help_text="Such as 15m, 6h or 3d. Allow for the hours and days when the shop is closed.",
        max_length=8,
    )
    digest = forms.BooleanField(label="A weekly digest", help_text="On Mondays at 07:00 UTC.", required=False)
    channels = forms.MultipleChoiceField(required=False)
    share = forms.BooleanField(
        label="Let everyone who gets a message open its link",
        help_text="This shares the run, read-only, with its orders. Otherwise the link needs your account.",
        required=False,
    )

    def __init__(self, channels: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["channels"] = forms.MultipleChoiceField(choices=[(name, name) for name in channels], required=False)


class WatchForm(forms.Form):
    direction = forms.ChoiceField(choices=Watch.Direction.choices)
    value = forms.FloatField()
