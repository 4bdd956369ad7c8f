"""A real Chromium. A test fails if its page throws, or logs an error such as a refusal by the CSP."""

import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop on this thread, under which Django's ORM refuses to work: so it lives for one
    # module only, and the ORM is told that it is safe meanwhile.
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    playwright.expect.set_options(timeout=60_000)
    with pytest.MonkeyPatch.context() as patch, playwright.sync_playwright() as driver:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def console_errors():
    """What the pages have logged. A test that provokes an error clears it."""
    errors = []
    yield errors
    assert not errors


@pytest.fixture
def new_page(browser, console_errors):
    """Opens a page with cookies of its own. Keywords go to Playwright's `new_context`."""
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: console_errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()
