"""The run form. `Query` validates the settings; this turns fields into a query, and its errors back into fields."""

import re
from typing import Any

from django import forms

from miner.engines import ENGINES
from miner.errors import MinerError, QueryError
from miner.output.limits import UNITS
from miner.query import RANKS, Query
from thudsweb.datasets.models import Dataset

PACES = {
    0: "Full speed",
    0.1: "10 windows a second",
    0.25: "4 windows a second",
    0.5: "2 windows a second",
    1: "A window a second",
    3: "A window every 3 s",
}
STRATEGY_NAMES = {
    "max-util": "maxUtil_L: start from the utilities kept by level",
    "miu": "MIU_k: start from the items' minimum utilities",
    "last-window": "minTopKUtil: start from the last window's top k",
    "verify": "Raise the threshold while verifying candidates",
}
ESTIMATE_NAMES = {"prefix": "PrefixUtil (the paper's)", "up-growth": "UP-Growth's (T-HUDS_U)", "twu": "TWU"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def pace_choices(current: float) -> list[tuple[str, str]]:
    """The usual paces, and the current one if it was set through the API."""
    paces = {current: f"A window every {current:g} s"} | PACES
    return [(f"{pace:g}", paces[pace]) for pace in sorted(paces)]


class LinesField(forms.CharField):
    """A list, one entry a line, since labels may hold commas. The page turns it into a picker."""

    def __init__(self, label: str, source: str | None = None, help_text: str = "") -> None:
        widget = forms.Textarea({"rows": 2, "data-picker": source or ""})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class AmountField(forms.CharField):
    """An amount or a share, which may be typed as the pages write it: 5,000.50."""

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        if _GROUPED.fullmatch(text):
            return text.replace(",", "")
        if "," in text:
            raise forms.ValidationError("Write decimals with a point, such as 5,000.50.")
        return text


def _whole(label: str, help_text: str = "", *, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, min_value=1, required=required)


class RunForm(forms.Form):
    """`query` is that of Top earners, which has every setting. Bought together takes those that apply to it."""

    rank = forms.ChoiceField(label="Open on", choices={rank: rank for rank in RANKS}, required=False)
    goal = forms.ChoiceField(label="Find", choices={"top": "The top k", "minimum": "All above a minimum"})
    k = _whole("How many (k)", required=False)
    min_utility = AmountField(
        label="Minimum utility", required=False, help_text="An amount such as 500, or a share of the window: 2%."
    )
    measure = forms.ChoiceField(label="Value", required=False)
    min_items = _whole("Fewest items")
    max_items = _whole("Most items", "Empty for no limit.", required=False)
    min_baskets = _whole("Minimum baskets", "Keeps one large order from making a bundle.")
    suggest_minimum = forms.BooleanField(label="Suit it to the window", required=False)

    batch = _whole("Slide by", "The size of a batch.", required=False)
    unit = forms.ChoiceField(label="Unit")
    window = _whole("Batches in a window")
    pace = forms.TypedChoiceField(label="Pace", coerce=float, help_text="You can change it during the run.")
    follow = forms.BooleanField(
        label="Follow the data", required=False, help_text="Mine on by itself when files are added to the dataset."
    )

    with_items = LinesField("With these items", "items", "Every bundle holds all of them.")
    without_items = LinesField("Without these items", "items", "Such as postage or bags.")
    without_orders = LinesField("Without these orders", help_text="Order numbers.")
    roll_up = forms.ChoiceField(label="Roll items up to", required=False, help_text="Bundles of categories, say.")
    closed = forms.BooleanField(
        label="Closed itemsets only", required=False, help_text="Hides a bundle that always sells with one more item."
    )

    engine = forms.ChoiceField(choices={key: info.title for key, info in ENGINES.items()})
    strategies = forms.MultipleChoiceField(choices=STRATEGY_NAMES, required=False, widget=forms.CheckboxSelectMultiple)
    estimate = forms.ChoiceField(label="Estimate to prune with", choices=ESTIMATE_NAMES)
    threads = _whole("Threads")
    max_seconds = forms.FloatField(label="Seconds for a window", help_text="Past this, it is marked incomplete.")
    max_memory_mb = _whole("Memory for a window (MB)")
    max_nodes = _whole("Most lattice nodes")
    name = forms.CharField(label="Name of the run", required=False, max_length=200, help_text="Optional.")

    query: Query
    leave_out: tuple[str, ...] = ()  # items without which the refused run could start

    def __init__(self, dataset: Dataset, query: Query, pace: float, data: Any = None) -> None:
        """`query` and `pace` are what the form opens on."""
        super().__init__(data, initial=_initial(query) | {"pace": f"{pace:g}"}, use_required_attribute=False)
        if dataset.is_stream:
            del self.fields["suggest_minimum"], self.fields["follow"]
        summary = dataset.summary
        columns = summary.get("columns", [])
        units = {"baskets": "baskets"} | (UNITS if dataset.is_stream or summary.get("start") else {})
        self._offer("unit", units if dataset.is_stream else units | {"all": "no sliding: one window"})
        self._offer("measure", {name: name.capitalize() for name in summary.get("measures", [])})
        self._offer("roll_up", {"": "Nothing: keep the items"} | {name: name for name in columns})
        self._offer("pace", dict(pace_choices(pace)))

        # Column names are the user's text, so the fields that filter by them are numbered.
        self._filters = {f"where_{number}": column for number, column in enumerate(columns)}
        wanted = {column.casefold(): values for column, values in query.where.items()}
        for name, column in self._filters.items():
            self.fields[name] = LinesField(f"Only where {column} is", f"column:{column}")
            self.initial[name] = wanted.get(column.casefold())

    def _offer(self, name: str, choices: dict[str, str]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(choices.items())
        # A query from the API may spell a column or a measure in another letter case.
        spellings = {choice.casefold(): choice for choice in choices}
        self.initial[name] = spellings.get((self.initial[name] or "").casefold())

    @property
    def filters(self) -> list[forms.BoundField]:
        return [self[name] for name in self._filters]

    @property
    def is_narrowed(self) -> bool:
        names = ("with_items", "without_items", "without_orders", "roll_up", *self._filters)
        return any(self[name].value() for name in names)

    def clean(self) -> None:
        data = self.cleaned_data
        goal, unused = ("k", "min_utility") if data.get("goal") == "top" else ("min_utility", "k")
        # A field that the page hides cannot be mended, and has no say.
        hidden = {unused}
        hidden |= {"batch", "window"} if data.get("unit") == "all" else set()
        hidden |= {"strategies", "estimate"} if data.get("engine") != "thuds" else set()
        hidden |= {"max_nodes"} if data.get("engine") != "lattice" else set()
        for name in hidden:
            self.errors.pop(name, None)
        for name in {goal, "batch"} - hidden - set(self.errors):
            if not data[name]:
                self.add_error(name, "This field is required.")
        if self.errors:
            return

        settings = {name: data.get(name) for name in Query().to_dict() if name not in hidden}
        settings |= {name: data[name] or None for name in ("measure", "roll_up")}
        settings |= {"rank": "utility", "chance": True}
        settings["where"] = {column: data[name] for name, column in self._filters.items() if data[name]}
        if data["unit"] in UNITS:
            settings["batch"] = f"{data['batch']}{data['unit']}"
        try:
            self.query = Query.from_dict(settings)
        except QueryError as error:
            self.refuse(error)

    def queries(self, earners: Query) -> list[Query]:
        """The tabs to start now, the one to open first. A setting that only Top earners has opens that tab."""
        is_plain = earners.k and earners.engine == Query.engine and not earners.closed and earners.max_items != 1
        together = self.cleaned_data["rank"] == "excess" and is_plain
        return [earners.ranked_by("excess"), earners] if together else [earners]

    def refuse(self, error: MinerError) -> None:
        """Show the library's objection beside the field that it is about."""
        if not isinstance(error, QueryError):
            self.add_error(None, str(error))
            return
        name, self.leave_out = error.field, error.values.get("without_items", ())
        if name == "where":
            used = [name for name in self._filters if self.cleaned_data.get(name)]
            name = next((each for each in used if self._filters[each] == error.values.get("column")), used[0])
        if name in self.fields:
            self.add_error(name, f"{error.reason[:1].upper()}{error.reason[1:]}.")
        else:
            self.add_error(None, str(error))


def _initial(query: Query) -> dict[str, Any]:
    span = query.span
    return query.to_dict() | {
        "goal": "top" if query.k else "minimum",
        "k": query.k or Query().k,
        "batch": span.count if span else query.batch or 1000,
        "unit": span.unit if span else "baskets" if query.batch else "all",
        "max_seconds": f"{query.max_seconds:g}",
    }
