"""The settings of a new stream. The page and the API are both checked here; a blank field takes its default."""

import re
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django import forms

from miner.errors import QueryError
from miner.simulate import SCENARIOS

MAX_RATE = 1_000_000


class _StreamForm(forms.Form):
    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if re.search(r"[\ud800-\udfff]", name):
            raise forms.ValidationError("It holds a character that is not text.")
        return name

    def clean(self) -> dict[str, Any]:
        for name, value in self.cleaned_data.items():
            if value in (None, ""):
                self.cleaned_data[name] = self.fields[name].initial
        return self.cleaned_data

    def settings(self) -> dict[str, Any]:
        """The settings, for a caller that has no page to show errors on."""
        if unknown := [name for name in self.data if name not in self.fields]:
            raise QueryError(unknown[0], f"is not a setting of this kind of stream; they are {', '.join(self.fields)}")
        for name, errors in self.errors.items():
            raise QueryError(name, str(errors[0]))
        return self.cleaned_data


class SimulatedForm(_StreamForm):
    name = forms.CharField(required=False, max_length=200, initial="Simulated shop")
    scenario = forms.ChoiceField(
        required=False, choices=[(key, each.title) for key, each in SCENARIOS.items()], initial="seasonal"
    )
    rate = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_RATE,
        initial=1_000,
        label="Baskets a second",
        help_text="1,000 baskets are one day in the shop.",
    )
    items = forms.IntegerField(required=False, label="Products", help_text="The size of the catalogue.")
    basket_size = forms.FloatField(required=False, label="Items in a basket", help_text="On average.")
    seed = forms.IntegerField(required=False, initial=0, help_text="The same seed gives the same baskets.")
    sleeps = forms.BooleanField(required=False, label="Stand still while nobody is watching")

    def clean(self) -> dict[str, Any]:
        from miner.simulate import Shop

        values = super().clean()
        if not self.errors:
            try:
                shop = Shop(values["scenario"], values["items"], values["basket_size"], values["seed"])
            except QueryError as error:
                raise forms.ValidationError({error.field: f"{error.reason[0].upper()}{error.reason[1:]}."}) from None
            values.update(items=shop.items, basket_size=shop.basket_size)
        return values


class PushedForm(_StreamForm):
    name = forms.CharField(required=False, max_length=200, initial="Tills")
    time_zone = forms.CharField(
        required=False, max_length=64, initial="UTC", help_text="Where the shop's days begin, such as Europe/Paris."
    )
    grace = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=7 * 86_400,
        initial=10,
        label="Grace period, in seconds",
        help_text="How long a batch waits for baskets that are out of order. Later ones revise its windows.",
    )
    keep = forms.IntegerField(
        required=False,
        min_value=100,
        max_value=1_000_000_000,
        initial=1_000_000,
        label="Baskets to keep",
        help_text="Older ones are removed, unless a run still needs them.",
    )
    rate = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_RATE,
        initial=50_000,
        label="Most baskets a second",
        help_text="A faster sender is asked to wait.",
    )
    decimals = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=9,
        initial=6,
        label="Decimal places",
        help_text="Values are exact to this many. Any rounding is counted.",
    )

    def clean_time_zone(self) -> str:
        name = self.cleaned_data["time_zone"]
        try:
            ZoneInfo(name or "UTC")
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise forms.ValidationError(f"There is no time zone {name!r}. Give one such as Europe/Paris.") from None
        return name
