"""The charts of a run, as pure functions from window summaries to Plotly dicts, for the live page and the report."""

import html
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from hashlib import blake2b
from typing import Any, Literal, TypeVar

Summary = Mapping[str, Any]
Figure = dict[str, Any]
T = TypeVar("T")

TOP_ROWS = 20
PALETTE = ["#12957a", "#e07b25", "#3d7fd9", "#d1497f", "#8a63d2", "#b39a12", "#2aa9c4", "#a5654a"]
GREY = "#8d968f"
THRESHOLD_NAMES = {
    "max-util": "maxUtil_L",
    "miu": "MIU_k",
    "last-window": "minTopKUtil",
    "pairs": "Pair bounds",
    "node-utility": "Node utilities",
    "borrowed": "Borrowed from TKU",
    "nodes": "Lattice nodes",
    "start": "Search start",
    "phase-1": "End of phase I",
}

_GRID = "rgba(141,150,143,0.2)"
_FORMER_LEADERS = 4
_LABEL_LENGTH = 160
_FEW, _MOST_MARKERS = 6, 64
_MOST_MARK_LABELS = 2
_LABEL_HEIGHT, _TITLE_WIDTH, _DIGIT_WIDTH, _MARGIN = 16, 28, 8, 44
_COPIED = ("window", "baskets", "start", "end", "partial", "complete", "start_from", "tree_nodes", "candidates")


def summarize(window: Mapping[str, Any]) -> dict[str, Any]:
    """What the charts need of a window's dict, in a size that grows with neither k nor the itemsets.

    `top` holds the leading rows as [key, label, what it is ranked by]; the same items have the same key in any window.
    """
    threshold = window["threshold"]
    return {name: window[name] for name in _COPIED} | {
        "seconds": window["seconds"],
        "phases": window["phases"],
        "threshold": None if threshold is None else float(threshold),
        "thresholds": {name: float(value) for name, value in window["thresholds"].items()},
        "top": [[_key(row["items"]), _label(row), _score(row)] for row in window["itemsets"][:TOP_ROWS]],
    }


def evolution(
    summaries: Sequence[Summary],
    by: Literal["rank", "utility"] = "rank",
    measure: str = "utility",
    leaders_of: Summary | None = None,
) -> Figure:
    """A coloured line for each leader of one window (the last that has any), then former leaders in grey."""
    top = leaders_of["top"] if leaders_of else next((each["top"] for each in reversed(summaries) if each["top"]), ())
    labels = {key: label for key, label, _ in top[: len(PALETTE)]}
    leaders = len(labels)
    for summary in reversed(summaries):
        if summary["top"] and len(labels) < leaders + _FORMER_LEADERS:
            labels.setdefault(*summary["top"][0][:2])

    places = [{row[0]: (rank, row[2]) for rank, row in enumerate(each["top"], 1)} for each in summaries]
    x, periods = positions(summaries), [period(summary) for summary in summaries]
    data, digits = [], _digits(summaries)
    for number, (key, label) in enumerate(labels.items()):
        points = [place.get(key, (None, None)) for place in places]
        colour = PALETTE[number] if number < leaders else GREY
        data.append(
            line(textwrap.shorten(label, 80, placeholder="…"), x, [p[by == "utility"] for p in points], colour)
            | {
                "uid": f"bundle{key}",
                # A bundle that ranks in one window alone has no line to show it.
                "mode": "lines+markers",
                "marker": {"size": 7 if len(x) <= 20 else 4 if len(x) <= _MOST_MARKERS else 2.5},
                "customdata": [[when, *point] for when, point in zip(periods, points, strict=True)],
                "hovertext": "<br>".join(map(escape, textwrap.wrap(label, 40))),
                "hovertemplate": "<b>%{data.hovertext}</b><br>Rank %{customdata[1]} · "
                f"%{{customdata[2]:{digits}}}<br>%{{customdata[0]}}<extra></extra>",
            }
            | ({} if number < leaders else {"opacity": 0.3, "showlegend": False, "zorder": -1})
        )
    lowest = max((rank for place in places for key, (rank, _) in place.items() if key in labels), default=1)
    ranks = {"title": {"text": "Rank"}, "range": [lowest + 0.6, 0.4], "tickvals": _rank_ticks(lowest)}
    yaxis = ranks if by == "rank" else amount_axis(measure)
    return _framed(data, {}, xaxis=time_axis(summaries), yaxis=yaxis, uirevision=by)


def thresholds(summaries: Sequence[Summary], measure: str = "utility") -> Figure:
    """What a bundle needed to enter each answer, and the bounds by which the search got there."""
    x, digits = positions(summaries), _digits(summaries)
    final = line("Needed to enter", x, [summary["threshold"] for summary in summaries], PALETTE[0])
    final |= {"fill": "tozeroy", "fillcolor": "rgba(18,149,122,0.08)"}
    data = [_headed(final, summaries, digits)]
    steps = dict.fromkeys(step for summary in summaries for step in summary["thresholds"] if step != "final")
    if list(steps) == ["start"] and not any(summary["thresholds"].get("start") for summary in summaries):
        steps.clear()  # a search that always starts from nothing has no path to show
    for number, step in enumerate(steps):
        y = [summary["thresholds"].get(step) for summary in summaries]
        colour = PALETTE[1] if step == "start" else PALETTE[2 + number % (len(PALETTE) - 2)]
        trace: dict[str, Any] = line(_step_name(step), x, y, colour) | {"hovertemplate": f"%{{y:{digits}}}"}
        trace["mode"] = "lines" if len(x) > _FEW else "lines+markers"
        if step == "start":
            winners = [summary["start_from"] for summary in summaries]
            trace["text"] = [f" (from {escape(_step_name(winner))})" if winner else "" for winner in winners]
            trace["hovertemplate"] += "%{text}"
            # It lies exactly on the strategy that won, which has to show through.
            trace["opacity"] = 0.6
            trace["line"]["width"] = 4 if any(winners) else 2
        else:
            trace["line"] |= {"width": 1.5, "dash": "dot"}
        data.append(trace)
    return _unified(data, summaries, yaxis=amount_axis(measure))


def tree_size(summaries: Sequence[Summary]) -> Figure:
    """The nodes of the engine's structure, and the candidates that it checked, each on its own axis.

    A search that keeps no structure has only the candidates.
    """
    x = positions(summaries)

    def counts(name: str) -> list[int | None]:
        return [summary[name] if summary["complete"] else None for summary in summaries]

    def axis(title: str, colour: str) -> dict[str, Any]:
        return {"title": {"text": title, "font": {"color": colour}}, "rangemode": "tozero", "automargin": True}

    nodes = _headed(line("Nodes", x, counts("tree_nodes"), PALETTE[2]), summaries, ",")
    nodes |= {"fill": "tozeroy", "fillcolor": "rgba(61,127,217,0.12)"}
    candidates = line("Candidates", x, counts("candidates"), PALETTE[3]) | {
        "line": {"color": PALETTE[3], "width": 1.5, "dash": "dot"},
        "mode": "lines" if len(x) > _FEW else "lines+markers",
        "yaxis": "y2",
        "text": [_timing(summary) for summary in summaries],
        "hovertemplate": "%{y:,}<br>%{text}",
    }
    if not any(counts("tree_nodes")) and any(counts("candidates")):
        alone = candidates | {"yaxis": "y", "line": {"color": PALETTE[3], "width": 2}}
        return _unified([alone], summaries, yaxis=axis("Candidates", PALETTE[3]))
    right = {"overlaying": "y", "side": "right", "showgrid": False, "zeroline": False, "tickmode": "auto"}
    axes = {"yaxis": axis("Nodes", PALETTE[2]), "yaxis2": axis("Candidates", PALETTE[3]) | right}
    return _unified([nodes, candidates], summaries, **axes)


def marked(
    figure: Figure, summaries: Sequence[Summary], marks: Iterable[Mapping[str, Any]] = (), viewed: int | None = None
) -> Figure:
    """The figure with a line at each mark's `window`, the latest labelled, and a band over the viewed window."""
    windows, x = [summary["window"] for summary in summaries], positions(summaries)

    def upright(window: int, **pen: Any) -> dict[str, Any]:
        at = x[bisect_left(windows, window)]
        return {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": pen}

    shown = [mark for mark in marks if windows and windows[0] <= mark["window"] <= windows[-1]]
    shapes = [upright(mark["window"], color=GREY, width=1.5, dash="dash") for mark in shown]
    # Above the plot, unless a legend is there.
    above = figure["layout"].get("showlegend") is False
    notes = [
        {
            "text": escape(textwrap.shorten(mark["label"], 48, placeholder="…") if above else mark["kind"]),
            "hovertext": escape(mark["label"]),
            "x": shape["x0"],
            "xanchor": "left" if 2 * mark["window"] < windows[0] + windows[-1] else "right",
            "yref": "paper",
            "y": int(above),
            "yanchor": "bottom",
            "yshift": _LABEL_HEIGHT * row,
            "showarrow": False,
            "font": {"size": 11},
        }
        for row, (mark, shape) in enumerate(list(zip(shown, shapes, strict=True))[-_MOST_MARK_LABELS:])
    ]
    if viewed is not None and viewed in windows:
        shapes.append(upright(viewed, color=_GRID, width=12))
    margin = figure["layout"]["margin"] | ({"t": 8 + _LABEL_HEIGHT * len(notes)} if above and notes else {})
    return figure | {"layout": figure["layout"] | {"shapes": shapes, "annotations": notes, "margin": margin}}


def layout(**overrides: Any) -> dict[str, Any]:
    """The look of every chart, on a light page or a dark one. A dict is merged into the default of its name."""
    axis = {"gridcolor": _GRID, "linecolor": _GRID, "zeroline": False, "automargin": True}
    defaults: dict[str, Any] = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 12},
        "colorway": PALETTE,
        "margin": {"l": 44, "r": 8, "t": 12, "b": 32},
        "xaxis": axis | {"showgrid": False, "showline": True},
        "yaxis": axis,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 11}},
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "namelength": -1, "bgcolor": "#1b2420", "font": {"color": "#fff"}},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": PALETTE[0]},
        "uirevision": "kept",
    }
    for name, value in overrides.items():
        defaults[name] = defaults.get(name, {}) | value if isinstance(value, dict) else value
    return defaults


def _framed(data: list[dict[str, Any]], margin: dict[str, int], **overrides: Any) -> Figure:
    """A figure whose margins hold its labels. Plotly widens those that do not, but then draws everything again."""

    def side(axis: str) -> int:
        values = (y for trace in data if trace.get("yaxis", "y") == axis for y in trace["y"] if y)
        return _TITLE_WIDTH + _DIGIT_WIDTH * len(f"{max(values, default=0):,.0f}")

    margin = margin | {"l": max(side("y"), _MARGIN)}
    if "yaxis2" in overrides:
        margin["r"] = side("y2")
    if "title" in overrides["xaxis"]:
        margin["b"] = _MARGIN
    return {"data": data, "layout": layout(margin=margin, **overrides)}


def escape(text: str) -> str:
    """Plotly reads labels as markup, links included."""
    return html.escape(text, quote=False)


def period(window: Summary) -> str:
    """The time that a window covers, with its last day included, or else its number."""
    if not window["start"] or not window["end"]:
        return f"Window {window['window']}"
    if _ends_at_midnight(window):
        ends = [f"{day.day} {day:%b %Y}" for day in (date.fromisoformat(window["start"]), _last_day(window))]
    else:
        times = [datetime.fromisoformat(window[name]) for name in ("start", "end")]
        ends = [f"{time.day} {time:%b %Y %H:%M}{f':{time:%S}' if time.second else ''}" for time in times]
    return " – ".join(dict.fromkeys(ends))


def thin(points: Sequence[T], most: int) -> list[T]:
    """At most `most` of the points, evenly spaced, with the first and the last."""
    if len(points) <= most:
        return list(points)
    return [points[place * (len(points) - 1) // (most - 1)] for place in range(most)]


def _key(items: Sequence[str]) -> str:
    return blake2b("\0".join(items).encode(), digest_size=6).hexdigest()


def _score(row: Mapping[str, Any]) -> float:
    return float(row.get("excess", row["utility"]))


def _label(row: Mapping[str, Any]) -> str:
    label = " + ".join(row.get("names") or row["items"])
    return label if len(label) <= _LABEL_LENGTH else f"{label[:_LABEL_LENGTH]}… ({len(row['items'])} items)"


def _ends_at_midnight(window: Summary) -> bool:
    return bool(window["end"]) and "T" not in window["end"]


def _last_day(window: Summary) -> date:
    return date.fromisoformat(window["end"]) - timedelta(days=1)


def positions(summaries: Sequence[Summary]) -> list[Any]:
    return [_last_day(each).isoformat() if _ends_at_midnight(each) else each["window"] for each in summaries]


def time_axis(summaries: Sequence[Summary]) -> dict[str, Any]:
    few = {"tickvals": positions(summaries)} if len(summaries) <= _FEW else {}
    if summaries and _ends_at_midnight(summaries[0]):
        return {"type": "date", "hoverformat": "Window ending %-d %b %Y"} | (few and few | {"tickformat": "%-d %b %Y"})
    title = {"text": "Window", "standoff": 4}
    return {"type": "linear", "title": title, "tickformat": "d", "unifiedhovertitle": {"text": "Window %{x}"}} | few


def amount_axis(measure: str) -> dict[str, Any]:
    return {"title": {"text": escape(measure[:1].upper() + measure[1:])}, "rangemode": "tozero", "tickformat": ",~f"}


def _digits(summaries: Sequence[Summary]) -> str:
    """Money has two decimals, and units have none."""
    return ",.2f" if any(row[2] % 1 for summary in summaries for row in summary["top"]) else ",.0f"


def _rank_ticks(lowest: int) -> list[int]:
    return list(range(1, lowest + 1)) if lowest <= 10 else [1, *range(5, lowest + 1, 5)]


def line(name: str, x: list[Any], y: list[Any], colour: str) -> dict[str, Any]:
    mode = "lines+markers" if len(x) <= _MOST_MARKERS // 2 else "lines"
    style = {"line": {"color": colour, "width": 2}, "marker": {"size": 4 if len(x) > _FEW else 8}}
    return {"type": "scatter", "mode": mode, "name": escape(name), "x": x, "y": y} | style


def _headed(trace: dict[str, Any], summaries: Sequence[Summary], number_format: str) -> dict[str, Any]:
    """The first trace of a chart also says when a window is not an ordinary one."""
    notes = [" (empty window)" if not each["baskets"] else " (partial window)" * each["partial"] for each in summaries]
    return trace | {"text": notes, "hovertemplate": f"%{{y:{number_format}}}%{{text}}"}


def _unified(data: list[dict[str, Any]], summaries: Sequence[Summary], **axes: Any) -> Figure:
    legend_height = {"t": _MARGIN} if len(data) > 1 else {}
    return _framed(data, legend_height, xaxis=time_axis(summaries), hovermode="x unified", **axes)


def _step_name(step: str) -> str:
    return THRESHOLD_NAMES.get(step, step.replace("-", " ").capitalize())


def _timing(summary: Summary) -> str:
    times = {"Mined in": summary["seconds"]} | summary["phases"]
    return "<br>".join(f"{escape(name)} {seconds * 1000:,.2f} ms" for name, seconds in times.items())
