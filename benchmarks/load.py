"""A class on one shared server: eight browsers move sliders at once, on the server's machine.

python -m benchmarks.load [--seconds 300] [--runs 200] [--visitors 8] [--no-drawing]

Each visitor is a Chromium context with its own cookies and its own seed. It first uploads a small
graph under its own name and keeps a run. On the Train page it then moves the depth or the
normalisation slider by one step, waits for the finished run, and moves again at the pace that
spreads the runs over the seconds, until both are reached. At the end it looks for the others'
uploads and runs. With --no-drawing the browsers receive each chart but do not render it, which
leaves the cores to the server, as when visitors have machines of their own.

- An interaction is timed in the page, from the key press until the heading and the address show
  the new settings. The server writes the address last, after the rest of the page.
- A result is right if its best epoch and three accuracies, as shown, are those of gcn_core.train.
- A share of the cores is a group of processes' CPU time while the sliders move, over that time.
- Memory is the resident size of the server's process, read as the 20th and the last run end.
"""

import argparse
import asyncio
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
import torch
from playwright.async_api import Page, async_playwright, expect

import gcn_core
from benchmarks.cores import cores_used
from benchmarks.harness import leave, parser_for, under
from benchmarks.page import Row, publish
from gcn_core.settings.config import choices
from tests.browser.driver import CHECKOUT, CHROMIUM, SHARED, launch

SLIDERS: dict[str, list[Any]] = {
    "depth": [2, 3, 4],
    "adjacency_norm": choices("adjacency_norm", "node"),
}
LONGEST_ANSWER = 2.0
MOST_GROWTH = 0.2
SETTLED = 20
"""The run from which the growth of memory counts."""
_TIMER = """([depth, norm]) => {
    window.answered = new Promise((resolve) => addEventListener('keydown', (key) => {
        const timer = setInterval(() => {
            const query = new URLSearchParams(location.search);
            if ((query.get('depth') ?? '2') == depth
                && (query.get('adjacency_norm') ?? 'symmetric') == norm
                && document.querySelector('h2')?.textContent.startsWith(`${depth}-layer`)) {
                clearInterval(timer);
                resolve((performance.now() - key.timeStamp) / 1000);
            }
        }, 20);
    }, {once: true, capture: true}));
}"""
_NO_DRAWING = """Object.defineProperty(window, 'Plotly', {
    get: () => ({react: async (plot) => { plot.on ??= () => {}; }, purge() {}, relayout() {}}),
    set() {},
});
CanvasRenderingContext2D.prototype.fill = () => {}"""

Outcomes = dict[tuple[int | str, ...], str]


@dataclass
class Tally:
    server: psutil.Process
    answers: list[float] = field(default_factory=list)
    results: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    seconds: float = 0.0
    cores: dict[str, float] = field(default_factory=dict)

    def rows(self) -> Iterator[Row]:
        runs = len(self.results)
        yield "What", "Measured"
        yield "Runs, all right", f"{runs} in {self.seconds:.0f} s"
        for what, seconds in (("the page's answer", self.answers), ("the result", self.results)):
            median, high = np.percentile(seconds, [50, 95])
            yield f"Key press to {what}: median, 95th percentile", f"{median:.2f} s, {high:.2f} s"
        for count in (min(SETTLED, runs), runs // 2, runs):
            yield f"The server's memory after {count} runs", f"{self.megabytes[count - 1]:,.0f} MB"
        yield "Cores used", ", ".join(f"{who} {share:.2f}" for who, share in self.cores.items())


def outcomes(dataset: str, seed: int) -> Outcomes:
    """What the page must say for each position of the sliders."""
    found: Outcomes = {}
    for position in itertools.product(*SLIDERS.values()):
        settings = dict(zip(SLIDERS, position, strict=True))
        run = gcn_core.train(gcn_core.load(dataset), seed=seed, **settings)
        found[position] = (
            f"At the best epoch, {run.epoch} of {run.config.epochs}, accuracy is: test "
            f"{run.score('test'):.1%}, validation {run.score('val'):.1%}, training "
            f"{run.score('train'):.1%}"
        )
    return found


async def leave_data(page: Page, url: str, name: str) -> None:
    await page.goto(f"{url}/data")
    await page.get_by_text("Running for you: nothing").wait_for()  # The page has loaded.
    for part, stem in (("edges", name), ("nodes", "nodes")):
        content = (CHECKOUT / "data" / f"sample_{part}.csv").read_bytes()
        box = page.locator(f".st-key-file_{part}")
        async with page.expect_response(lambda reply: reply.request.method == "PUT"):
            await box.locator("input[type=file]").set_input_files(
                {"name": f"{stem}.csv", "mimeType": "text/csv", "buffer": content}
            )
        await expect(box.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
    await page.get_by_role("button", name="Load these files").click()
    await page.get_by_text(f"In use: {name}").wait_for()
    await page.get_by_role("button", name="Train on this graph").click()
    await page.get_by_role("button", name="Keep this run").click()
    await page.get_by_text("It is listed on the Runs page").wait_for()


async def sees_only_its_own(page: Page, url: str, name: str) -> None:
    """The address is the same for all visitors, so each is also opening the others' link."""
    await page.goto(f"{url}/data?dataset=own-files")
    await expect(page.get_by_role("heading", name="In use:")).to_have_text(f"In use: {name}")
    await page.get_by_test_id("stTopNavLink").get_by_text("Runs").click()
    await page.get_by_role("combobox", name="Run", exact=True).wait_for()
    await expect(page.locator("[role=grid] tbody tr")).to_contain_text(name)  # One row alone.


async def slide(
    page: Page, seed: int, expected: Outcomes, tally: Tally, how: argparse.Namespace
) -> None:
    rng, places = random.Random(seed), dict.fromkeys(SLIDERS, 0)
    deadline, pace = time.monotonic() + how.seconds, how.seconds * how.visitors / how.runs
    await asyncio.sleep(pace * rng.random())
    while time.monotonic() < deadline or len(tally.results) < how.runs:
        name = rng.choice(list(SLIDERS))
        step = rng.choice([s for s in (-1, 1) if 0 <= places[name] + s < len(SLIDERS[name])])
        places[name] += step
        position = tuple(SLIDERS[slider][place] for slider, place in places.items())
        await page.evaluate(_TIMER, position)
        started, slider = time.monotonic(), page.locator(f".st-key-{name} input[type=range]")
        await slider.press("ArrowRight" if step > 0 else "ArrowLeft")
        tally.answers.append(await asyncio.wait_for(page.evaluate("window.answered"), 120))
        await expect(page.locator(".st-key-status")).to_contain_text(expected[position])
        tally.results.append(time.monotonic() - started)
        tally.megabytes.append(tally.server.memory_info().rss / 1e6)
        await asyncio.sleep(pace * rng.uniform(0.5, 1.5) - tally.results[-1])


async def arrive(page: Page, url: str, seed: int, how: argparse.Namespace) -> None:
    page.set_default_timeout(120_000)
    if not how.drawing:
        await page.add_init_script(_NO_DRAWING)
    await leave_data(page, url, f"visitor{seed}")
    await page.goto(f"{url}/?dataset={how.dataset}&seed={seed}")
    await page.get_by_role("button", name="Keep this run").wait_for()


async def attend(url: str, tally: Tally, expected: list[Outcomes], how: argparse.Namespace) -> None:
    expect.set_options(timeout=120_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        pages = [await browser.new_page(viewport={"width": 1280, "height": 800}) for _ in expected]
        await asyncio.gather(*(arrive(page, url, seed, how) for seed, page in enumerate(pages)))
        started = time.monotonic()
        with cores_used(tally.server) as cores:
            async with asyncio.TaskGroup() as group:
                for seed, page in enumerate(pages):
                    group.create_task(slide(page, seed, expected[seed], tally, how))
        tally.seconds, tally.cores = time.monotonic() - started, cores
        for seed, page in enumerate(pages):
            await sees_only_its_own(page, url, f"visitor{seed}")
        print(f"Each of the {len(pages)} visitors found its own upload and run, and no other")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--visitors", type=int, default=8)
    parser.add_argument("--dataset", choices=("cora", "two-blocks"), default="cora")
    parser.add_argument("--no-drawing", dest="drawing", action="store_false")
    how = parser.parse_args()
    torch.set_num_threads(1)  # As a shared server does; the count decides the last bits of a sum.
    expected = [outcomes(how.dataset, seed) for seed in range(how.visitors)]
    with tempfile.TemporaryDirectory() as home, launch(home, SHARED) as (server, url):
        tally = Tally(psutil.Process(server.pid))
        asyncio.run(attend(url, tally, expected, how))

    publish("load", tally.rows())
    under(LONGEST_ANSWER, float(np.percentile(tally.answers, 95)), "the 95th percentile of answers")
    growth = tally.megabytes[-1] / tally.megabytes[:SETTLED][-1] - 1
    under(MOST_GROWTH, growth, "the growth of memory")
    leave()


if __name__ == "__main__":
    main()
