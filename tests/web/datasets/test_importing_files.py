"""From a multipart POST to a ready dataset, a question, or a refusal."""

import csv
import io
import logging
import stat

import pytest
from asgiref.sync import async_to_sync

from tests.exports import AMBIGUOUS_DATES, HEADER, MARCH, PRICES, PRIVATE, UNPRICED, UNREADABLE
from tests.oversized import OVERSIZED
from thudsweb.datasets.models import Dataset


def test_a_readable_file_becomes_ready_by_itself(api):
    response = api.send({"march.csv": MARCH})
    assert (response.status_code, response.json()["status"]) == (201, "importing")
    dataset = api.settled(response)
    figures = [dataset[name] for name in ("status", "name", "lines", "baskets", "items", "total", "start")]
    assert figures == ["ready", "march.csv", 6, 3, 3, 31.5, "2025-03-03T09:00:00"]
    assert (dataset["mapping"]["order"], dataset["mapping"]["price"]) == (["Order ID"], "Unit Price")


def test_options_and_lookups_go_with_the_upload(api):
    assert api.upload({"march.csv": MARCH}, price="", title="Units")["total"] == 9
    assert api.upload({"lines.csv": UNPRICED}, {"prices.csv": PRICES})["total"] == 21


def test_a_reviewed_upload_waits_and_tells_lookups_from_sales(api):
    dataset = api.upload({"prices.csv": PRICES, "lines.csv": UNPRICED}, review="true")
    assert (dataset["status"], dataset["name"]) == ("needs_mapping", "lines.csv and 1 more")
    first = api.post(dataset, "preview").json()["baskets"][0]
    assert {item["name"]: item["value"] for item in first["items"]} == {"tea": 6, "jam": 4}
    assert api.remap(dataset)["total"] == 21


def test_ambiguous_dates_are_asked_about(api):
    dataset = api.upload({"orders.csv": AMBIGUOUS_DATES})
    assert (dataset["status"], dataset["question"]["option"]) == ("needs_mapping", "date_order")
    dataset = api.remap(dataset, date_order="mdy")
    assert (dataset["status"], dataset["question"], dataset["start"]) == ("ready", None, "2025-03-04T00:00:00")


def test_an_unreadable_line_stops_the_import_until_it_is_skipped_and_accounted_for(api):
    dataset = api.upload({"orders.csv": UNREADABLE})
    assert "line 8" in dataset["question"]["text"].lower()
    dataset = api.remap(dataset, skip_unreadable=True)
    accounts = dataset["reconciliation"]
    assert (dataset["total"], accounts["lines"], sum(entry["lines"] for entry in accounts["entries"])) == (31.5, 7, 7)

    async def read(response):
        return b"".join([chunk async for chunk in response])

    lines = async_to_sync(read)(api.client.get(f"/api/datasets/{dataset['id']}/left-out.csv"))
    assert "8" in [row["line"] for row in csv.DictReader(io.StringIO(lines.decode("utf-8-sig")))]
    assert PRIVATE not in lines


@pytest.mark.parametrize(
    ("files", "fields", "cause"),
    [
        ({"empty.csv": b""}, {}, "empty.csv"),
        ({"header.csv": HEADER}, {}, "header.csv"),
        ({"photo.csv": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8}, {}, "photo.csv"),
        ({"cut.zip": b"PK\x03\x04" + bytes(40)}, {}, "cut.zip"),
        ({"march.csv": MARCH, "empty.csv": b"\0\1\2\3" * 50}, {}, "empty.csv"),
        ({}, {"item": "Product"}, "No file"),
        ({}, {"file": "march.csv"}, "file=@"),
        ({"march.csv": MARCH}, {"retruns": "drop"}, "retruns"),
        ({"march.csv": MARCH}, {"returns": "ignore"}, "must be one of"),
        ({"march.csv": MARCH}, {"header": "perhaps"}, "true or false"),
    ],
)
def test_a_bad_upload_gets_its_cause_and_leaves_nothing(api, on_disk, files, fields, cause):
    response = api.send(files, **fields)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert not Dataset.objects.exists()
    assert not on_disk()


def test_an_upload_that_is_cut_short_is_not_taken_for_a_shorter_file(api, on_disk):
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="march.csv"\r\n\r\n' + MARCH
    response = api.client.generic("POST", "/api/datasets", body, "multipart/form-data; boundary=x")
    assert "did not arrive whole" in response.json()["detail"]
    assert not on_disk()


def test_too_many_files_are_refused(api, settings, on_disk):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    assert "zip" in api.send({f"{day}.csv": MARCH for day in range(3)}).json()["detail"]
    assert not on_disk()


def test_unmapped_columns_stay_in_the_private_upload_alone(api, on_disk, caplog):
    caplog.set_level(logging.DEBUG, "thudsweb")
    dataset = api.remap(api.upload({"../../orders.csv": UNREADABLE}), skip_unreadable=True)
    stored = Dataset.objects.get()
    (upload,) = [path for path, content in on_disk().items() if PRIVATE in content]
    assert upload.parent == stored.folder / "uploads"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (upload, stored.folder)] == [0o600, 0o700]
    assert "is ready" in caplog.text
    assert PRIVATE.decode() not in caplog.text + str(dataset) + api.client.get(dataset["url"]).text


def test_a_crash_in_the_reader_is_reported_without_what_it_quoted(api, monkeypatch, caplog):
    def crash(*_, **__):
        raise RuntimeError(PRIVATE.decode())

    response = api.send({"march.csv": MARCH})
    monkeypatch.setattr("miner.readers.read", crash)
    dataset = api.settled(response)
    assert dataset["status"] == "failed"
    assert "RuntimeError" in caplog.text
    assert PRIVATE.decode() not in caplog.text + str(dataset)


def test_a_wrong_column_can_be_corrected_without_sending_the_file_again(api):
    dataset = api.upload({"march.csv": MARCH}, item="Article")
    assert (dataset["status"], "Article" in dataset["error"]) == ("failed", True)
    assert api.remap(dataset, item="Product")["total"] == 31.5


@pytest.mark.parametrize("options", [{"item": "\ud800"}, {"item": {"a": 1}}, {"item": True}, {"header": "no"}, []])
def test_an_impossible_mapping_is_refused(api, options):
    dataset = api.upload({"march.csv": MARCH})
    assert [api.post(dataset, action, options=options).status_code for action in ("preview", "import")] == [422, 422]
    assert api.get(dataset) == dataset


@pytest.mark.parametrize("kind", OVERSIZED)
def test_an_oversized_file_is_refused_at_the_upload_and_not_kept(api, on_disk, kind):
    make, cause = OVERSIZED[kind]
    response = api.send({"orders": make()})
    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.content
    assert not on_disk()
