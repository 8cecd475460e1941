"""No text is overprinted or cut off, on any page, from a phone's width to a wall's."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import drawn, go_to, press, staged, step_slider

FAULTS = Path(__file__).with_name("legibility.js").read_text()
SMALL = "dataset=karate&epochs=20&panels=linear"
PAGES = {
    "train": ("/?depth=12&epochs=20&panels=linear", "", "Evaluation is transductive"),
    "layer": (f"/layer?{SMALL}", "", "Sum the neighbours"),
    "depth": (f"/depth?{SMALL}&seeds=1&depths=1,2,8", "Run the sweep", "Done: "),
    "diagnose": (f"/diagnose?{SMALL}&seeds=1", "Diagnose", "Remedies"),
    "search": (f"/search?{SMALL}&budget=5", "Search", "Search further"),
    "data": ("/data", "", "Homophily"),
    "tables": ("/data?dataset=transactions", "", "points"),
    "runs": (f"/runs?{SMALL}", "", "Kept runs"),
}


def faults(page, width):
    """What is still wrong once the charts have followed the window."""
    page.set_viewport_size({"width": width, "height": 4000})
    for _ in range(8):
        page.wait_for_timeout(500)
        if not (found := page.evaluate(FAULTS)):
            break
    return found


def assert_legible(page):
    found = {width: faults(page, width) for width in (1920, 1024, 800, 400)}
    assert found == {width: [] for width in found}


def test_the_check_sees_both_faults(page):
    page.set_content(
        "<p style='width: 30px; overflow: hidden'>16.125%</p><p>one</p>"
        "<p style='margin-top: -32px'>other</p><p style='width: 30px; overflow: auto'>scrolled</p>"
    )
    assert page.evaluate(FAULTS) == ["cut off: 16.125%", "overprinted: one / other"]


@pytest.mark.parametrize("name", PAGES)
def test_text_is_whole_and_apart(page, url, name):
    address, button, ending = PAGES[name]
    page.emulate_media(color_scheme="dark")
    page.goto(url + address)
    if button:
        press(page, button)
    expect(page.get_by_text(ending).first).to_be_visible()
    assert_legible(page)


def test_two_runs_side_by_side_are_legible(page, url):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{url}/?{SMALL}")
    press(page, "Keep this run")
    expect(page.get_by_text("It is listed on the Runs page")).to_be_visible()
    step_slider(page, "depth", 1)
    expect(page.get_by_role("heading", name="3-layer GCN on karate")).to_be_visible()
    go_to(page, "Runs")
    drawn(page, "pair_cosine")
    staged(page, "stage.views.length === 2")
    assert_legible(page)
