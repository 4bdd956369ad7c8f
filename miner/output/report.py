"""A run as one HTML page that needs no server and no network. Its size does not grow with the length of the run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from miner.data.amounts import to_json
from miner.data.catalog import Catalog
from miner.output import figures, limits, words
from miner.query import Query
from miner.results.columns import ResultColumn, column_names, figure_columns
from miner.results.display import count, figure, movement

Window = Mapping[str, Any]

CHART_WINDOWS, TABLE_WINDOWS, TABLE_ROWS = 500, 60, 100
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_LEGEND = (
    "<p>By chance is how many baskets would hold the bundle anyway, given how well its items sell and how large "
    "baskets are. Confirmed means that every item adds more than luck would, allowing for the many bundles tried.</p>"
)
_DRAW = """
for (const source of document.querySelectorAll("script[data-figure]")) {
  const { data, layout } = JSON.parse(source.textContent);
  const config = { responsive: true, displaylogo: false, showSendToCloud: false };
  Plotly.newPlot(source.previousElementSibling, data, layout, config);
}
"""


def report(windows: Iterable[Window], query: Query, title: str, measure: str | None = None) -> str:
    """The page for a run's `WindowResult.to_dict()`s, of which it keeps only an even sample in memory."""
    charted, tabled = _Sample(CHART_WINDOWS), _Sample(TABLE_WINDOWS)
    for window in windows:
        charted.add(figures.summarize(window))
        tabled.add(abridged(window))
    measure = measure or query.measure or "utility"
    rest = contents(charted.taken(), tabled.taken(), charted.seen, measure, query)
    return "".join([opening(charted.seen, query, title, measure), *rest])


def abridged(window: Window) -> Window:
    """What a table shows of a window."""
    return {**window, "rows": len(window["itemsets"]), "itemsets": window["itemsets"][:TABLE_ROWS], "gone": []}


def head(title: str, phrases: Iterable[str]) -> str:
    chips = "".join(f"<span>{escape(limit)}</span>" for limit in phrases)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>{escape(title)}</title>'
        f"<style>{(files(__package__) / 'report.css').read_text('utf-8')}</style></head><body>"
        f'<h1>{escape(title)}</h1><p class="chips">{chips}</p>'
    )


def scripts() -> str:
    """What draws the charts. It goes after the last of them."""
    plotly = (files(__package__) / "plotly" / "plotly-basic.min.js").read_text("utf-8")
    return f"<script>{plotly}</script><script>{_DRAW}</script>"


def opening(
    windows: int, query: Query, title: str, measure: str, catalog: Catalog | None = None, warning: str = ""
) -> str:
    start = head(title, [limits.goal(query, measure), *limits.in_force(query, catalog)])
    notice = warning and f'<p class="warning">{escape(warning)}</p>'
    return f"{start}<p>{count(windows, 'window')}. Made with thudsweb.</p>{notice}"


def contents(
    charted: Sequence[figures.Summary], tabled: Sequence[Window], windows: int, measure: str, query: Query
) -> Iterator[str]:
    """The rest of the page, from the summaries to chart and the `abridged` windows to list, out of `windows` in all."""
    if not tabled:
        yield "<section><p>No window has been mined.</p></section></body></html>\n"
        return
    *others, lead = tabled
    title, score = "Last window", limits.score(query, measure)
    if lead["partial"] and others and others[-1]["window"] == lead["window"] - 1:
        title, lead, others[-1] = "Last full window", others[-1], lead
    legend = _LEGEND * query.against_chance
    yield f"<section><h2>{title}: {_heading(lead)}</h2>{_table(lead, measure, query)}{legend}</section>"
    if windows > 1:
        sampled = _sampled(len(charted), windows)
        yield chart_section("Rank of the leading bundles", sampled, figures.evolution(charted, "rank", score), "tall")
        yield chart_section(
            "What the leading bundles earn", sampled, figures.evolution(charted, "utility", score), "tall"
        )
        yield chart_section("Needed to enter", sampled, figures.thresholds(charted, score))
        yield chart_section("The engine's work", sampled, figures.tree_size(charted))
        yield f"<section><h2>Other windows</h2><p>{_sampled(len(tabled) - 1, windows - 1)}</p>"
        for window in reversed(others):
            yield f"<details><summary>{_heading(window)}</summary>{_table(window, measure, query)}</details>"
        yield "</section>"
        yield scripts()
    yield "</body></html>\n"


class _Sample:
    """Evenly spaced entries of a sequence of unknown length, with the first and the last."""

    def __init__(self, most: int) -> None:
        self.seen = 0
        self._most, self._stride = most, 1
        self._kept: list[Window] = []
        self._last: list[Window] = []

    def add(self, entry: Window) -> None:
        if self.seen % self._stride == 0 and len(self._kept) == 2 * self._most:
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._last = [entry]
        if self.seen % self._stride == 0:
            self._kept.append(self._last.pop())
        self.seen += 1

    def taken(self) -> list[Window]:
        return figures.thin(self._kept + self._last, self._most)


def _sampled(shown: int, windows: int) -> str:
    if shown == windows:
        return ""
    return f"{shown:,} of {windows:,} windows, evenly spaced. The CSV and JSON Lines exports have them all."


def chart_section(title: str, remark: str, chart: figures.Figure, shape: str = "") -> str:
    # Without a "<", no label can end the script element.
    data = to_json(chart).decode().replace("<", "\\u003c")
    return (
        f'<section><h2>{title}</h2><p>{remark}</p><div class="chart {shape}"></div>'
        f'<script type="application/json" data-figure>{data}</script></section>'
    )


def _heading(window: Window) -> str:
    facts = [f"window {window['window']}"] * bool(window["start"]) + [count(window["baskets"], "basket")]
    facts += [f"total {words.money(window['total'])}"] + ["partial"] * window["partial"]
    return f"{figures.period(window)} <small>{', '.join(facts)}</small>"


def _table(window: Window, measure: str, query: Query) -> str:
    rows = window["itemsets"]
    if not rows:
        return f"<p>{escape(window['note'] or 'No itemset qualifies.')}</p>"
    # Lift ignores basket size, so it would pass for evidence that it is not.
    columns = [column for column in figure_columns(column_names(query)) if column.name != "lift"]
    renamed = {"utility": measure[:1].upper() + measure[1:], "excess": "Above chance"}
    titles = [renamed.get(column.name, str(column.heading)) for column in columns]
    headings = ("#", "Bundle", *titles, "Change")
    body = "".join(_row("td", _cells(rank, row, columns)) for rank, row in enumerate(rows, 1))
    remarks = [f"The first {len(rows)} of {window['rows']:,} rows."] * (len(rows) < window["rows"])
    if window["threshold"]:
        remarks.append(
            f"Needed to enter: {words.money(window['threshold'])}{' above chance' * (query.rank == 'excess')}."
        )
    if window["covered"] is not None:
        remarks.append(f"Rows overlap; together they cover {words.money(window['covered'])}.")
    return (
        f'<div class="scroll"><table><thead>{_row("th", headings)}</thead><tbody>{body}</tbody></table></div>'
        f"<p>{escape(' '.join([*remarks, window['note'] or '']))}</p>"
    )


def _cells(rank: int, row: Window, columns: list[ResultColumn]) -> tuple[str, ...]:
    cells = [figure(column, row, words.money) or "–" for column in columns]
    return (str(rank), words.listed(row.get("names") or row["items"]), *cells, movement(rank, row))


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
