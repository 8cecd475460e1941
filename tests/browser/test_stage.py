import json

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

from gcn_core.dashboard.runtime.charts import encode
from gcn_core.plots import scores
from tests.browser.driver import download, drawn, press, staged, step_slider

MOMENTS = """() => new Promise((resolve) => {
    const stage = document.querySelector('.gcn-stage').stage, seen = [];
    const marker = () => stage.box.querySelector('.marker').transform.baseVal[0].matrix.e;
    stage.button.click();
    const look = () => {
        const view = stage.views[0];
        seen.push([view.from + view.share, marker(), view.part('heading').textContent]);
        stage.playing ? requestAnimationFrame(look) : resolve(seen);
    };
    requestAnimationFrame(look);
})"""


def finished(page, address):
    page.goto(address)
    expect(page.get_by_text("Evaluation is transductive")).to_be_visible()
    staged(page)


def side(page):
    return page.locator(".gcn-stage .cloud").bounding_box()["width"]


def test_the_stage_fills_the_first_screen_and_grows_with_it(page, url):
    finished(page, f"{url}/?panels=linear")
    for part in ("cloud", "heatmap", "curves", "strip"):
        expect(page.locator(f".gcn-stage .{part}")).to_be_in_viewport(ratio=1)
    for key in ("by_depth", "score"):
        expect(page.locator(f".st-key-{key}")).to_be_in_viewport(ratio=1)
    small = side(page)
    assert small >= 360
    for width, height, least in ((1920, 1080, 1.2 * small), (700, 800, 0), (1280, 800, small)):
        page.set_viewport_size({"width": width, "height": height})
        staged(
            page,
            f"view.cloud.side === view.part('cloud').clientWidth && view.cloud.side >= {least - 1}",
        )


def test_play_glides_without_the_server_and_honours_reduced_motion(page, url):
    page.add_init_script(
        "window.sockets = []; const send = WebSocket.prototype.send;"
        "WebSocket.prototype.send = function (message) { window.mute || send.call(this, message); }"
    )
    finished(page, f"{url}/?dataset=karate&panels=linear&epochs=30")
    page.evaluate("window.mute = true")
    places, marker, headings = zip(*page.evaluate(MOMENTS), strict=True)
    assert (places[0], places[-1]) == (0, 2)
    assert list(marker) == sorted(marker) and marker[0] < marker[-1]
    assert any(place % 1 for place in places)
    assert [bool(place % 1) for place in places] == ["interpolated" in one for one in headings]

    page.emulate_media(reduced_motion="reduce")
    assert {place for place, *_ in page.evaluate(MOMENTS)} <= {0, 1, 2}
    page.locator(".gcn-stage .strip").get_by_text("input").click()
    staged(page, "view.from === 0")
    page.evaluate("window.mute = false")


def test_hover_click_and_lasso(page, url):
    finished(page, f"{url}/?dataset=karate&panels=linear&epochs=30")
    box = page.locator(".gcn-stage .cloud").bounding_box()
    x, y = staged(page, "view.cloud.point(view.cloud.stacks.at(-1)[0])")
    page.mouse.move(x := box["x"] + x, y := box["y"] + y, steps=3)
    name = page.locator(".gcn-stage .tip").inner_text().splitlines()[0]
    friends = set(nx.karate_club_graph()[int(name)])
    assert set(staged(page, "view.linked.map(node => +scene.ids[node])")) == friends
    page.mouse.click(x, y)
    staged(page, f"scene.ids[scene.picked[0]] === '{name}'")
    table = pd.read_csv(download(page, "Download these"))
    assert set(table["id"][1:]) == friends
    assert {"label", "predicted"} <= set(table)

    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    box = page.locator(".gcn-stage .cloud").bounding_box()
    left, top = box["x"] + 4, box["y"] + 4
    right, bottom = left + box["width"] - 8, top + box["height"] - 8
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom), (left, top + 4)):
        page.mouse.move(*corner, steps=5)
    page.mouse.up()
    expect(page.get_by_text("34 picked")).to_be_visible()


def test_nodes_that_coincide_show_their_number(page, url):
    finished(page, f"{url}/?dataset=minefield&preset=modern&panels=linear&epochs=2")
    page.locator(".gcn-stage .strip").get_by_text("input").click()
    counts, total = staged(
        page, "!view.from && [view.counts.map(one => one.count), scene.ids.length]"
    )
    assert 0.9 * total < sum(counts) <= total


def test_a_pinned_run_plays_beside_the_next_and_one_click_fills_the_curve(page, url):
    finished(page, f"{url}/?dataset=karate&panels=linear&epochs=11")
    press(page, "Pin")
    staged(page, "stage.views.length === 2")
    step_slider(page, "depth", 1)
    staged(page, "stage.views.map(one => one.scene.lastLayer).join() === '2,3'")
    pinned, now = (one.bounding_box() for one in page.locator(".gcn-stage .cloud").all())
    assert pinned["y"] == now["y"]
    press(page, "Play")
    staged(page, "stage.moment === 1 && stage.views.map(one => one.from).join() === '2,3'")
    page.get_by_text("UMAP, filled").click()
    staged(page, "stage.views.every(one => one.scene.method === 'UMAP')", 400)
    press(page, "Unpin")
    staged(page, "stage.views.length === 1 && scene.lastLayer === 3")
    press(page, "Fill in this curve")
    drawn(page, "by_depth", "plot.data[0].text.join() === '1,2,3,4,8,16,32'")


def test_the_depth_chart_fits_its_scores_after_a_graph_that_had_none_yet(page):
    page.add_script_tag(content=get_plotlyjs())
    redraw = """async ({ data, layout }) => {
        await Plotly.react(document.body, data, layout);
        return document.body._fullLayout.yaxis.range;
    }"""
    for points, low, high in (({1: 0.3, 2: 0.4}, 0.3, 0.4), ({}, 0, 1), ({2: 0.9, 3: 1}, 0.9, 1)):
        figure = json.loads(encode(scores.tried({"GCN": points}, 2, "accuracy", None, 300)))
        assert page.evaluate(redraw, figure) == pytest.approx([low, high], abs=0.03)
