"""Appending, mapping, replacing and removing one file of a dataset."""

import json
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.exports import APRIL, HEADER, MARCH, PRICES, UNPRICED
from thudsweb.datasets import ledgers, tasks, versions
from thudsweb.datasets.models import Dataset, Encoder, LedgerVersion, Upload

MAY = HEADER + b"A5,2025-05-02 09:00,Tea,4,3.00,\n"
UNCLOSED = b'A9,2025-03-12 08:00,"Tea,1,3.00,\nA9,2025-03-12 08:00,Jam,1,4.00,\n'


@pytest.fixture(params=["read with the earlier files", "read onto the ledger"])
def march(request, api, monkeypatch):
    if "onto" in request.param:
        monkeypatch.setattr(versions, "FEW_LINES", 0)
    return api.upload({"march.csv": MARCH})


def file_id(dataset, name):
    return next(file["id"] for file in dataset["files"] if file["name"] == name)


def test_the_earlier_files_are_not_read_again(api, monkeypatch):
    monkeypatch.setattr(versions, "FEW_LINES", 0)
    march = api.upload({"march.csv": MARCH})
    Upload.objects.get().path.unlink()
    assert api.upload({"april.csv": APRIL}, to=march)["total"] == 37


def test_the_result_says_what_was_added(api, march):
    after = api.upload({"april.csv": APRIL.replace(b"Jam,2", b"Jam,3")}, to=march)
    assert [after["added"][name] for name in ("files", "baskets", "lines", "total")] == [["april.csv"], 1, 2, 9.5]
    page = api.client.get(march["url"]).text
    assert "Added april.csv" in page
    assert "2 lines left out: replaced by a later export" in page


def test_the_preview_shows_the_new_file_and_its_column_is_mapped_for_it_alone(api, march):
    waiting = api.upload({"may.csv": MAY.replace(b"Quantity", b"Zorp")}, to=march)
    assert waiting["question"]["option"] == "quantity"
    options = waiting["options"] | {"quantity": "Zorp"}
    preview = api.post(march, "preview", options=options).json()
    assert [(basket["order"], basket["value"]) for basket in preview["baskets"]] == [("A5", 12)]
    after = api.remap(march, **options)
    assert (after["total"], after["options"], after["files"][1]["options"]) == (43.5, {}, {"quantity": "Zorp"})
    assert api.remap(march, returns="drop")["total"] == 43.5


def test_line_values_are_chosen_for_one_file_alone(api, march):
    waiting = api.upload({"may.csv": b"Order,Date,Item,Quantity,Zorp\nA5,2025-05-02 09:00,Tea,4,11.00\n"}, to=march)
    after = api.remap(march, **waiting["options"] | {"price": "", "value": "Zorp"})
    assert (after["total"], after["options"]) == (42.5, {})


def test_an_imported_file_is_mapped_by_itself(api, march):
    both = api.upload({"may.csv": MAY}, to=march)
    may = [file_id(both, "may.csv")]
    assert [
        each["value"] for each in api.post(both, "preview", options={"quantity": ""}, files=may).json()["baskets"]
    ] == [3]
    failed = api.settled(api.post(both, "import", options={"quantity": "Nowhere"}, files=may))
    assert failed | {"error": None} == both
    assert api.settled(api.post(both, "import", options={"quantity": ""}, files=may))["total"] == 34.5


def test_one_of_the_first_files_is_previewed_by_itself(api):
    dataset = api.send({"march.csv": MARCH, "may.csv": MAY}, review=True).json()
    preview = api.post(dataset, "preview", files=[file_id(dataset, "may.csv")]).json()
    assert [basket["order"] for basket in preview["baskets"]] == ["A5"]


def test_a_file_is_replaced_and_removed(api, march, on_disk):
    api.upload({"april.csv": APRIL}, to=march)
    dataset = api.upload({"may.csv": MAY}, to=march)
    address = f"/api/datasets/{march['id']}/files/{file_id(dataset, 'april.csv')}"
    mended = SimpleUploadedFile("mended.csv", APRIL.replace(b"Scone", b"Crumpet").replace(b"2.50", b"3.50"))
    dataset = api.settled(api.client.post(address, {"file": mended}))
    assert ([file["name"] for file in dataset["files"]], dataset["total"]) == (
        ["march.csv", "mended.csv", "may.csv"],
        50,
    )
    assert APRIL not in on_disk().values()
    for name, total in (("mended.csv", 43.5), ("march.csv", 12)):
        dataset = api.settled(api.delete(march, f"/files/{file_id(dataset, name)}"))
        assert (dataset["total"], dataset["added"]["removed"]) == (total, [name])
    assert api.delete(march, f"/files/{file_id(dataset, 'may.csv')}").status_code == 409


def test_a_removal_that_is_given_up_keeps_the_file(api, march):
    both = api.upload({"may.csv": MAY}, to=march)
    api.delete(march, f"/files/{file_id(both, 'may.csv')}")
    assert api.settled(api.delete(march, "/import")) == both


@pytest.mark.parametrize("few", [0, 1000])
def test_lookup_tables_that_come_later_and_again(api, monkeypatch, few):
    monkeypatch.setattr(versions, "FEW_LINES", few)
    dataset = api.upload({"lines.csv": UNPRICED})
    assert api.upload({"prices.csv": PRICES}, to=dataset)["total"] == 21
    more = b"order_id,product_id,quantity\n%d,tea,1\n%d,jam,1\n"
    assert (
        api.upload({"more.csv": more % (4, 4), "new.csv": b"product_id,price\ntea,5.00\n"}, to=dataset)["total"] == 30
    )
    assert api.remap(dataset)["total"] == 30
    api.delete(dataset, "/files")
    assert api.upload({"last.csv": more % (5, 5)}, to=dataset)["total"] == 39


def test_a_return_cancels_a_sale_whose_file_was_discarded(api):
    header = b"order,date,customer,item,qty,price\n"
    dataset = api.upload({"1.csv": header + b"1,2025-01-03,7,Tea,2,3\n1,2025-01-03,7,Mug,1,8\n"})
    api.delete(dataset, "/files")
    after = api.upload({"2.csv": header + b"2,2025-02-03,7,Mug,-1,8\n"}, to=dataset)
    assert (after["baskets"], after["total"], after["files"]) == (1, 6, [])


@pytest.mark.parametrize("discarded", [False, True])
def test_a_ledger_without_a_history_is_appended_to(api, march, discarded):
    shutil.rmtree((folder := Dataset.objects.get().current.folder) / "history")
    ledgers.release(folder)
    if discarded:
        api.delete(march, "/files")
    api.send({"april.csv": APRIL}, to=march, review=True)
    assert [basket["order"] for basket in api.post(march, "preview").json()["baskets"]] == ["A3", "A4"]
    after = api.remap(march)
    assert (after["total"], after["lines"], after["reconciliation"]["appended_only"]) == (37, 8, discarded)


def test_a_file_that_no_mapping_can_mend_is_not_kept(api, on_disk):
    assert (api.send({"short.csv": MARCH + UNCLOSED}).status_code, on_disk()) == (422, {})
    lines = b"".join(b"B%d,2025-03-12 08:00,Tea,1,3.00,\n" % (number // 2) for number in range(60_000))
    failed = api.upload({"long.csv": MARCH + lines + UNCLOSED})
    assert (failed["status"], failed["files"], on_disk()) == ("failed", [], {})
    assert "line 60008" in api.client.get(failed["url"]).text
    assert api.upload({"march.csv": MARCH}, to=failed)["total"] == 31.5


def test_many_appends_leave_few_versions_and_a_short_page(api):
    dataset = api.upload({"march.csv": MARCH})
    for day in range(1, 12):
        api.upload({f"day{day}.csv": HEADER + b"C%d,2025-04-%02d 09:00,Tea,1,3.00,\n" % (day, day)}, to=dataset)
    assert len(list(Dataset.objects.get().folder.glob("ledgers/*"))) == LedgerVersion.objects.count() == 3
    assert len(list(Dataset.objects.get().folder.glob("ledgers/*/history"))) == 1
    first, second = (api.client.get(dataset["url"], {"files": page}).text for page in (1, 2))
    assert ("Remove day11.csv" in first, "Remove march.csv" in first, "Remove march.csv" in second) == (
        True,
        False,
        True,
    )


def test_a_folder_that_is_still_mapped_elsewhere_is_deleted_later(api, monkeypatch, on_disk):
    dataset = api.upload({"march.csv": MARCH})
    Dataset.objects.get().ledger()
    still_open = []
    with monkeypatch.context() as windows:
        windows.setattr(shutil, "rmtree", lambda *_, **__: still_open.append(ledgers.load.cache_info().currsize))
        api.delete(dataset)
    assert on_disk()
    assert set(still_open) == {0}
    tasks.recover()
    assert not on_disk()


def test_only_a_real_nul_is_replaced():
    assert json.loads(Encoder().encode([r"\u0000", "\0", "\\\0"])) == [r"\u0000", "\ufffd", "\\\ufffd"]


def test_the_columns_of_a_later_lookup_table_are_mapped_for_the_whole_dataset(api):
    dataset = api.upload({"lines.csv": UNPRICED})
    waiting = api.send({"prices.csv": PRICES.replace(b"price", b"zorp")}, to=dataset, review=True).json()
    assert [file["lookup"] for file in waiting["files"]] == [False, True]
    assert api.remap(dataset, price="zorp")["total"] == 21


def test_a_file_with_no_known_column_is_mapped_by_hand(api, march):
    api.send({"odd.csv": b"Aa,Bb,Cc,Dd,Ee\nA5,2025-05-02 09:00,Tea,4,3.00\n"}, to=march, review=True)
    assert api.post(march, "preview").json()["columns"][:5] == ["Aa", "Bb", "Cc", "Dd", "Ee"]
    assert api.remap(march, order=["Aa"], time="Bb", item="Cc", quantity="Dd", price="Ee")["total"] == 43.5
