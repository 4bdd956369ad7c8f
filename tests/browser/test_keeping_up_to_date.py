import time

from playwright.sync_api import expect

HEADER = "order,date,item,quantity,price\n"


def sales(*orders):
    return (
        HEADER + "".join(f"{order},2025-03-{day} 10:00:00,{item},1,{price}\n" for order, day, item, price in orders)
    ).encode()


def append(server, dataset, *orders):
    assert server.http.post(f"/api/datasets/{dataset}/files", files={"file": ("more.csv", sales(*orders))}).is_success


def test_an_open_page_hears_of_newer_data_catches_up_and_then_follows(page, server):
    dataset = server.upload(
        sales(("A1", 13, "Tea", 3), ("A1", 13, "Jam", 2), ("A2", 14, "Tea", 3), ("A2", 14, "Jam", 2))
    )
    page.goto(server.url + server.reach(server.start(dataset, batch="1d", window=1), 2)["url"])
    best = page.locator("#results tbody tr").first
    expect(best).to_contain_text("Tea")
    expect(page.locator("#newer")).to_be_hidden()

    append(server, dataset, ("A3", 14, "Cake", 40))
    page.get_by_role("button", name="Catch up and follow").click()
    expect(best).to_contain_text("Cake")
    expect(page.locator("#revised")).to_contain_text("Revised")
    expect(page.locator("#newer")).to_be_hidden()
    expect(page.get_by_label("Follow new data")).to_be_checked()

    append(server, dataset, ("A4", 15, "Pie", 9))
    expect(best).to_contain_text("Pie")
    expect(page.locator("#revised")).to_be_hidden()


def test_a_late_basket_revises_the_window_on_show(page, server):
    stream, yesterday = server.post("/api/streams", kind="pushed")["id"], time.time() - 86_400

    def push(*baskets):
        body = [{"time": yesterday + 3_600 * hour, "items": items} for hour, items in baskets]
        assert server.http.post(f"/api/streams/{stream}/baskets", json=body).is_success

    run = server.start(stream, batch="1h", window=1)
    push((0, {"Tea": 3}), (4, {"Jam": 2}))
    page.goto(server.url + server.reach(run, 3)["url"] + "?window=0")
    best = page.locator("#results tbody tr").first
    expect(best).to_contain_text("Tea")
    push((0, {"Cake": 40}))
    expect(best).to_contain_text("Cake")
    expect(page.locator("#revised")).to_contain_text("Revised")
    expect(page.locator("#revisions")).to_contain_text("2 windows revised for late baskets")
