"""A read-only link, with accounts and without."""

import pytest
from playwright.sync_api import expect

from tests.browser.shop import table, wait_for_charts
from tests.deployment import Deployment

PASSWORD = "a long enough password"


def open_dialog(page):
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Share…").click()


@pytest.mark.parametrize(("accounts", "workers"), [(False, None), (True, None), (True, 1)])
def test_a_link_shows_the_run_read_only_until_it_is_revoked(new_page, console_errors, request, accounts, workers):
    if workers:
        request.getfixturevalue("real_services")
    with Deployment(workers, THUDS_ACCOUNTS=str(accounts)) as server:
        owner, guest = new_page(), new_page()
        owner.goto(server.url)
        if accounts:
            assert server.command("user", "add", "owner", stdin=f"{PASSWORD}\n").returncode == 0
            owner.get_by_label("Username").fill("owner")
            owner.get_by_label("Password").fill(PASSWORD)
            owner.get_by_label("Password").press("Enter")
        owner.get_by_role("button", name="Run The T-HUDS paper's example").click()
        wait_for_charts(owner, points=2)
        other_tab = owner.context.new_page()
        other_tab.goto(owner.url)
        open_dialog(other_tab)
        open_dialog(owner)
        expect(owner.locator("#sharing")).to_contain_text("can change nothing" if accounts else "has no accounts")
        owner.get_by_role("button", name="Create a read-only link").click()
        expect(owner.get_by_label("Read-only link")).to_be_visible()
        expect(other_tab.get_by_label("Read-only link")).to_have_value(owner.input_value("#share-link"))
        expect(other_tab.locator("#shared")).to_be_visible()
        assert "shared by link" in owner.request.get(server.url).text()

        guest.goto(owner.get_by_label("Read-only link").input_value())
        wait_for_charts(guest, points=2)
        assert table(guest) == table(owner)
        expect(guest.locator("#exclude, #delete, #pause, .item button")).to_have_count(0)
        for address in set(guest.locator("main a[href]").evaluate_all("links => links.map(link => link.href)")):
            # A tab leads to its own run, and nothing leads to the sign-in page.
            answer = guest.request.get(address)
            assert answer.status == 200 and answer.url.startswith(f"{server.url}/runs/"), address
        assert not console_errors

        owner.get_by_role("button", name="Revoke link").click()
        expect(guest.locator("#offline")).to_contain_text("no longer have access")
        expect(other_tab.get_by_label("Read-only link")).to_be_hidden()
        assert guest.reload().status == 404
        # A page that outlived the server would log its lost connections.
        owner.context.close()
        guest.close()
        console_errors.clear()
