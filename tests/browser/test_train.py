import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driver import (
    download,
    drawn,
    go_to,
    more_settings,
    press,
    slow_motion,
    staged,
    step_slider,
)

COSINES = "scene.curves[0].values"


def test_every_page_opens_by_its_url(page, url):
    # The first visit of a fresh server is a deep link, which Streamlit routes differently.
    for path, heading in {
        "/data": "In use: cora",
        "/layer": "Inside a layer",
        "/depth?dataset=karate": "Which depth suits karate?",
        "/diagnose?depth=4&dataset=karate": "Diagnose the 4-layer GCN on karate",
        "/search?dataset=karate": "Which model suits karate?",
        "/runs": "Kept runs",
        "/?dataset=karate&model=sgc&depth=3": "3-hop SGC on karate",
        "/?depth=900&dataset=karate": "2-layer GCN on karate",
    }.items():
        page.goto(url + path)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        expect(page.get_by_text("Running:")).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)
    expect(page.get_by_text("depth must be a whole number from 1 to 64")).to_be_visible()


def test_a_slow_browser_does_not_change_the_settings_of_a_link(page, url):
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    page.goto(link := f"{url}/diagnose?dataset=karate&model=sgc&depth=16&seeds=1")
    more_settings(page)
    expect(page.get_by_role("spinbutton", name="Learning rate")).to_have_value("0.2")
    press(page, "Diagnose")
    expect(page.get_by_role("heading", name="Remedies")).to_be_visible()
    assert page.url == link


def test_sliders_change_the_charts_in_place_and_back_undoes_them(page, url):
    page.goto(url)
    expect(page.get_by_text("The graph helped")).to_be_visible()
    assert staged(page, "scene.layers.length") == 3
    drawn(page, "curves", "plot.data.some(line => line.name.startsWith('MLP'))")
    staged(page, "stage.original = true")

    for depth in (3, 4):
        step_slider(page, "depth", 1)
        drawn(page, "by_depth", f"plot.data[0].text.includes({depth})")
    drawn(page, "by_depth", "plot.data[0].text.includes(2) && plot.data.at(-1).name === 'MLP'")
    staged(page, "scene.layers.length === 5")
    expect(page.get_by_text("The graph helped")).to_be_visible()
    symmetric = staged(page, f"{COSINES}.length === 5 && {COSINES}")
    step_slider(page, "adjacency_norm", 1)
    staged(page, f"Math.abs({COSINES}[1] - {symmetric[1]}) > 0.01")
    expect(page).to_have_url(re.compile("depth=4.*adjacency_norm=row"))
    drawn(page, "by_depth", "plot.data[0].name === 'GCN, row' && plot.data[1].name === 'GCN'")
    assert staged(page, "String(stage.original)") == "true"

    go_to(page, "Runs")
    expect(page.get_by_role("heading", name="Kept runs")).to_be_visible()
    for depth, address in (
        (4, "?depth=4&adjacency_norm=row"),
        (4, "?depth=4"),
        (3, "?depth=3"),
        (2, ""),
    ):
        page.go_back()
        expect(page.get_by_role("heading", name=f"{depth}-layer GCN")).to_be_visible()
        expect(page.locator(".st-key-depth").get_by_test_id("stSliderThumbValue")).to_have_text(
            str(depth)
        )
        expect(page).to_have_url(f"{url}/{address}")
    page.go_back()
    assert page.url == "about:blank"


def test_umap_is_real_and_updates_while_training_and_pause_holds(page, url):
    page.goto(f"{url}/?dataset=two-blocks&epochs=100000&depth=3")
    slow_motion(page)
    umap = "scene.method === 'UMAP'"
    state = "[scene.epoch, scene.layers.map(layer => layer.points.join())]"
    epoch, before = staged(page, f"{umap} && {state}", timeout=400)
    _, after = staged(page, f"{umap} && scene.epoch > {epoch} && {state}")
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    expect(page.get_by_text("PCA stands in")).to_have_count(0)
    moved = [one != other for one, other in zip(before, after, strict=True)]
    assert moved == [False, True, True, True]  # The input does not learn.

    press(page, "Pause")
    paused = page.get_by_text("Paused. Training: epoch")
    expect(paused).to_be_visible()
    page.wait_for_timeout(1000)
    held = paused.inner_text()
    page.wait_for_timeout(1000)
    assert paused.inner_text() == held
    press(page, "Resume")
    expect(paused).to_have_count(0)

    step_slider(page, "depth", 6)
    expect(page.get_by_role("heading", name="12-layer GCN")).to_be_visible()
    staged(page, f"{COSINES}.length === 13")
    expect(page.get_by_text("Running: 1 baseline, 1 training run", exact=True)).to_be_visible()
    press(page, "Stop all")
    stopped = page.get_by_text("Stopped. Training: epoch").inner_text().split()[3]
    staged(page, f"{umap} && scene.epoch === {stopped}")
    expect(page.get_by_text("Running: nothing")).to_be_visible()


def test_a_sweep_fills_in_stops_and_resumes(page, url):
    """It is far too long to end by itself, however fast the machine."""

    def stop():
        press(page.locator(".st-key-job_sweep"), "Stop")
        stopped = page.get_by_text(re.compile(r"Stopped. \d+ of 160 runs")).inner_text()
        return int(stopped.split()[1])

    page.goto(f"{url}/depth?dataset=karate&epochs=400&seeds=20")
    expect(page.get_by_text("160 runs in about")).to_be_visible()
    press(page, "Run the sweep")
    drawn(page, "depth_chart", "plot.data.length > 1")
    done = stop()
    assert len(pd.read_csv(download(page, "Download CSV"))) == done > 20
    page.reload()
    expect(page.get_by_text(f"Stopped. {done} of 160 runs")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_text("Stopped.")).to_have_count(0)
    expect(
        page.get_by_text(re.compile(rf"^(?!{done} )([2-9]\d|1\d\d) of 160 runs"))
    ).to_be_visible()
    assert stop() > done
