"""A query on each real database: what a pull adds, and what a query may not do."""

import csv

import pytest
from django.contrib.auth.models import User

from tests import stores
from thudsweb.connections.models import Connection
from thudsweb.datasets.models import Upload
from thudsweb.sources import sql
from thudsweb.sources.models import Source

QUERY = "SELECT * FROM sales"


@pytest.fixture(params=[stores.PostgreSQL, stores.MariaDB, stores.SQLite])
def database(request, start_store):
    store = start_store(request.param)
    store.run(
        "DROP TABLE IF EXISTS sales",
        f"""CREATE TABLE sales (line integer, order_id varchar(9), sold_at {store.time_type}, product varchar(40),
            quantity integer, unit_price decimal(9, 3), updated_at {store.time_type} NULL)""",
    )
    sell(store, 1, "A1", "03-01", "Tea", 2)
    sell(store, 2, "A1", "03-01", "Scone")
    sell(store, 3, "A2", "03-09", "Tea")
    sell(store, 4, "A3", "03-10", 'Jam, "thick"\né')
    return store


def sell(database, line, order, day, product, quantity=1, year=2025):
    time = f"{year}-{day} 09:00:00"
    database.insert("sales", [(line, order, time, product, quantity, "1.250", time)])


@pytest.mark.parametrize("cursor", ["UPDATED_AT", "sold_at", "line"])
def test_pulls_add_new_and_late_rows_once(shop, database, cursor, monkeypatch):
    monkeypatch.setattr(sql, "CHUNK_ROWS", 3)
    shop.create(database.address, query=QUERY, cursor=cursor)
    assert shop.figures == (3, 6.25)
    shop.pull()
    assert shop.figures == (3, 6.25)
    assert shop.pull()["fetched"] == 0
    assert Source.objects.get().last_added == Source.objects.get().pulls.last().at

    sell(database, 5, "A4", "03-11", "Tea")
    sell(database, 6, "LATE", "03-08", "Scone")
    sell(database, 7, "A3", "03-10", "Scone")
    added = shop.pull()["added"]
    assert (added["lines"], added["baskets"], added["total"]) == (3, 2, 3.75)
    assert shop.figures == (5, 10)


def test_rows_keep_the_order_that_an_export_would_have(shop, database):
    sell(database, 5, "A0", "02-01", "Tea")
    shop.create(database.address, query=QUERY, cursor="sold_at")
    with Upload.objects.get().path.open(encoding="utf-8-sig", newline="") as rows:
        assert [row["line"] for row in csv.DictReader(rows)] == list("12345")


def test_a_corrected_row_replaces_its_old_self_and_keeps_the_rest_of_its_order(shop, database):
    shop.create(database.address, query=QUERY, cursor="updated_at", look_back="1h")
    database.run("UPDATE sales SET quantity = 5, updated_at = '2025-03-12 08:00:00' WHERE line = 1")
    assert shop.pull()["fetched"] <= 4
    assert shop.figures == (3, 10)
    database.run("UPDATE sales SET product = 'Coffee', updated_at = '2025-03-20 08:00:00' WHERE line = 3")
    shop.pull()
    assert shop.figures == (3, 10)
    assert shop.source["position"] == "2025-03-20 08:00:00"


def test_a_row_with_a_mistyped_year_or_no_cursor_hides_nothing(shop, database):
    sell(database, 5, "A4", "03-11", "Tea")
    database.run("UPDATE sales SET updated_at = '2205-03-11 09:00:00' WHERE line = 5")
    shop.create(database.address, query=QUERY, cursor="updated_at")
    sell(database, 6, "A5", "03-12", "Tea")
    sell(database, 7, "A6", "03-12", "Tea")
    database.run("UPDATE sales SET updated_at = NULL WHERE line = 7")
    shop.pull()
    assert shop.figures == (6, 10)


def test_a_query_may_hold_colons_percent_signs_comments_and_odd_names(shop, database):
    name = "`when %s: it's`" if isinstance(database, stores.MariaDB) else '"when %s: it\'s"'
    query = f"""WITH kept AS (SELECT * FROM sales WHERE product NOT LIKE 'Sc%' AND product <> ' :x \\\\:y')
        SELECT order_id, sold_at, product, quantity, unit_price, updated_at AS {name} FROM kept -- all of it;"""
    shop.create(database.address, query=query, cursor="when %s: it's")
    sell(database, 5, "A4", "03-11", "Tea")
    shop.pull()
    assert shop.figures == (4, 6.25)


def test_while_the_database_is_down_pulls_say_so_and_change_nothing(shop, database, caplog):
    shop.create(database.address, query=QUERY, cursor="line")
    sell(database, 5, "A4", "03-11", "Tea")
    with database.outage():
        shop.pull()
        assert "Cannot connect" in shop.pull()["error"]
        assert (shop.source["status"], len(shop.source["pulls"]), shop.dataset["baskets"]) == ("failing", 2, 3)
        assert stores.PASSWORD not in shop.client.get(shop.source["url"]).text + caplog.text
    shop.pull()
    assert (shop.source["status"], shop.figures) == ("scheduled", (4, 7.5))


def test_an_unreadable_row_holds_the_cursor_back_until_it_is_mended(shop, database):
    shop.create(database.address, query=QUERY, cursor="line", look_back=0)
    sell(database, 5, "A4", "03-11", "Tea", quantity=None)
    sell(database, 6, "A5", "03-12", "Tea")
    assert "quantity" in shop.pull()["error"]
    assert (shop.source["position"], shop.dataset["baskets"]) == ("4", 3)
    database.run("UPDATE sales SET quantity = 1 WHERE line = 5")
    shop.pull()
    assert shop.figures == (5, 8.75)


def test_another_query_is_read_from_its_start(shop, database):
    shop.create(database.address, query=QUERY + " WHERE line > 2", cursor="line", look_back=0)
    assert shop.change(query=QUERY).status_code == 200
    shop.work_off()
    assert shop.figures == (3, 6.25)


def test_no_query_writes_even_through_a_user_that_could(shop, database):
    queries = [
        "DELETE FROM sales RETURNING *",
        f"{QUERY}) AS a; COMMIT; DELETE FROM sales; COMMIT; SELECT * FROM ({QUERY}",
    ]
    if not isinstance(database, stores.SQLite):
        database.run("CREATE SEQUENCE counter")
        counter = "'counter'" if isinstance(database, stores.PostgreSQL) else "counter"
        queries.append(f"SELECT nextval({counter}) AS line")
    for query in queries:
        answer = shop.send(database.owner_address, query=query, cursor="line")
        assert (answer.status_code, answer.json()["detail"][:16]) == (422, "The query failed")
    assert database.run("SELECT count(*) FROM sales") == [(4,)]


def test_an_account_needs_a_grant_and_a_database_user_without_access_to_files(shop, database, settings):
    settings.THUDS_ACCOUNTS = True
    shop.client.force_login(User.objects.create_user("ann"))
    if not isinstance(database, stores.SQLite):
        assert "can only SELECT" in shop.send(database.owner_address, query=QUERY, cursor="line").json()["detail"]
    shop.create(database.address, query=QUERY, cursor="line")
    Connection.objects.update(everyone=False)
    assert "no connection of that name" in shop.pull()["error"]


def test_mistakes_are_refused_by_name_and_leave_nothing(shop, database):
    for mistake, field, words in [
        ({"cursor": "changed"}, "cursor", "line, order_id"),
        ({"cursor": "product"}, "cursor", "numbers, or times"),
        ({"cursor": ""}, "cursor", "is needed"),
        ({"look_back": "3d"}, "look_back", "whole number"),
        ({"cursor": "sold_at", "look_back": 5}, "look_back", "a span"),
        ({"every": "1s"}, "every", "at least"),
        ({"pattern": "*.csv"}, "pattern", "does not apply"),
        ({"connection": database.address}, "connection", "no connection"),
        ({"query": "SELECT * FROM sails"}, None, "sails"),
        ({"options": {"returns": "keep"}}, "returns", "must be one of"),
    ]:
        refusal = shop.send(database.address, **{"query": QUERY, "cursor": "line"} | mistake).json()
        assert (refusal["field"], words in refusal["detail"]) == (field, True), refusal
        assert stores.PASSWORD not in refusal["detail"]
    assert shop.client.get("/api/datasets").json()["datasets"] == []


def test_an_endless_query_is_stopped(shop, database, settings, monkeypatch):
    monkeypatch.setattr(sql, "CHECK_SECONDS", 1)
    tables = ", ".join(f"sales AS s{number}" for number in range(24))
    lines = " + ".join(f"s{number}.line" for number in range(24))
    assert (
        shop.send(database.address, query=f"SELECT sum({lines}) AS line FROM {tables}", cursor="line").status_code
        == 422
    )
    settings.THUDS_MAX_UPLOAD = 100
    shop.create(database.address, query=QUERY, cursor="line")
    assert "over the limit" in shop.source["error"]
    assert shop.dataset["status"] == "failed"


def test_times_with_a_zone_and_dates_are_cursors_too(shop, start_store):
    database = start_store(stores.PostgreSQL)
    database.run("CREATE TABLE zoned (order_id text, product text, price numeric, sold_at timestamptz)")
    for day, cursor in enumerate(("sold_at", "day"), 1):
        database.insert("zoned", [(f"A{day}", "Tea", 2, f"2025-03-0{day} 23:30+09")])
        shop.create(database.address, query="SELECT *, sold_at::date AS day FROM zoned", cursor=cursor, look_back="1m")
        database.insert("zoned", [(f"B{day}", "Jam", 3, f"2025-03-0{day} 23:31+09")])
        assert shop.pull()["added"]["total"] == 3
