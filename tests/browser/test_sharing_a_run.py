"""A read-only link, on a server with accounts."""

from playwright.sync_api import expect

from tests.browser.shop import table, wait_for_charts
from tests.deployment import Deployment

PASSWORD = "a long enough password"


def test_a_link_shows_the_run_read_only_until_it_is_revoked(new_page, console_errors):
    with Deployment(THUDS_ACCOUNTS="1") as server:
        assert server.command("user", "add", "owner", stdin=f"{PASSWORD}\n").returncode == 0
        owner, guest = new_page(), new_page()
        owner.goto(server.url)
        owner.get_by_label("Username").fill("owner")
        owner.get_by_label("Password").fill(PASSWORD)
        owner.get_by_label("Password").press("Enter")
        owner.get_by_role("button", name="Run The T-HUDS paper's example").click()
        wait_for_charts(owner, points=2)
        owner.get_by_text("More", exact=True).click()
        owner.get_by_role("button", name="Share…").click()
        owner.get_by_role("button", name="Create a read-only link").click()
        expect(owner.get_by_label("Read-only link")).to_be_visible()

        guest.goto(owner.get_by_label("Read-only link").input_value())
        wait_for_charts(guest, points=2)
        assert table(guest) == table(owner)
        expect(guest.locator("#exclude, #delete, #pause, .item button")).to_have_count(0)
        for address in set(guest.locator("main a[href]").evaluate_all("links => links.map(link => link.href)")):
            assert guest.request.get(address, max_redirects=0).status == 200, address
        assert not console_errors

        owner.get_by_role("button", name="Revoke link").click()
        expect(guest.locator("#offline")).to_contain_text("no longer have access")
        assert guest.reload().status == 404
        # A page that outlived the server would log its lost connections.
        owner.close()
        guest.close()
        console_errors.clear()
