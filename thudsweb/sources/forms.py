"""The form that makes or changes a source. `services` judges the values."""

from typing import Any

from django import forms

from thudsweb.connections.models import Connection
from thudsweb.sources.services import SQL_SETTINGS

SCHEDULES = {
    "1m": "Every minute",
    "5m": "Every 5 minutes",
    "15m": "Every 15 minutes",
    "1h": "Every hour",
    "6h": "Every 6 hours",
    "1d": "Every day at midnight UTC",
    "1w": "Every Monday at 00:00 UTC",
}
EXAMPLE = "SELECT order_id, sold_at, product, quantity, price, updated_at\nFROM order_lines"


def schedule_in_words(every: str) -> str:
    return SCHEDULES.get(every, f"Every {every}")


class SourceForm(forms.Form):
    name = forms.CharField(label="Name of the dataset", max_length=200, required=False)
    query = forms.CharField(
        max_length=20_000,
        widget=forms.Textarea({"rows": 6, "spellcheck": "false", "placeholder": EXAMPLE}),
        help_text="One SELECT that gives a row for each line of an order. You map its columns after the first pull.",
    )
    cursor = forms.CharField(
        label="Cursor column",
        max_length=200,
        help_text="A time or an id that grows. Each pull goes on from its highest value. A column that changes when a "
        "row is corrected, such as updated_at, is best.",
    )
    look_back = forms.CharField(
        label="Look-back",
        max_length=16,
        required=False,
        help_text="How far behind that value to look for late and corrected rows. Left empty, it is 3d for a time and "
        "1000 for an id.",
    )
    pattern = forms.CharField(
        label="Files",
        max_length=200,
        required=False,
        widget=forms.TextInput({"placeholder": "*"}),
        help_text="Such as *.csv or orders/2025-*. Left empty, it takes all, in subfolders too.",
    )
    every = forms.ChoiceField(label="Pull", initial="1h")

    def __init__(self, connection: Connection, data: Any, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        for name in (*(["pattern"] if connection.is_database else SQL_SETTINGS), *(["name"] if initial else [])):
            del self.fields[name]
        schedules = dict.fromkeys([*SCHEDULES, self["every"].initial])
        self.fields["every"].choices = [(each, schedule_in_words(each)) for each in schedules]  # type: ignore[attr-defined]
