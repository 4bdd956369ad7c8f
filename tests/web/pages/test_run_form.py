import html
import re
from dataclasses import fields

import pytest

import miner
from miner.query import Query
from miner.simulate import Shop
from thudsweb.datasets.services import store_ledger
from thudsweb.runs import services
from thudsweb.runs.forms import RunForm
from thudsweb.runs.models import Run


@pytest.fixture
def dataset(user):
    return store_ledger(user, "Shop", Shop().ledger(3000))


def as_sent(form):
    return {field.name: field.value() for field in form if field.value() not in (None, False)}


def submit(client, dataset, **changes):
    address = f"/runs/new/{dataset.pk}"
    return client.post(address, as_sent(client.get(address).context["form"]) | changes)


def test_every_setting_has_a_field(dataset):
    assert {each.name for each in fields(Query)} - set(RunForm(dataset, Query(), 0).fields) == {"where", "chance"}


def test_a_form_filled_from_a_run_starts_the_same_run(local_client, user, dataset):
    ledger = dataset.ledger()
    query = Query(
        min_utility="2%",
        batch="12h",
        window=3,
        min_baskets=4,
        with_items=ledger.catalog.labels[:1],
        without_items=ledger.catalog.labels[1:3],
        without_orders=ledger.orders[0].decode(),
        where={"category": ledger.columns["category"].labels[:]},
        measure="units",
        engine="thuds",
        strategies=(),
        estimate="twu",
        max_seconds=2.5,
        chance=True,
    )
    earlier = services.start(user, dataset, query, pace=7)
    address = f"/runs/new/{dataset.pk}?from={earlier.pk}"
    response = local_client.post(address, as_sent(local_client.get(address).context["form"]))
    again = Run.objects.exclude(pk=earlier.pk).get()
    assert (response.url, again.query, again.pace) == (again.get_absolute_url(), query, 7)


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"k": "0"}, "k", "greater than or equal to 1"),
        ({"k": ""}, "k", "required"),
        ({"k": "9999999"}, "k", "100,000"),
        ({"goal": "minimum", "min_utility": "lots"}, "min_utility", "an amount above 0"),
        ({"batch": ""}, "batch", "required"),
        ({"where_0": "Nowhere"}, "where_0", "No line has 'Nowhere'"),
        ({"with_items": "No such thing"}, "with_items", "No such thing"),
        ({"without_orders": "none"}, "without_orders", "no order 'none'"),
        ({"engine": "thuds", "closed": "on"}, "engine", "use the closure engine"),
    ],
)
def test_an_impossible_setting_is_explained_beside_its_field(local_client, dataset, changes, field, words):
    errors = submit(local_client, dataset, **changes).context["form"].errors
    assert list(errors) == [field]
    assert words in errors[field][0]
    assert not Run.objects.exists()


def test_hidden_fields_have_no_say(local_client, dataset):
    submit(local_client, dataset, unit="all", batch="-1", min_utility="lots", strategies=[], max_nodes="")
    query = Run.objects.get(primary=None).query
    assert (query.batch, query.k, query.strategies) == (None, 20, Query().strategies)


def test_a_minimum_utility_may_be_typed_as_the_pages_write_it(local_client, dataset):
    assert "point" in str(submit(local_client, dataset, goal="minimum", min_utility="5,00").context["form"].errors)
    submit(local_client, dataset, goal="minimum", min_utility="5,000.50")
    assert Run.objects.get().query.min_utility == "5000.50"


def test_an_exclusion_that_names_no_item_is_refused(local_client, dataset):
    form = submit(local_client, dataset, without_items="jumbo bag").context["form"]
    assert "no item 'jumbo bag'" in form.errors["without_items"][0]
    assert not Run.objects.exists()


def test_a_few_negative_lines_are_named_and_left_out_in_one_click(local_client, user):
    ledger = miner.mine([{"tea": 3, "jam": 1}, {"Refund <A>": -7}, {"Refund <B>": -2, "tea": 1}]).ledger
    dataset = store_ledger(user, "Shop", ledger)
    page = submit(local_client, dataset, engine="thuds", without_items="jam").text
    assert "Refund &lt;A&gt; at -7 in order 2" in page
    button = html.unescape(re.search(r'name="leave_out" value="(.*?)"', page)[1])
    submit(local_client, dataset, engine="thuds", without_items="jam", leave_out=button)
    assert Run.objects.get().query.without_items == ("jam", "Refund <A>", "Refund <B>")


def test_an_upload_opens_on_bought_together_which_needs_no_minimum_of_baskets(local_client, dataset):
    response = submit(local_client, dataset, min_baskets="7")
    together, earners = Run.objects.get(primary=None).group
    assert response.url == together.get_absolute_url()
    assert (together.query.rank, together.query.min_baskets, together.follow) == ("excess", 1, True)
    assert (earners.query.rank, earners.query.min_baskets, earners.query.chance) == ("utility", 7, True)
    again = local_client.get(f"/runs/new/{dataset.pk}?from={together.pk}").context["form"]
    assert (again["rank"].value(), again["min_baskets"].value()) == ("excess", 7)


@pytest.mark.parametrize(
    "changes", [{"rank": "utility"}, {"engine": "thuds"}, {"goal": "minimum", "min_utility": "1%"}]
)
def test_a_papers_engine_or_question_opens_on_top_earners(local_client, dataset, changes):
    submit(local_client, dataset, **changes)
    assert Run.objects.get().query.rank == "utility"
