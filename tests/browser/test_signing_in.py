"""A server with accounts, from its first account to a revoked token, in Chromium."""

import pytest

from tests.deployment import Deployment
from tests.exports import MARCH

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_new_member_signs_in_uploads_and_makes_a_token(page):
    with Deployment(THUDS_ACCOUNTS="1") as server:
        page.goto(server.url)
        expect(page.get_by_text("thuds user add NAME")).to_be_visible()
        assert server.command("user", "add", "analyst", stdin="tea and two scones\n").returncode == 0
        page.get_by_label("Username").fill("analyst")
        page.get_by_label("Password").fill("tea and two scones")
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(server.url + "/")

        page.set_input_files("#upload input", {"name": "march.csv", "mimeType": "text/csv", "buffer": MARCH})
        expect(page.locator("#baskets")).to_contain_text("Scone")

        page.locator("nav summary").click()
        page.get_by_role("link", name="API tokens").click()
        page.get_by_label("What will use it").fill("nightly")
        page.get_by_role("button", name="Make a token").click()
        server.http.headers["Authorization"] = f"Bearer {page.inner_text('#secret')}"
        page.reload()
        expect(page.get_by_role("button", name="Revoke nightly")).to_have_count(1)
        expect(page.locator("#secret")).to_have_count(0)
        assert [each["name"] for each in server.get("/api/datasets")["datasets"]] == ["march.csv"]
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Revoke nightly").click()
        expect(page.get_by_text("no longer works")).to_be_visible()
        assert server.http.get("/api/datasets").status_code == 401

        page.locator("nav summary").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        page.close()


def test_signing_in_leads_back_to_the_run_even_after_a_button_was_pressed(page, new_page):
    def sign_in():
        page.get_by_label("Username").fill("analyst")
        page.get_by_label("Password").fill("tea and two scones")
        page.get_by_role("button", name="Sign in").click()

    with Deployment(THUDS_ACCOUNTS="1") as server:
        server.command("user", "add", "analyst", stdin="tea and two scones\n")
        example = page.get_by_role("button", name="Run The T-HUDS paper's example")
        page.goto(server.url)
        sign_in()
        expect(example).to_be_visible()
        page.context.clear_cookies(name="sessionid")
        example.click()
        sign_in()
        example.click()
        page.wait_for_url("**/runs/*")
        run = page.url
        page.close()

        # Another browser, because a late answer to the live page could set a cookie again after it was cleared.
        page = new_page()
        page.goto(run)
        sign_in()
        expect(page.get_by_role("link", name="Change settings")).to_be_visible()
        page.close()
