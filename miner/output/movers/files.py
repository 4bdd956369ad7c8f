"""A comparison as lines for a terminal, as CSV, and as one HTML page that needs no server and no network."""

from collections.abc import Iterator, Sequence
from html import escape

from miner.analysis.comparison.results import Comparison, SideSummary, Split
from miner.output import report
from miner.output.csv import table_lines
from miner.output.movers import tables
from miner.output.movers.chart import movers_chart
from miner.output.words import money
from miner.results.display import aligned, count, labelled


def _size(side: SideSummary, measure: str) -> str:
    return f"{count(side.baskets, 'basket')}, {measure} {money(side.total)}"


def text_lines(answer: Comparison | Split) -> Iterator[str]:
    for name, side in tables.sides(answer):
        yield f"{name}: {side.label} ({_size(side, answer.measure)})"
    yield from (*answer.notes, tables.headline(answer))
    for section in tables.sections(answer):
        name, *figures, _ = section.headings
        rows = [[*figures, name]]
        for line in section.lines:
            cells = [f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in line.cells]
            rows.append([*cells, line.joint.join(map(labelled, line.items, line.names))])
            verdict = ". ".join(filter(None, line.verdict[:2]))
            rows[-1][-1] += f"  ·  {verdict}" * bool(verdict)
        yield from ("", section.title, *aligned(rows, ">" * len(figures) + "<"), section.remark)


def csv_text(answer: Comparison | Split) -> str:
    records = answer.records()
    headings = list(records[0]) if records else ["items", "names"]
    return "".join(table_lines(headings, ([record.get(name) for name in headings] for record in records)))


def html_report(answer: Comparison | Split, source: str, limits: Sequence[str] = ()) -> str:
    """`source` names the data, and `limits` are the settings in force."""
    sides = "".join(
        f"<p><b>{escape(name)}</b>: {escape(side.label)}; {escape(_size(side, answer.measure))}</p>"
        for name, side in tables.sides(answer)
    )
    parts = [report.head(tables.title(answer), [source, *limits])]
    parts += [f'<p class="warning">{escape(note)}</p>' for note in answer.notes]
    parts.append(f"<section><h2>{escape(tables.headline(answer))}</h2>{sides}</section>")
    if chart := movers_chart(answer):
        parts.append(report.chart_section("The movers", "Grey bars could be chance.", chart, "fitted"))
    parts += map(_html_section, tables.sections(answer))
    return "".join(
        [*parts, f"<p>{tables.LEGEND} Made with thudsweb.</p>", report.scripts() if chart else "", "</body></html>\n"]
    )


def _html_section(section: tables.Section) -> str:
    def cell(each: tables.Cell) -> str:
        return f'<td><span class="{each.tone}">{escape(each.text)}</span><small>{escape(each.detail)}</small></td>'

    headings = "".join(f"<th>{escape(heading)}</th>" for heading in section.headings)
    rows = "".join(
        f"<tr><td>{escape(line.title)}</td>{''.join(map(cell, [*line.cells, line.verdict]))}</tr>"
        for line in section.lines
    )
    return (
        f'<section><h2>{escape(section.title)}</h2><p>{escape(section.remark)}</p><div class="scroll">'
        f'<table class="movers"><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div></section>'
    )
