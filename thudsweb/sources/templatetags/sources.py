"""The source's panel on the dataset page."""

from typing import Any

from django import template
from django.utils import timezone

from thudsweb.datasets.models import Dataset
from thudsweb.sources.forms import schedule_in_words
from thudsweb.sources.models import Source
from thudsweb.sources.state import describe

SHOWN_PULLS = 6

register = template.Library()


@register.inclusion_tag("sources/_panel.html")
def source_panel(dataset: Dataset) -> dict[str, Any]:
    return panel_context(dataset.source) if hasattr(dataset, "source") else {}


def panel_context(source: Source) -> dict[str, Any]:
    state, dataset = describe(source), source.dataset
    return {
        "source": state,
        "last": state["pulls"][0] if state["pulls"] else None,
        "earlier": state["pulls"][1:SHOWN_PULLS],
        "is_due": source.due and source.due <= timezone.now(),
        "schedule": schedule_in_words(source.every),
        "unit": "row" if source.query else "file",
        "is_empty": dataset.current_id is None,
        # When this changes, the rest of the page is out of date.
        "contents": f"{dataset.status} {dataset.current_id} {dataset.uploads.exists()} {source.paused}",
    }
