"""One window in words and short cells, for a terminal or a notebook."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from html import escape
from typing import TYPE_CHECKING, Any

from miner.data.amounts import Amount
from miner.results.columns import Kind, ResultColumn, figure_columns

if TYPE_CHECKING:
    from miner.results.window import WindowResult

NOTEBOOK_ROWS = 100


def number(value: Amount) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,f}"


def ratio(value: float) -> str:
    return f"{value:,.1f}" if value < 100_000 else f"{value:.0e}"


def count(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'' if size == 1 else 's'}"


def title(result: "WindowResult") -> str:
    facts = [count(result.baskets, "basket"), f"total {number(result.total)}"]
    if result.start and result.end:
        facts.insert(0, f"{_moment(result.start)} to {_moment(result.end)}")
    return f"Window {result.window}{' (partial)' if result.partial else ''}: {', '.join(facts)}"


def remark(result: "WindowResult") -> str:
    """What a reader should know beside the rows, or in place of them."""
    if not len(result.rows):
        return result.note or "No itemset qualifies."
    facts = [f"Needed to enter: {number(result.threshold)}."] if result.threshold else []
    if result.covered is not None:
        facts.append(f"Covered by these rows: {number(result.covered)}.")
    return " ".join([*facts, result.note] if result.note else facts)


_FORMS: dict[Kind, Callable[[Any], str]] = {
    "share": "{:.1%}".format,
    "ratio": ratio,
    "number": "{:,.1f}".format,
    "flag": lambda flag: "yes" if flag else "no",
    "word": str,
}


def figure(column: ResultColumn, row: Mapping[str, Any], money: Callable[[Any], str] = number) -> str:
    """A row's cell. It is empty if the row lacks the column, or if it compares the items of a row with one."""
    value = row.get(column.name)
    if value is None or (column.kind in ("ratio", "flag") and len(row["items"]) == 1):
        return ""
    return _FORMS.get(column.kind, money)(value)


def movement(rank: int, row: Mapping[str, Any]) -> str:
    change = row["change"]
    return f"{change} {abs(rank - row['previous_rank'])}" if change in ("up", "down") else change


def _table(result: "WindowResult", most: int) -> list[tuple[str, ...]]:
    """The headings, then the cells of the first rows."""
    columns = figure_columns(result.columns)
    table = [("#", *(str(column.heading) for column in columns), "Change", "Items")]
    for rank, row in enumerate(result.outline(most)["itemsets"], 1):
        items = " + ".join(map(labelled, row["items"], row.get("names", row["items"])))
        table.append((str(rank), *(figure(column, row) for column in columns), movement(rank, row), items))
    return table


def labelled(label: str, name: str) -> str:
    """The label stays in sight, because it is what `--with` and `--without` take."""
    return name if name == label or name.endswith(f"({label})") else f"{name} [{label}]"


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows as lines, with a `<` or a `>` for each column. The last is not padded, so it may hold text of any width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "".join(f"{{:{side}{width}}}  " for side, width in zip(sides[:-1], widths, strict=False)) + "{}"
    return [layout.format(*row) for row in rows]


def window_lines(result: "WindowResult") -> list[str]:
    table = _table(result, len(result.rows))
    lines = aligned(table, "<<".rjust(len(table[0]), ">")) if len(result.rows) else []
    return [title(result), *lines, remark(result)]


def window_html(result: "WindowResult") -> str:
    more = f"The first {NOTEBOOK_ROWS} of {len(result.rows):,} rows. " if len(result.rows) > NOTEBOOK_ROWS else ""
    return html_table(title(result), _table(result, NOTEBOOK_ROWS), more + remark(result))


def html_table(caption: str, cells: Sequence[tuple[str, ...]], footer: str = "") -> str:
    """For a notebook. The first of `cells` are the headings."""
    rows = "".join(_html_row("td", each) for each in cells[1:])
    table = f"<table><thead>{_html_row('th', cells[0])}</thead><tbody>{rows}</tbody></table>" if rows else ""
    # The classes stop a notebook from typesetting the text between two dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(caption)}</strong></p>'
        f"{table}<p>{escape(footer)}</p></div>"
    )


def _html_row(tag: str, texts: tuple[str, ...]) -> str:
    *figures, items = map(escape, texts)
    cells = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
    return f'<tr>{cells}<{tag} style="text-align: left">{items}</{tag}></tr>'


def _moment(moment: date) -> str:
    return moment.isoformat(" ", "seconds").removesuffix(":00") if isinstance(moment, datetime) else str(moment)
