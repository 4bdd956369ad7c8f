"""The comparison page of a dataset or a run, and its exports. Everything that it shows follows from its address."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from miner.analysis.comparison.results import Comparison, Split
from miner.errors import MinerError
from miner.output import limits
from miner.output.movers import files, tables
from miner.output.movers.chart import movers_chart
from thudsweb.compare import asking, form
from thudsweb.compare.subjects import Subject
from thudsweb.datasets.lookup import owned_dataset
from thudsweb.explore.pages import number, run_page
from thudsweb.runs.models import Run

_FIELDS = {"a": "Side A", "b": "Side B", "by": "Split by", "k": "Rows", "other": "The other run"}
_TYPES = {"csv": "text/csv; charset=utf-8", "html": "text/html; charset=utf-8"}


@require_safe
def of_dataset(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    return _respond(request, Subject.of_dataset(owned_dataset(request, dataset_id)))


@run_page
def of_run(request: HttpRequest, run: Run) -> HttpResponse:
    given = request.GET
    if given.get("a", "").isdecimal() or given.get("b", "").isdecimal():
        return _from_window_numbers(request, run)
    return _respond(request, Subject.of_run(run, run.owner_id == request.user.pk))


def _from_window_numbers(request: HttpRequest, run: Run) -> HttpResponse:
    """Saved links name windows as `a` and `b`. A is kept only if it is clear of B."""
    a, b, other = number(request, "a"), number(request, "b"), request.GET.get("other")
    other = None if other == str(run.pk) else other
    now = run.next_window - 1 if b is None else b
    is_clear = not other and a is not None and abs(now - a) >= run.query.window
    wanted = {"window": a if other else now, "against": a if is_clear else None, "other": other}
    return redirect(_address(request, **wanted))


def _address(request: HttpRequest, path: str = "", /, **parameters: Any) -> str:
    given = parameters | {"share": request.GET.get("share")}
    query = urlencode({name: value for name, value in given.items() if value not in (None, "")}, doseq=True)
    return (path or request.path) + f"?{query}" * bool(query)


def _asked(request: HttpRequest) -> asking.Asked:
    given = request.GET
    a, b, promoted = (tuple(filter(None, given.getlist(name))) for name in ("a", "b", "promoted"))
    k, window, against = (number(request, name) for name in ("k", "window", "against"))
    by, measure, other = (given.get(name, "") for name in ("by", "measure", "other"))
    return asking.Asked(a, b, by, promoted, k, measure, window, against, other)


def _respond(request: HttpRequest, subject: Subject) -> HttpResponse:
    asked, answer, refusal = _asked(request), None, ""
    tab = form.tab_of(asked, request.GET.get("tab", ""))
    if tab == "split" and not asked.by and (columns := subject.columns()):
        # A column that differs within a basket, such as the category, is a poor first choice.
        asked = asked._replace(by="weekday" if "weekday" in columns else columns[0])
    is_asked = bool(tab == "sides" or asked.by or asked.promoted or asked.other)
    # A slow answer's page comes at once without it, and stays on show while the browser asks again and waits.
    is_later = is_asked and not {"wait", "format"} & set(request.GET) and not asking.is_quick(request, subject, asked)
    if is_asked and not is_later:
        try:
            answer = asking.answer(request, subject, asked)
        except MinerError as error:
            field, reason = getattr(error, "field", ""), str(getattr(error, "reason", error))
            refusal = f"{_FIELDS.get(field, field.replace('_', ' ').capitalize() or 'Note')}: {reason.rstrip('.')}."
    in_force = limits.on_baskets(subject.query, subject.ledger.catalog)
    if answer and (kind := request.GET.get("format")) in _TYPES:
        return _download(answer, str(kind), subject.dataset.name, in_force)

    context = form.context(subject, asked, tab, answer) | (_shown(request, subject, asked, answer) if answer else {})
    kept = {"measure": asked.measure, "k": asked.k}
    context["tabs"] = [
        (name, title, _address(request, tab=name, window=asked.window if name in ("sides", "runs") else None, **kept))
        for name, title in context["tabs"].items()
    ]
    context["months"] = [(title, _address(request, b=month, **kept)) for month, title in context["months"]]
    context |= {"subject": subject, "run": subject.run, "refusal": refusal, "limits": in_force}
    context["share"] = _address(request).removeprefix(request.path)
    context["later"] = is_later
    return render(request, "compare/page.html", context)


def _shown(request: HttpRequest, subject: Subject, asked: asking.Asked, answer: Comparison | Split) -> dict[str, Any]:
    def link(line: tables.Line) -> str:
        if not subject.run or line.joint != " + ":
            return ""
        return _address(request, reverse("explore:bundle", args=[subject.run.pk]), item=line.items, window=asked.window)

    segments = {}
    if isinstance(answer, Split):
        kept = {"a": "rest", "measure": asked.measure}
        days = [text for text in asked.b if "=" not in text]
        # The rest is defined by one column alone.
        for each in answer.segments if len(days) == len(asked.b) else ():
            segments[each.label or "(blank)"] = _address(request, b=[*days, f"{answer.by}={each.label}"], **kept)
    return {
        "answer": answer,
        "title": tables.title(answer),
        "headline": tables.headline(answer),
        "legend": tables.LEGEND,
        "sides": tables.sides(answer),
        "chart": movers_chart(answer),
        "sections": [(each, [(line, link(line)) for line in each.lines]) for each in tables.sections(answer)],
        "segments": segments,
        "exports": {kind: _address(request, **asked._asdict(), format=kind) for kind in _TYPES},
    }


def _download(answer: Comparison | Split, kind: str, source: str, in_force: list[str]) -> HttpResponse:
    # Without the byte order mark, Excel reads UTF-8 as the system's old encoding.
    text = "\ufeff" + files.csv_text(answer) if kind == "csv" else files.html_report(answer, source, in_force)
    name = f"{slugify(tables.title(answer), allow_unicode=True)[:80] or 'comparison'}.{kind}"
    return HttpResponse(text, _TYPES[kind], headers={"Content-Disposition": content_disposition_header(True, name)})
