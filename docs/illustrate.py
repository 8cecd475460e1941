"""Make the manual's pictures and the notebooks' outputs: all of them, or those named.

python -m docs.illustrate [stage train depth diagnose data ranked layer notebooks]
"""

import io
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.browser.driver import CHECKOUT, CHROMIUM, choose, drawn, press, serve, staged, upload

DOCS = Path(__file__).parent
PICTURES = DOCS / "pictures"
DATA = CHECKOUT / "data"
RECORDED = "dataset=cora&depth=8&adjacency_norm=none"
FRAMES = 80
MOST_BYTES = 2_000_000
_FINAL = "scene.method === 'UMAP' && !scene.caption.includes('fitted')"


def settle(page: Page) -> None:
    page.get_by_text("Evaluation is transductive").wait_for()
    page.wait_for_timeout(2000)
    staged(page, _FINAL, 400)


def frame(page: Page, moment: float) -> Image.Image:
    """What Play draws at this moment, however slow the screenshots are."""
    glide = f"Object.assign(stage, {{moment: {moment}, gliding: true}})"
    staged(page, f"{glide} && !view.draw()")
    return Image.open(io.BytesIO(page.locator(".gcn-stage").screenshot())).convert("RGB")


def stage(page: Page, url: str) -> None:
    page.goto(f"{url}/?{RECORDED}")
    settle(page)
    frames = [frame(page, k / FRAMES) for k in range(FRAMES + 1)]
    # One palette for all frames, so that what stands still costs nothing.
    width, height = frames[0].size
    sheet = Image.new("RGB", (width, 3 * height))
    for k, one in enumerate(frames[:: FRAMES // 2]):
        sheet.paste(one, (0, k * height))
    palette = sheet.quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in frames)
    path, pauses = PICTURES / "stage.gif", [900, *[100] * (FRAMES - 1), 1500]
    first.save(path, save_all=True, append_images=rest, duration=pauses, loop=0, optimize=True)
    if path.stat().st_size > MOST_BYTES:
        raise SystemExit(f"{path.name} has {path.stat().st_size:,} bytes. Record fewer frames.")


def shoot(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)
    page.screenshot(path=PICTURES / f"{name}.png")


def train(page: Page, url: str) -> None:
    page.goto(url)
    settle(page)
    press(page, "Pin")
    press(page, "Collapsed")
    staged(page, "scene.lastLayer === 32")
    settle(page)
    shoot(page, "train")


def depth(page: Page, url: str) -> None:
    page.goto(f"{url}/depth?dataset=cora&variants=residual,appnp&depths=2,4,8,16,32&seeds=2")
    press(page, "Run the sweep")
    page.get_by_text("runs. Best on validation").wait_for()
    drawn(page, "depth_chart")
    shoot(page, "depth")


def diagnose(page: Page, url: str) -> None:
    page.goto(f"{url}/diagnose?dataset=cora&depth=16")
    press(page, "Diagnose")
    page.get_by_text("Failed to train.").wait_for()
    drawn(page, "evidence")
    shoot(page, "diagnose")


def data(page: Page, url: str) -> None:
    page.goto(f"{url}/data")
    upload(page, edges=DATA / "sample_edges.csv", nodes=DATA / "sample_nodes.csv")
    page.get_by_role("heading", name="In use: sample_edges").wait_for()
    drawn(page, "classes")
    shoot(page, "data")


def ranked(page: Page, url: str) -> None:
    page.goto(f"{url}/data?model=trees&edge_features=all")
    upload(page, edges=DATA / "payments.csv", nodes=DATA / "accounts.csv")
    choose(page, "Split by date or group", "opened")
    page.get_by_role("combobox", name="Time column").wait_for()
    press(page, "Train on this graph")
    page.get_by_text("Each part saw only the graph up to its own last date").wait_for()
    page.get_by_role("tab", name="Ranked list").click()
    drawn(page, "truth")
    page.get_by_role("heading", name="Results").evaluate("heading => heading.scrollIntoView()")
    shoot(page, "ranked")


def layer(page: Page, url: str) -> None:
    page.goto(f"{url}/layer")
    drawn(page, "arrows")
    shoot(page, "layer")


def execute(path: Path) -> None:
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, record_timing=False).execute()
    nbformat.write(notebook, path)


def main(names: list[str]) -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home, serve(home) as url:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for make in (stage, train, depth, diagnose, data, ranked, layer):
            if not names or make.__name__ in names:
                tab = browser.new_page(viewport={"width": 1440, "height": 900})
                tab.set_default_timeout(600_000)
                make(tab, url)
                tab.close()
    if not names or "notebooks" in names:
        for file in sorted(DOCS.glob("*.ipynb")):
            execute(file)


if __name__ == "__main__":
    main(sys.argv[1:])
