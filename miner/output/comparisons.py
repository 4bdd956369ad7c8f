"""Charts that set things side by side: a bundle against the threshold, and engines against each other."""

from collections.abc import Mapping, Sequence
from typing import Any

from miner.output import figures
from miner.output.figures import GREY, PALETTE, Figure, Summary

_ENGINE_WINDOWS = 300
_AMOUNT = "%{y:,.2~f}"


def bundle_history(
    summaries: Sequence[Summary], points: Sequence[Mapping[str, Any]], measure: str, viewed: int, by_utility: bool
) -> Figure:
    """`points` give the bundle's `utility` and `baskets` in each window. Only thresholds `by_utility` are drawn."""
    x = figures.positions(summaries)
    earned = figures.line("This bundle", x, [float(point["utility"]) for point in points], PALETTE[0]) | {
        "fill": "tozeroy",
        "fillcolor": "rgba(18,149,122,0.08)",
        "customdata": [[point["window"], point["baskets"]] for point in points],
        "hovertemplate": _AMOUNT + " · baskets: %{customdata[1]:,}",
    }
    needed = _dotted("Needed to enter", x, [summary["threshold"] for summary in summaries])
    axes = {"xaxis": figures.time_axis(summaries), "yaxis": figures.amount_axis(measure)}
    figure = {
        "data": [earned, needed] if by_utility else [earned],
        "layout": figures.layout(hovermode="x unified", **axes),
    }
    return figures.marked(figure, summaries, viewed=viewed)


def engine_figures(series: Mapping[str, Sequence[Summary]], measure: str) -> dict[str, Figure]:
    """A chart for each kind of work, with a line for each named run. A run has the same colour in all of them."""
    known = {point["window"]: point for points in series.values() for point in points}
    windows = [known[index] for index in figures.thin(sorted(known), _ENGINE_WINDOWS)]
    x = figures.positions(windows)
    answered = {name: {p["window"]: p for p in points if p["complete"]} for name, points in series.items()}

    def chart(field: str, hover: str, yaxis: dict[str, Any], factor: int = 1) -> Figure:
        data = []
        for number, (name, points) in enumerate(answered.items()):
            y = [points.get(window["window"], {}).get(field) for window in windows]
            if any(value is not None for value in y):
                y = [value and value * factor for value in y]
                trace = figures.line(name, x, y, PALETTE[number % len(PALETTE)])
                trace["line"] |= {"dash": "solid" if number < len(PALETTE) else "dash"}
                data.append(trace | {"uid": f"run{number}", "hovertemplate": hover})
        options = {"xaxis": figures.time_axis(windows), "yaxis": yaxis, "hovermode": "x unified", "showlegend": True}
        return {"data": data, "layout": figures.layout(**options)}

    def ratios(title: str) -> dict[str, Any]:
        # Engines differ by factors of a hundred.
        return {"title": {"text": title}, "type": "log", "nticks": 5, "minorloglabels": "complete"}

    charts = {
        "time": chart("seconds", "%{y:,.3~f} ms", ratios("Milliseconds"), 1000),
        "candidates": chart("candidates", "%{y:,}", ratios("Candidates")),
        "start": chart("started_at", _AMOUNT, figures.amount_axis(measure)),
        "phase-1": chart("phase-1", _AMOUNT, figures.amount_axis(measure)),
        "tree": chart("tree_nodes", "%{y:,}", {"title": {"text": "Nodes"}, "rangemode": "tozero"}),
    }
    finals = {index: point["threshold"] for points in answered.values() for index, point in points.items()}
    for name in ("start", "phase-1"):
        if charts[name]["data"]:
            charts[name]["data"].append(_dotted("Final", x, [finals.get(window["window"]) for window in windows]))
    return charts


def _dotted(name: str, x: list[Any], y: list[Any]) -> dict[str, Any]:
    style = {"mode": "lines" if len(x) > 1 else "markers", "line": {"color": GREY, "width": 1.5, "dash": "dot"}}
    return figures.line(name, x, y, GREY) | style | {"hovertemplate": _AMOUNT}
