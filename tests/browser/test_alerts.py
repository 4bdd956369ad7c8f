"""From a run without alerts to a message whose link opens the bundle, in Chromium."""

from playwright.sync_api import expect

from tests.deployment import until
from tests.receivers import smtp_receiver


def day(number, price):
    order = f"{number},2025-03-0{number}"
    return f"order,date,item,quantity,price\n{order},Tea,1,{price}\n{order},Jam,1,2\n"


def test_a_local_user_tests_a_channel_watches_a_bundle_and_follows_the_link(page, each_mode):
    server = each_mode
    dataset = server.upload(day(1, 3).encode())
    run = server.start(dataset, k=5, batch="1d", window=1)
    server.finish(run)
    with smtp_receiver() as mail:
        page.goto(f"{server.url}/runs/{run}")
        page.locator("main").get_by_role("link", name="Alerts").click()
        alerts = page.url
        page.locator("main").get_by_role("link", name="Connections").click()
        page.fill("#channel-name", "buyers")
        page.fill("#channel-address", mail.address)
        page.get_by_role("button", name="Add channel").click()
        page.goto(alerts)
        page.get_by_label("buyers").check()
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#alerts")).to_contain_text("Sent to buyers")

        page.goto(f"{server.url}/runs/{run}/bundle?item=Tea&item=Jam")
        page.get_by_label("Value to watch for").fill("10")
        page.get_by_role("button", name="Watch").click()
        expect(page.locator("#watches")).to_contain_text("Jam + Tea")
        server.http.post(f"/api/datasets/{dataset}/files", files={"file": ("2.csv", day(2, 30))})
        expect(page.locator("#alerts")).to_contain_text("Jam + Tea went above 10")
        until(lambda: len(mail.taken) == 2)

    page.goto(mail.taken[1].get_content().split()[-1])
    expect(page.locator("#standing")).to_contain_text("32")
    page.goto(alerts)
    page.get_by_role("button", name="Stop watching Jam + Tea").click()
    expect(page.locator("#watches")).not_to_contain_text("Jam + Tea")
