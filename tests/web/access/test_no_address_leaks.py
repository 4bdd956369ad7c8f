"""Every URL and socket, found from the routing, asked for one user's data by everyone else."""

import http.client
import re
import uuid
from copy import deepcopy
from functools import cache
from itertools import product
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import QueryDict
from django.test import Client
from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from miner.query import Query
from miner.simulate.examples import EXAMPLES
from tests.deployment import PATIENCE, Deployment
from tests.exports import MARCH
from thudsweb.access.models import Token
from thudsweb.alerts import outbox
from thudsweb.alerts import services as alerts
from thudsweb.alerts.findings import Finding
from thudsweb.alerts.models import Subscription
from thudsweb.api import api
from thudsweb.connections import services as connections
from thudsweb.datasets.models import Dataset
from thudsweb.runs import services as runs
from thudsweb.runs.models import Run
from thudsweb.sources.models import Source
from thudsweb.streams import services as streams

# In every name, item and order of the first user, and in no address.
SECRET = "zanzibar"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# What some pages need before they show anything.
QUERY = "?window=0&rank=1"
REFUSALS = (401, 403, 404, 405, 422)
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")

openapi = cache(lambda: api.get_openapi_schema())


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def addresses(route, values):
    names = PARAMETER.findall(route)
    assert set(names) <= set(values), f"Say in `belongings` what the parameters of {route} stand for."
    for chosen in product(*(values[name] for name in names)):
        filled = dict(zip(names, map(str, chosen), strict=True))
        yield "/" + PARAMETER.sub(lambda match, filled=filled: filled[match[1]], route)


def fields_read(client, method, address):
    """The names that this address looks for in its query or its form."""
    names = set()

    def noting(read):
        return lambda fields, name, *rest, **more: (names.add(name), read(fields, name, *rest, **more))[1]

    with pytest.MonkeyPatch.context() as patch:
        for way in ("__getitem__", "__contains__", "getlist"):
            patch.setattr(QueryDict, way, noting(getattr(QueryDict, way)))
        ask(client, method, address + QUERY)
    for path, operations in openapi()["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), address) and method.lower() in operations:
            names |= {each["name"] for each in operations[method.lower()]["parameters"] if each["in"] == "query"}
    return names


def belongings(name, label, work_off):
    """A user with one of everything, each marked with `label`."""
    user = User.objects.create_user(name)
    client = signed_in(user)
    content = MARCH.replace(b"\nA", f"\n{label}-".encode()).replace(b"Jam", f"{label} jam".encode())
    for review in ("false", "true"):
        file = SimpleNamespace(name=f"{label}.csv", read=lambda: content)
        assert client.post("/api/datasets", {"file": file, "review": review}).status_code == 201
    work_off()
    waiting, ready = Dataset.objects.filter(owner=user)
    simulated, pushed = streams.create_simulated(user, name=label), streams.create_pushed(user, name=label)
    done = runs.start(user, ready, Query(k=5, batch=1, window=2), name=label)
    work_off()
    endless = runs.start(user, pushed.dataset, Query(k=5, batch=1, window=1), name=label)
    runs.share(done)
    connections.add(label, "/exports", usernames=[name])
    Source.objects.create(dataset=ready, connection=label, due=None)
    subscription = Subscription.objects.create(run=done, due=None, digest_due=done.created)
    outbox.add_sales(subscription, [Finding("rise", label, "/")])
    watch = alerts.watch(Run.objects.get(pk=done.pk), "", [f"{label} jam"], "above", 1)
    Token.issue(user, label)
    values = {
        "dataset_id": [ready.pk, waiting.pk, simulated.dataset.pk, pushed.dataset.pk],
        "run_id": [done.pk, endless.pk],
        "file_id": [ready.uploads.get().pk],
        "token_id": [Token.objects.get(owner=user).pk],
        "watch_id": [watch.pk],
        "index": [0],
        "rank": ["utility"],
        "kind": ["csv", "jsonl", "html"],
        "key": list(EXAMPLES)[:1],
    }
    done.refresh_from_db()
    assert done.next_window == 2
    return SimpleNamespace(user=user, values=values, run=done, dataset=ready, till=pushed.token)


def signed_in(user):
    client = Client(headers={"host": "localhost"})
    if user:
        client.force_login(user)
    return client


def stored_rows():
    models = [model for model in apps.get_models() if model.__module__.startswith("thudsweb.")]
    return {(model, row[model._meta.pk.attname]): row for model in models for row in model.objects.values()}


def ask(client, method, address, rows=None, **body):
    """The status and the text of the answer. Whatever the request writes is undone, but must leave `rows` alone."""
    statements, cookies = [], deepcopy(client.cookies)

    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    async def drain(response):
        return b"".join([chunk async for chunk in response])

    with transaction.atomic(), connection.execute_wrapper(note):
        response = client.generic(method, address, **body)
        content = async_to_sync(drain)(response) if response.streaming else response.content
        if rows and any(sql.startswith(("UPDATE", "DELETE")) for sql in statements):
            now = stored_rows()
            assert all(now.get(key) == row for key, row in rows.items()), f"{method} {address} changed their data"
        transaction.set_rollback(True)
    client.cookies = cookies  # one of the addresses signs the client out
    to_sign_in = response.get("Location", "").startswith("/account/sign-in/")
    return 401 if to_sign_in else response.status_code, content.decode(errors="replace") + str(response.headers)


@pytest.fixture
def first(settings, work_off):
    settings.THUDS_ACCOUNTS = True
    first = belongings("first", SECRET, work_off)
    first.rows = stored_rows()
    first.secrets = re.compile("|".join(map(re.escape, [SECRET, first.till, first.run.share_token])), re.IGNORECASE)
    first.ids = {str(each) for values in first.values.values() for each in values if isinstance(each, uuid.UUID)}
    return first


def is_about_someone(route):
    return any(name.endswith("_id") for name in PARAMETER.findall(route))


def test_the_walk_finds_the_data_when_its_owner_asks(first):
    client, shown = signed_in(first.user), set()
    for route in set(routes()):
        answers = [ask(client, "GET", address + QUERY) for address in addresses(route, first.values)]
        assert any(status != 404 for status, _ in answers) or not is_about_someone(route), route
        shown |= {route for _, text in answers if first.secrets.search(text)}
    assert {"", "api/datasets", "account/tokens/", "api/runs/ID/windows"} <= {
        PARAMETER.sub("ID", each) for each in shown
    }


@pytest.mark.parametrize("visitor", ["nobody", "second user", "second user's token"])
def test_no_url_gives_or_changes_anothers_data(first, visitor):
    second = User.objects.create_user("second")
    client = signed_in(second if visitor == "second user" else None)
    if visitor == "second user's token":
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {Token.issue(second, 'script')}"
    assert client.get("/api/datasets").status_code == (401 if visitor == "nobody" else 200)
    for route, method in product(sorted(set(routes())), METHODS):
        for address in addresses(route, first.values):
            status, text = ask(client, method, address + QUERY, first.rows, data="{}", content_type="application/json")
            assert not first.secrets.search(text), f"{method} {address}"
            assert not [each for each in first.ids if each in text and each not in address], f"{method} {address}"
            assert status in REFUSALS or not is_about_someone(route), f"{method} {address} answered {status}"
            if status == 405:
                break
    assert client.get("/api/datasets").status_code == (401 if visitor == "nobody" else 200)


def test_anothers_ids_are_useless_in_queries_and_bodies(first, work_off):
    second = belongings("second", "own", work_off)
    client, first.rows = signed_in(second.user), {key: row for key, row in stored_rows().items() if key in first.rows}
    own = second.values | {"dataset_id": [second.dataset.pk], "run_id": [second.run.pk], "kind": ["csv"]}
    tried = set()
    for route, method in product(sorted(set(routes())), ("GET", "POST")):
        address = next(addresses(route, own))
        for name, theirs in product(fields_read(client, method, address), (first.run.pk, first.dataset.pk)):
            form = {"data": f"{name}={theirs}", "content_type": "application/x-www-form-urlencoded"}
            _, text = ask(client, method, f"{address}?{name}={theirs}", first.rows, **form)
            assert not first.secrets.search(text), f"{method} {address} with {name}"
            tried.add(name)
    assert {"from", "other", "dataset", "run"} <= tried
    assert client.post("/api/runs", {"dataset": first.dataset.pk}, "application/json").status_code in (404, 422)


def test_a_share_link_opens_one_run_for_reading_and_nothing_else(first):
    client, opened = signed_in(None), []
    for route, method in product(filter(is_about_someone, set(routes())), METHODS):
        for address in addresses(route, first.values):
            body = {"data": '{"pace": 1}', "content_type": "application/json"}
            status, text = ask(client, method, f"{address}{QUERY}&share={first.run.share_token}", first.rows, **body)
            assert first.till not in text
            if status not in REFUSALS:
                assert method == "GET" and str(first.run.pk) in address, f"{method} {address} answered {status}"
                opened.append(address)
    assert first.run.get_absolute_url() in opened


@pytest.fixture(scope="module")
def team():
    """A real server with accounts, on which the first of two users has a run."""
    with Deployment(THUDS_ACCOUNTS="1") as server:
        server.tokens = {}
        for name in ("second", "first"):
            assert server.command("user", "add", name, stdin="tea and two scones\n").returncode == 0
            server.tokens[name] = {"Authorization": f"Bearer {server.command('user', 'token', name).stdout.strip()}"}
        server.http.headers.update(server.tokens["first"])
        server.values = {"run_id": [server.start(server.upload(MARCH), name=SECRET)]}
        yield server


def test_no_socket_opens_for_anyone_but_the_owner_on_our_own_page(team):
    from thudsweb.asgi import sockets

    paths = [each for route in routes(sockets.routes) if route for each in addresses(route, team.values)]
    assert paths
    owner = team.tokens["first"]
    for path in paths:
        address = team.url.replace("http", "ws") + path
        with connect(address, origin=team.url, additional_headers=owner, proxy=None) as socket:
            assert SECRET in socket.recv(PATIENCE)
        for headers in ({}, team.tokens["second"], owner | {"Origin": "https://other.example"}):
            with pytest.raises(InvalidStatus, match="403"), connect(address, additional_headers=headers, proxy=None):
                pass


def test_a_strangers_upload_is_refused_before_its_body_is_sent(team):
    stranger = http.client.HTTPConnection("127.0.0.1", team.port, timeout=PATIENCE)
    promised = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": "1000000"}
    stranger.request("POST", "/api/datasets", headers=promised)
    assert stranger.getresponse().status == 401
    stranger.close()
