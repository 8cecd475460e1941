"""Make the README's recording, the tour's picture of the stage, and the notebooks' outputs.

python -m docs.illustrate
"""

import io
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.browser.driver import CHROMIUM, press, serve, staged

DOCS = Path(__file__).parent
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


def record(page: Page, url: str) -> None:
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
    path, pauses = DOCS / "stage.gif", [900, *[100] * (FRAMES - 1), 1500]
    first.save(path, save_all=True, append_images=rest, duration=pauses, loop=0, optimize=True)
    if path.stat().st_size > MOST_BYTES:
        raise SystemExit(f"{path.name} has {path.stat().st_size:,} bytes. Record fewer frames.")


def pinned(page: Page, url: str) -> None:
    page.goto(url)
    settle(page)
    press(page, "Pin")
    press(page, "Collapsed")
    staged(page, "scene.lastLayer === 32")
    settle(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.screenshot(path=DOCS / "train.png")


def execute(path: Path) -> None:
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, record_timing=False).execute()
    nbformat.write(notebook, path)


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home, serve(home) as url:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tab = browser.new_page(viewport={"width": 1440, "height": 900})
        record(tab, url)
        pinned(tab, url)
        tab.close()
    for file in sorted(DOCS.glob("*.ipynb")):
        execute(file)
