"""The movers as bars: coloured where confirmed, and grey where chance could explain them."""

import textwrap
from typing import NamedTuple

from miner.analysis.comparison.results import Comparison, Promotion, SegmentSales, Split
from miner.output import figures
from miner.output.movers.tables import signed
from miner.output.words import listed

_MOST_BARS, _BAR_HEIGHT, _LABEL_WIDTH = 14, 32, 44
_RISE, _FALL = figures.PALETTE[:2]


class Bar(NamedTuple):
    label: str
    change: float
    confirmed: bool
    margin: float = 0.0


def movers_chart(answer: Comparison | Split) -> figures.Figure | None:
    bars = sorted(_bars(answer)[:_MOST_BARS], key=lambda bar: bar.change)
    if not bars:
        return None
    exact = isinstance(answer, Comparison) and answer.paired
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [bar.change for bar in bars],
        "y": list(range(len(bars))),
        "marker": {
            "color": [(_RISE if bar.change > 0 else _FALL) if bar.confirmed or exact else figures.GREY for bar in bars]
        },
        "error_x": {
            "array": [bar.margin for bar in bars],
            "visible": isinstance(answer, Promotion),
            "color": figures.GREY,
        },
        "hovertext": [
            f"{_wrapped(bar.label, 8)}<br><b>{signed(bar.change)}</b>"
            + ", could be chance" * (not bar.confirmed and not exact)
            for bar in bars
        ],
        "hoverinfo": "text",
    }
    ticks = {"tickvals": trace["y"], "ticktext": [_wrapped(bar.label, 2) for bar in bars], "tickfont": {"size": 11}}
    what = "Uplift" if isinstance(answer, Promotion) else "Difference" if isinstance(answer, Split) else "Change"
    xaxis = {"title": {"text": figures.escape(f"{what} in {answer.measure}")}, "showgrid": True, "tickformat": ",~r"}
    layout = figures.layout(
        xaxis=xaxis | {"fixedrange": True},
        yaxis=ticks | {"showgrid": False, "fixedrange": True, "ticklabelstandoff": 8},
        height=70 + _BAR_HEIGHT * len(bars),
    )
    return {"data": [trace], "layout": layout}


def _bars(answer: Comparison | Split) -> list[Bar]:
    if isinstance(answer, Split):
        pairs = [(row, max(row.segments, key=_interest)) for row in answer.rows]
        return [Bar(f"{each.segment}: {listed(row.names)}", each.change, each.confirmed) for row, each in pairs]
    rows = answer.rows
    if isinstance(answer, Promotion):
        own = answer.promoted or [answer.overall]
        rest = [row for row in (*rows, *answer.others, *answer.items) if row.items != answer.overall.items]
        rows = own[: _MOST_BARS // 2] + sorted(rest, key=lambda row: not row.confirmed)
    return [
        Bar(listed(row.names), row.uplift.value, row.confirmed, row.uplift.high - row.uplift.value)
        if row.uplift
        else Bar(listed(row.names), row.change, row.confirmed)
        for row in rows
    ]


def _interest(sales: SegmentSales) -> tuple[bool, bool, float]:
    """Where a bundle sells more comes first. Otherwise a shop's main market would lead every bar, by selling less."""
    return sales.confirmed, sales.confirmed and sales.change > 0, abs(sales.change)


def _wrapped(label: str, lines: int) -> str:
    return "<br>".join(map(figures.escape, textwrap.wrap(label, _LABEL_WIDTH, max_lines=lines, placeholder="…")))
