"""From a dropped file to the run form, and the dataset's page, in Chromium."""

import io
import re

import pytest

from tests.exports import AMBIGUOUS_DATES, APRIL, HEADER, MARCH, PRICES, UNPRICED, UNREADABLE

expect = pytest.importorskip("playwright.sync_api").expect

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def choose(page, name, content):
    page.set_input_files("#upload input", {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def accept(page):
    page.click("#accept")
    page.wait_for_url(re.compile("/runs/new/"))


@pytest.fixture
def home(page, server):
    page.goto(server.url)
    return page


def test_the_preview_follows_the_mapping_and_one_click_leads_to_the_run_form(home, server):
    choose(home, "march.csv", MARCH.replace(b"Scone", b"<img src=x>"))
    first = home.locator("#baskets tbody tr").first
    expect(first).to_contain_text("<img src=x> 2.50")
    expect(first.locator(".num")).to_have_text("8.50")
    expect(home.get_by_label("Unit price", exact=True)).to_have_value('"Unit Price"')
    home.get_by_label("Line value", exact=True).select_option(label="Unit Price")
    expect(first.locator(".num")).to_have_text("5.50")
    expect(home.get_by_label("Unit price", exact=True)).to_have_value('""')
    accept(home)
    expect(home.get_by_text("Imported 6 lines as 3 baskets.")).to_be_visible()
    assert server.get("/api/datasets")["datasets"][0]["total"] == 20.5


def test_dropped_files_are_sorted_into_sales_and_lookups(home):
    home.evaluate(DROP, {"lines.csv": UNPRICED.decode(), "prices.csv": PRICES.decode()})
    expect(home.locator("#baskets")).to_contain_text("used as a lookup table")
    expect(home.locator("#baskets tbody .num").first).to_have_text("10")


@pytest.mark.parametrize(
    ("content", "answer", "shown"),
    [
        (AMBIGUOUS_DATES, re.compile("^month", re.I), "4 Mar 2025"),
        (UNREADABLE, "Leave such lines out", "1 line is left out"),
    ],
    ids=["dates", "unreadable"],
)
def test_a_question_is_answered_in_one_click(home, content, answer, shown):
    choose(home, "orders.csv", content)
    button = home.locator("#obstacle").get_by_role("button", name=answer)
    expect(button).to_be_visible()
    expect(home.locator("#accept")).to_be_disabled()
    button.click()
    expect(home.locator("#baskets")).to_contain_text(shown)
    accept(home)


def test_a_question_from_deep_in_the_file_comes_back_to_the_page(home):
    lines = b"".join(b"B%d,2025-03-12 08:00,Tea,1,3.00,\n" % (number // 2) for number in range(60_000))
    choose(home, "long.csv", MARCH + lines + UNREADABLE.removeprefix(MARCH))
    home.click("#accept")
    expect(home.locator("#obstacle")).to_contain_text(re.compile("60,?008"))
    home.locator("#obstacle button").click()
    accept(home)


def test_the_whole_file_may_settle_what_its_first_lines_leave_open(home, server):
    lines = b"".join(b"B%d,01/03/2025,Tea,1,3.00,\n" % (number // 2) for number in range(60_000))
    choose(home, "busy.csv", HEADER + lines + b"C1,25/03/2025,Jam,1,4.00,\n")
    accept(home)
    assert server.get("/api/datasets")["datasets"][0]["start"] == "2025-03-01T00:00:00"


def test_the_sheet_and_the_encoding_can_be_chosen(home, server):
    book = pytest.importorskip("openpyxl").Workbook()
    for sheet, item in ((book.active, "Tea"), (book.create_sheet("South"), "Cocoa")):
        for row in (["Order", "Product", "Quantity"], [1, item, 2], [1, "Jam", 1], [2, item, 1]):
            sheet.append(row)
    book.save(workbook := io.BytesIO())
    choose(home, "shops.xlsx", workbook.getvalue())
    home.get_by_label("Sheet").select_option(label="South")
    expect(home.locator("#baskets")).to_contain_text("Cocoa")

    home.goto(server.url)
    choose(home, "sklep.csv", MARCH.decode().replace("Tea", "Mąka i masło").encode("cp1250"))
    home.get_by_text("File format").click()
    expect(home.get_by_label("Encoding")).to_have_value('"cp1250"')
    expect(home.locator("#baskets")).to_contain_text("Mąka")
    home.get_by_label("Encoding").select_option(label="Western European (1252)")
    expect(home.locator("#baskets")).to_contain_text("M¹ka")


def test_a_bad_file_gets_a_message_and_another_try(home, console_errors):
    choose(home, "empty.csv", b"")
    expect(home.locator("#upload [role=alert]")).to_contain_text("empty.csv")
    console_errors.clear()
    choose(home, "march.csv", MARCH)
    expect(home.locator("#baskets")).to_contain_text("Tea")


def test_the_dataset_page_charts_accounts_appends_and_deletes(page, each_mode):
    server = each_mode
    dataset = server.upload(MARCH, "march.csv")
    page.goto(f"{server.url}/datasets/{dataset}")
    expect(page.locator(".stats")).to_contain_text("31.5")
    expect(page.locator(".chart .barlayer")).to_have_count(2)

    choose(page, "april.csv", APRIL)
    page.click("#accept")
    expect(page.locator(".stats")).to_contain_text("37")
    expect(page.locator("#reconciliation")).to_contain_text("Left out")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "april.csv" in download.value.path().read_text()

    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Name", exact=True).fill("Spring")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Spring")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Discard the upload").click()
    assert server.get(f"/api/datasets/{dataset}")["files"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard the upload").click()
    expect(page.locator("#files")).to_contain_text("The upload was discarded")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The dataset is deleted")).to_be_visible()
    assert not (server.home / "datasets" / dataset).exists()
