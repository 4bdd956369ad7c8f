"""An item's page, and the list of every item's offers. The offers are panels, since a large log takes seconds."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from miner.analysis.drilldown import Bundle
from miner.data.catalog import fold
from miner.results.offers import DEFAULT_OFFERS
from thudsweb.explore import exports, stored
from thudsweb.explore.offers import offer_table
from thudsweb.explore.pages import number, page, panel, run_page, run_panel
from thudsweb.runs.models import Run

PAGE_ITEMS, LISTED_OFFERS, MOST_BUNDLES = 50, 3, 20


@run_page
def item(request: HttpRequest, run: Run) -> HttpResponse:
    if not request.GET.get("item"):
        return redirect(f"{reverse('explore:offers', args=[run.pk])}?{request.GET.urlencode()}")
    index = number(request, "window")
    window = stored.last_full(run) if index is None else stored.StoredWindow.of(run, index)
    kept = stored.kept_window(run, window.summary)
    found = Bundle(kept.log, request.GET.getlist("item")[:1])
    [label], [name] = found.labels, found.names
    rows = enumerate(stored.exactly(stored.body_of(run, window.index))["itemsets"], 1)
    return page(
        request,
        "item",
        run,
        label=label,
        name=name,
        summary=window.summary,
        standing=found.standing(*kept.basket_range(window.index)),
        bundles=[row | {"rank": rank} for rank, row in rows if label in row["items"]][:MOST_BUNDLES],
        is_left_out=bool({fold(label), fold(name)} & set(map(fold, run.query.without_items))),
        has_windows=run.is_endless or run.total_windows != 1,
    )


@run_panel
def item_offers(request: HttpRequest, run: Run) -> HttpResponse:
    """From the baskets of window `of`, or else from all. The links stay on `window`."""
    table = offer_table(run, number(request, "of"), only=[request.GET.get("item", "")])
    if (found := table.catalog.find(request.GET.get("item", ""))) is None:
        raise Http404("This data has no such item.")
    offers = table.by_item.get(table.catalog.labels[found], [])
    return panel(
        request,
        "item_offers",
        run,
        offers=[offer._replace(excess=round(offer.excess)) for offer in offers] if table.is_whole else offers,
        has_confirmed=any(offer.confirmed for offer in offers),
        baskets=table.items.get(found, 0),
        all_baskets=table.baskets,
        window=number(request, "window"),
    )


@run_page
def offers(request: HttpRequest, run: Run) -> HttpResponse:
    return page(request, "offers", run, window=number(request, "window"), q=request.GET.get("q", ""))


@run_panel
def offer_list(request: HttpRequest, run: Run) -> HttpResponse:
    table, text = offer_table(run), request.GET.get("q", "")
    shown = Paginator(table.search(text), PAGE_ITEMS).get_page(request.GET.get("page"))
    labels, name = table.catalog.labels, table.catalog.name
    rows = [
        (labels[each], name(each), table.items[each], table.by_item.get(labels[each], [])[:LISTED_OFFERS])
        for each in shown
    ]
    confirmed = sum(offers[0].confirmed for offers in table.by_item.values())
    context = {"rows": rows, "page": shown, "q": text, "window": number(request, "window")}
    return panel(request, "offer_list", run, **context, items=len(table.items), confirmed=confirmed, table=table)


@run_page
def offers_csv(request: HttpRequest, run: Run) -> HttpResponseBase:
    k = number(request, "k")
    table = offer_table(run, number(request, "window"), DEFAULT_OFFERS if k is None else k)
    return exports.download_offers(run, [offer for each in table.by_item.values() for offer in each])
