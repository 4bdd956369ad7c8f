"""A run's windows as files. Each is made while it is sent, a page of windows at a time."""

from collections.abc import AsyncIterator, Callable, Iterator

from asgiref.sync import sync_to_async
from django.db.models import Max
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from miner.output import csv, report
from miner.output.figures import thin
from miner.results.display import count
from miner.results.offers import Offer
from thudsweb.explore import stored
from thudsweb.runs import windows
from thudsweb.runs.models import Run
from thudsweb.runs.timeline import measure_of
from thudsweb.runs.windows import summaries_of

# Without it, Excel reads UTF-8 as the system's old encoding.
_UTF8_MARK = "\ufeff"
_FIRST_PAGE = 4
_REPORT_BYTES = 16 << 20


def download(run: Run, kind: str) -> StreamingHttpResponse:
    make, content_type = KINDS[kind]
    return _attachment(run, f".{kind}", make(run), content_type)


def download_offers(run: Run, offers: list[Offer]) -> StreamingHttpResponse:
    return _attachment(
        run, "-offers.csv", iter([_UTF8_MARK + "".join(csv.table_lines(Offer._fields, offers))]), KINDS["csv"][1]
    )


def _attachment(run: Run, ending: str, pieces: Iterator[str | bytes], content_type: str) -> StreamingHttpResponse:
    name = f"{slugify(run.dataset.name.rsplit('.', 1)[0], allow_unicode=True)[:60] or 'run'}-{run.pk.hex[:8]}{ending}"
    headers = {"Content-Disposition": content_disposition_header(True, name), "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(_asynchronous(pieces), content_type=content_type, headers=headers)


async def _asynchronous(pieces: Iterator[str | bytes]) -> AsyncIterator[str | bytes]:
    # Django collects the whole of a synchronous iterator before it sends any of it over ASGI.
    while (piece := await sync_to_async(lambda: next(pieces, None))()) is not None:
        yield piece


def _pages(run: Run) -> Iterator[list[bytes]]:
    """The first page is short, so that the download starts at once."""
    after, limit = run.first_window - 1, _FIRST_PAGE
    while after + 1 < run.next_window:
        page = windows.page(run, after, limit)
        if not page or (after >= run.first_window and after + 1 not in page):
            # Breaking the connection is the only way left to tell the client that its file is not whole.
            raise RuntimeError(f"Window {after + 1} of run {run.pk} was deleted during its export.")
        yield list(page.values())
        after, limit = max(page), windows.PAGE_WINDOWS


def _json_lines(run: Run) -> Iterator[bytes]:
    for bodies in _pages(run):
        yield b"\n".join([*bodies, b""])


def _csv(run: Run) -> Iterator[str]:
    yield _UTF8_MARK + csv.header(run.query)
    for bodies in _pages(run):
        yield "".join(csv.window_lines(stored.exactly(body), run.query) for body in bodies)


def _report(run: Run) -> Iterator[str]:
    indexes = range(run.first_window, run.next_window)
    title = ": ".join(filter(None, [run.dataset.name, run.name]))
    yield report.opening(len(indexes), run.query, title, measure_of(run), stored.catalog_of(run), _unfinished(run))
    charted = run.shown().filter(index__in=thin(indexes, report.CHART_WINDOWS))
    largest = charted.aggregate(size=Max("size"))["size"] or 1
    listed = thin(indexes, min(max(_REPORT_BYTES // largest, 2), report.TABLE_WINDOWS))
    bodies = run.shown().filter(index__in=listed).values_list("body", flat=True)
    tabled = [report.abridged(stored.exactly(bytes(body))) for body in bodies]
    summaries = summaries_of(run, thin(indexes, report.CHART_WINDOWS))
    yield "".join(report.contents(summaries, tabled, len(indexes), measure_of(run), run.query))


def _unfinished(run: Run) -> str:
    """Why the report does not cover all the data, if it does not."""
    if run.status == Run.Status.DONE:
        return ""
    states = {"cancelled": "was cancelled", "failed": "failed", "paused": "was paused"}
    mined = count(run.next_window, "window") + (f" of {run.total_windows:,}" if run.total_windows else "")
    state = states.get(run.status, "was still going")
    return f"This run {state} after {mined}, so later baskets are not in this report. {run.error}".strip()


KINDS: dict[str, tuple[Callable[[Run], Iterator[str | bytes]], str]] = {
    "csv": (_csv, "text/csv; charset=utf-8"),
    "jsonl": (_json_lines, "application/jsonl"),
    "html": (_report, "text/html; charset=utf-8"),
}
