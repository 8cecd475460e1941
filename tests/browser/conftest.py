from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.driver import CHROMIUM, serve
from tests.conftest import need

expect.set_options(timeout=75_000)

ONE_PROCESS = [
    "--process-per-site",
    "--js-flags=--no-flush-bytecode",
    "--disable-features=ScriptStreaming",  # It would parse what the process has compiled already.
]


@pytest.fixture(scope="package")
def browser():
    need(CHROMIUM, "chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=ONE_PROCESS)


@pytest.fixture(scope="package")
def url(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("home")) as address:
        yield address


@pytest.fixture(scope="package")
def profile(browser, url):
    """One idle tab keeps the site's process alive, and with it the scripts that it has compiled."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.new_page().goto(f"{url}/_stcore/health")
    return context


@pytest.fixture
def page(profile, tmp_path, request):
    """A tab that may not show a traceback, throw, or ask another host for anything."""
    profile.set_offline(False)
    profile.clear_cookies()
    profile.pages[0].evaluate("localStorage.clear()")
    tab = profile.new_page()
    tab.set_default_timeout(75_000)
    requests, errors = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    failed_before = request.session.testsfailed
    yield tab
    if request.session.testsfailed > failed_before:
        tab.screenshot(path=tmp_path / "last.png")
    tracebacks = tab.get_by_test_id("stException").all_inner_texts()
    for button in tab.get_by_role("button", name="Stop all").all():
        with suppress(Error):  # Work left running would slow the next tests for three minutes.
            button.click(timeout=2000)
    tab.close()
    own = ("http://127.0.0.1:", "blob:", "data:", "file:")
    assert [address for address in requests if not address.startswith(own)] == []
    assert (errors, tracebacks) == ([], [])
