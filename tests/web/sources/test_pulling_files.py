"""New files in a folder and in a real S3 bucket."""

from uuid import uuid4

import pytest

from tests import stores
from tests.exports import APRIL, HEADER, MARCH, PRICES, UNPRICED, UNREADABLE
from thudsweb.sources import stores as drivers

MAY = HEADER + b"A9,2025-05-01 09:30,Tea,1,3.00,\n"


@pytest.fixture(params=[stores.Folder, stores.Bucket])
def store(request, start_store):
    return start_store(request.param)


@pytest.fixture
def put(shop, store):
    """Puts a file where the source, which this makes on an empty store, will find it."""
    place = uuid4().hex
    shop.create(store.address, pattern=f"{place}/*.CSV*")
    return lambda name, content: store.put(f"{place}/{name}", content)


def test_each_new_or_changed_file_is_added_once(shop, put):
    assert "No file matches" in shop.client.get(shop.source["url"]).text
    put("march.csv", MARCH)
    for ignored in ("notes.txt", ".may.csv", "~$may.csv", "may.csv.part"):
        put(ignored, MAY)
    assert shop.pull()["fetched"] == 1
    assert shop.figures == (3, 31.5)
    assert shop.pull()["fetched"] == 0

    put("later/april é #1.csv", APRIL)
    assert shop.pull()["added"]["total"] == 5.5
    put("later/april é #1.csv", APRIL + MAY.removeprefix(HEADER))
    assert shop.pull()["added"]["total"] == 3
    put("closed on sunday.csv", HEADER)
    put("copy of march.csv", MARCH)
    shop.pull()
    assert shop.figures == (5, 40)
    put("closed on monday.csv", HEADER)
    shop.pull()
    assert shop.figures == (5, 40)


def test_a_lookup_table_among_the_files_serves_later_ones(shop, put):
    put("orders.csv", UNPRICED)
    put("prices.csv", PRICES)
    shop.pull()
    put("more.csv", b"order_id,product_id,quantity\n4,tea,1\n")
    shop.pull()
    assert shop.figures == (4, 24)


def test_a_bad_file_is_named_and_changes_nothing(shop, put):
    put("march.csv", MARCH)
    shop.pull()
    put("bad.csv", UNREADABLE)
    put("may.csv", MAY)
    assert "bad.csv" in shop.pull()["error"]
    assert (shop.dataset["status"], shop.dataset["baskets"]) == ("ready", 3)
    put("bad.csv", APRIL)
    assert shop.pull()["fetched"] == 2
    assert shop.figures == (5, 40)


def test_more_files_than_one_upload_takes_come_in_turns(shop, put, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1
    for name, content in {"day2.csv": MARCH, "day10.csv": APRIL}.items():
        put(name, content)
    shop.pull()
    assert shop.figures == (3, 31.5)
    shop.pull()
    assert shop.figures == (4, 37)


def test_an_outage_is_shown_and_made_up_for(shop, store, put):
    put("march.csv", MARCH)
    with store.outage():
        assert shop.pull()["error"].startswith("Cannot read the ")
        assert "The last pull failed" in shop.client.get(shop.source["url"]).text
    shop.pull()
    assert shop.figures == (3, 31.5)


def test_a_wrong_key_is_refused_without_being_quoted(shop, start_store):
    bucket = start_store(stores.Bucket)
    for address in (bucket.address.replace("toast", "bread"), bucket.address.replace("shopkey", "marmalade")):
        answer = shop.send(address)
        assert (answer.status_code, "marmalade" in answer.text) == (422, False)
        assert "Cannot read the bucket" in answer.text


def test_nothing_outside_the_folder_is_read(shop, tmp_path, settings):
    folder = stores.Folder(tmp_path)
    (tmp_path / "private.csv").write_bytes(MARCH)
    (folder.path / "link.csv").symlink_to(tmp_path / "private.csv")
    (folder.path / "up").symlink_to(tmp_path)
    folder.put("home/upload.csv", MARCH)
    settings.THUDS_HOME = folder.path / "home"
    for pattern in ("*", "../*", str(tmp_path / "private.csv")):
        shop.create(folder.address, pattern=pattern)
        assert shop.pull()["fetched"] == 0
        assert shop.dataset["files"] == []


def test_a_file_that_is_still_being_written_waits(shop, tmp_path, monkeypatch):
    file = tmp_path / "march.csv"
    file.write_bytes(MARCH[:-20])
    monkeypatch.setattr(drivers, "SETTLE_SECONDS", 3600)
    with monkeypatch.context() as patch:
        patch.setattr(drivers.time, "sleep", lambda _: file.write_bytes(MARCH))
        shop.create(str(tmp_path))
    assert shop.dataset["files"] == []
    monkeypatch.setattr(drivers, "SETTLE_SECONDS", 0)
    shop.pull()
    assert shop.figures == (3, 31.5)


def test_pausing_disconnecting_and_deleting(shop, tmp_path):
    folder = stores.Folder(tmp_path)
    folder.put("march.csv", MARCH)
    shop.create(folder.address, review=True)
    assert (shop.source["status"], shop.dataset["status"]) == ("waiting", "needs_mapping")
    shop.client.post(f"/api/datasets/{shop.id}/import", {}, "application/json")
    assert shop.change(paused=True).json()["next_pull"] is None
    shop.work_off()
    folder.put("april.csv", APRIL)
    shop.pull()
    assert (shop.source["status"], shop.source["next_pull"], shop.figures) == ("paused", None, (4, 37))
    assert shop.client.delete(f"/api/sources/{shop.id}").status_code == 204
    assert shop.client.get("/api/sources").json() == {"sources": []}
    assert shop.dataset["baskets"] == 4
