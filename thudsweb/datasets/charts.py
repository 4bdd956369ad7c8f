"""The two charts of the dataset page, from a stored profile."""

from typing import Any

from miner.output.figures import Figure, layout
from thudsweb.datasets.profile import LARGEST_SIZE

_WHEN = {
    "minute": "%-d %b %Y, %H:%M",
    "hour": "%-d %b %Y, %H:%M",
    "day": "%a %-d %b %Y",
    "week": "Week of %-d %b %Y",
    "month": "%B %Y",
}


def over_time(profile: dict[str, Any]) -> Figure | None:
    if not (counts := profile["over_time"]):
        return None
    when = _WHEN.get(counts["period"], "%Y")
    return _bars(counts["starts"], counts["baskets"], f"%{{x|{when}}}", {"type": "date"})


def sizes(profile: dict[str, Any]) -> Figure:
    labels = [f"{size}+" if size == LARGEST_SIZE else str(size) for size in range(1, len(profile["sizes"]) + 1)]
    axis: dict[str, Any] = {"type": "category", "title": {"text": "Different items in the basket"}, "tickangle": 0}
    if len(labels) > 15:
        axis["tickvals"] = [0, *range(4, len(labels), 5)]
        axis["ticktext"] = [labels[place] for place in axis["tickvals"]]
    return _bars(labels, profile["sizes"], "Size %{x}", axis)


def _bars(x: list[str], baskets: list[int], heading: str, xaxis: dict[str, Any]) -> Figure:
    bars = {"type": "bar", "x": x, "y": baskets, "hovertemplate": heading + "<br>%{y:,} baskets<extra></extra>"}
    yaxis = {"tickformat": ",d"} | ({"dtick": 1} if max(baskets) < 8 else {})
    return {"data": [bars], "layout": layout(xaxis=xaxis, yaxis=yaxis, bargap=0.15)}
