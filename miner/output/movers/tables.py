"""A comparison in plain words, laid out once for the terminal, the page and the report."""

from collections.abc import Sequence
from typing import NamedTuple

from miner.analysis.comparison.results import Comparison, Mover, Promotion, Sales, SideSummary, Split, SplitRow
from miner.output.words import listed, money
from miner.results.display import count

MATRIX_SEGMENTS, _NAMED_SEGMENTS = 7, 3
LEGEND = (
    "Confirmed means that the share of baskets with the bundle differs by more than chance or the sizes of baskets "
    "explain, allowing for the many bundles tried."
)


class Cell(NamedTuple):
    text: str
    detail: str = ""
    tone: str = ""  # "up" or "down" for what is confirmed


class Line(NamedTuple):
    """A bundle, its figures, and what to make of them."""

    items: tuple[str, ...]
    names: tuple[str, ...]
    cells: list[Cell]
    verdict: Cell
    joint: str = " + "

    @property
    def title(self) -> str:
        return listed(self.names).replace(" + ", self.joint)


class Section(NamedTuple):
    """`headings` are for the name, each cell and the verdict."""

    key: str
    title: str
    remark: str
    headings: list[str]
    lines: list[Line]


def title(answer: Comparison | Split) -> str:
    if isinstance(answer, Split):
        return f"By {answer.by}: {answer.baskets.label}"
    if isinstance(answer, Promotion):
        return f"Promotion: {answer.b.label}"
    text = f"{answer.b.label} against {answer.a.label}"
    return text[:1].upper() + text[1:]


def sides(answer: Comparison | Split) -> list[tuple[str, SideSummary]]:
    if isinstance(answer, Split):
        return [(count(len(answer.segments), "segment"), answer.baskets)]
    if not isinstance(answer, Promotion):
        return [("A", answer.a), ("B", answer.b)]
    named = {"Before": answer.a, "During": answer.b, "Elsewhere before": answer.control_a}
    return [(name, side) for name, side in (named | {"Elsewhere during": answer.control_b}).items() if side]


def headline(answer: Comparison | Split) -> str:
    if isinstance(answer, Promotion):
        return _uplift_headline(answer)
    confirmed = sum(row.confirmed for row in answer.rows)
    if isinstance(answer, Split):
        return f"{_bundles_that(confirmed, 'clearly differ')} by {answer.by}."
    if answer.paired:
        return f"{_bundles_that(len(answer.rows), 'differ')}."
    if not confirmed and not answer.items:
        return "No change is confirmed: chance could explain every difference."
    rises = sum(row.confirmed and row.rose for row in answer.rows)
    words = ("rose", "fell") if answer.over_time else ("commoner in B", "commoner in A")
    parts = [
        f"{count(size, 'bundle')} {word}" for size, word in zip((rises, confirmed - rises), words, strict=True) if size
    ]
    return f"Confirmed: {' and '.join(parts) or 'no bundle, but ' + count(len(answer.items), 'single item')}."


def _bundles_that(size: int, verb: str) -> str:
    return f"{count(size, 'bundle') if size else 'No bundle'} {verb}" + "s" * (size < 2)


def _uplift_headline(answer: Promotion) -> str:
    uplift = answer.overall.uplift
    assert uplift is not None
    subject = "The promoted item" + "s" * (len(answer.overall.items) > 1)
    if not answer.overall.a.baskets and not answer.overall.b.baskets:
        return f"{subject} did not sell in either period."
    share = f" ({uplift.value / uplift.expected:+.0%})" if uplift.expected > 0 else ""
    basis = "the period before and the other stores" if answer.control_a else "the period before"
    ending, extra = "." if uplift.is_clear else ", so there may have been no effect.", answer.extra_baskets
    if extra.is_clear and not uplift.is_clear:
        ending = f", so the money is uncertain. Baskets clearly {'rose' if extra.value > 0 else 'fell'}, "
        ending += f"by about {abs(extra.value):,.0f}."
    return (
        f"{subject} made {rough(abs(uplift.value))} {'less' if uplift.value < 0 else 'more'} in {answer.measure} than "
        f"{basis} would suggest{share}. The 90% range is {signed(uplift.low)} to {signed(uplift.high)}{ending}"
    )


def sections(answer: Comparison | Split) -> list[Section]:
    """Those that have lines."""
    if isinstance(answer, Split):
        found = [_split_section(answer)]
    else:
        found = _promotion_sections(answer) if isinstance(answer, Promotion) else _two_sides_sections(answer)
    return [section for section in found if section.lines]


def rough(value: float) -> str:
    """An estimate, without digits that would mean nothing."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def signed(value: float) -> str:
    return ("-" if value < 0 else "+") + rough(abs(value))


def reason(row: Mover, over_time: bool = True) -> str:
    """Why a row moved, or for an unconfirmed row only what is new or gone."""
    names, more = dict(zip(row.items, row.names, strict=True)), "more" if row.rose else "less"

    def named(labels: Sequence[str]) -> str:
        if len(labels) == len(row.items):
            return {1: "it", 2: "both items"}.get(len(labels), "all the items")
        return " and ".join(names[label] for label in labels)

    marks = ("new", "gone") if over_time else ("sold only in B", "sold only in A")
    parts = [
        f"{named(labels)} {'are' if len(labels) > 1 else 'is'} {mark}"
        for labels, mark in zip((row.new, row.gone), marks, strict=True)
        if labels
    ]
    if drivers := [label for label in row.drivers if label not in row.new + row.gone]:
        parts.append(f"{named(drivers)} sold {more}" + " in B" * (not over_time))
    if row.cause in ("together", "both"):
        parts.append(f"bought together {more}" + " in B" * (not over_time and not drivers))
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def _sales(sales: Sales | None) -> Cell:
    return Cell(money(sales.utility), count(sales.baskets, "basket")) if sales else Cell("–")


def _tone(confirmed: bool, change: float) -> str:
    return "" if not confirmed else "up" if change > 0 else "down"


def times(baskets: int, expected: float) -> str:
    """How often, against what is expected."""
    if not baskets or not expected:
        return ""
    return f"{baskets / expected:,.1f}×" if baskets >= 2 * expected else f"{baskets / expected - 1:+.0%}"


def _how_often(row: Mover) -> str:
    text = times(row.b.baskets, row.expected_baskets)
    if text.endswith("%"):
        return f"{text[1:]} {'more' if row.rose else 'less'} often"
    return text and f"{text} as often"


def _verdict(row: Mover, answer: Comparison) -> Cell:
    words = ("Fell", "Rose") if answer.over_time else ("Commoner in A", "Commoner in B")
    leaders = [each.names[0] for each in answer.items if each.items[0] in row.items and each.rose == row.rose]
    if leaders and not row.confirmed:
        return Cell("Not confirmed", f"Follows {' and '.join(leaders)}, which sold {'more' if row.rose else 'less'}")
    text = words[row.rose] if row.confirmed else "" if answer.paired else "Could be chance"
    return Cell(text, reason(row, answer.over_time), _tone(row.confirmed, row.change))


def _two_sides_sections(answer: Comparison) -> list[Section]:
    def line(row: Mover) -> Line:
        change = Cell(signed(row.change), _how_often(row), _tone(row.confirmed, row.change))
        return Line(row.items, row.names, [_sales(row.a), _sales(row.b), change], _verdict(row, answer))

    headings = ["A", "B", "Change", "What happened"]
    remark = f"Change is B's {answer.measure} less A's."
    if not answer.paired:
        remark = (
            f"Change is B's {answer.measure} above what A's rate would give in B's baskets, with bulk lines capped."
        )
    remark += " Bundles overlap, so do not add them up."
    return [
        Section("bundles", "Bundles", remark, ["Bundle", *headings], list(map(line, answer.rows))),
        Section("items", "Single items", "Only confirmed changes.", ["Item", *headings], list(map(line, answer.items))),
    ]


def _promotion_sections(answer: Promotion) -> list[Section]:
    def line(row: Mover, verdict: Cell | None = None) -> Line:
        uplift = row.uplift
        assert uplift is not None
        cells = [_sales(row.a), _sales(row.b)]
        cells += [_sales(uplift.control_a), _sales(uplift.control_b)] if answer.control_a else []
        span = f"{signed(uplift.low)} to {signed(uplift.high)}"
        cells.append(Cell(signed(uplift.value), span, _tone(row.confirmed, uplift.value)))
        return Line(row.items, row.names, cells, verdict or _verdict(row, answer))

    def own(row: Mover) -> Line:
        text = ("Rose" if row.change > 0 else "Fell") if row.confirmed else "Money unclear"
        what = "" if len(row.items) == 1 else "Any of them" if row is answer.overall else "All in one basket"
        found = line(row, Cell(text, what, _tone(row.confirmed, row.change)))
        return found._replace(joint=" or ") if row is answer.overall else found

    headings = ["Bundle", *(name for name, _ in sides(answer)), "Uplift (90% range)", "What happened"]
    remark = "Uplift is what was earned above the earlier rate a basket"
    remark += (
        ", after following the trend elsewhere."
        if answer.control_a
        else ". It cannot tell the promotion from the season."
    )
    picked = "These were picked for having moved: a verdict allows for that, and a range does not. Do not add them up."
    found = [row for row in answer.rows if row.items != answer.overall.items]
    others = sorted([*answer.others, *answer.items], key=lambda row: -abs(row.change))
    return [
        Section("promoted", "The promoted items", remark, headings, list(map(own, [answer.overall, *answer.promoted]))),
        Section("bundles", "Their bundles", picked, headings, list(map(line, found))),
        Section("others", "What else rose or fell", "Only confirmed changes.", headings, list(map(line, others))),
    ]


def shown_segments(answer: Split, most: int = MATRIX_SEGMENTS) -> list[int]:
    """All of them, or else those with most money in confirmed differences, and then the largest."""

    def weight(place: int) -> tuple[float, int]:
        cells = [row.segments[place] for row in answer.rows]
        return sum(abs(cell.change) for cell in cells if cell.confirmed), answer.segments[place].baskets

    return sorted(sorted(range(len(answer.segments)), key=weight, reverse=True)[:most])


def _split_section(answer: Split) -> Section:
    shown = shown_segments(answer)

    def line(row: SplitRow) -> Line:
        cells = [_sales(Sales(row.utility, row.baskets))]
        for place in shown:
            sales = row.segments[place]
            share = sales.baskets / answer.segments[place].baskets
            cells.append(
                Cell(money(sales.utility), f"{sales.baskets:,} · {share:.1%}", _tone(sales.confirmed, sales.change))
            )
        verdict = Cell("Differs", _stands_out(row), "note") if row.confirmed else Cell("Could be chance")
        return Line(row.items, row.names, cells, verdict)

    remark = f"Each segment has its {answer.measure}, its baskets with the bundle, and their share of its baskets."
    if len(shown) < len(answer.segments):
        remark += f" These are the {len(shown)} of {len(answer.segments):,} that differ most; the CSV has them all."
    headings = ["Bundle", "All", *(answer.segments[place].label or "(blank)" for place in shown), "Where"]
    return Section("bundles", "Bundles", remark, headings, list(map(line, answer.rows)))


def _stands_out(row: SplitRow) -> str:
    confirmed = sorted((each for each in row.segments if each.confirmed), key=lambda each: -abs(each.change))
    parts = []
    for word, higher, extreme in (("More", True, "only there"), ("Less", False, "never")):
        cells = [each for each in confirmed if (each.baskets > each.expected_baskets) == higher]
        named = [
            f"{each.segment or '(blank)'} ({times(each.baskets, each.expected_baskets) or extreme})"
            for each in cells[:_NAMED_SEGMENTS]
        ]
        named += [f"{len(cells) - _NAMED_SEGMENTS:,} more"] * (len(cells) > _NAMED_SEGMENTS)
        parts += [f"{word}: {', '.join(named)}."] * bool(named)
    return " ".join(parts)
