import json
import os
import subprocess
import sys

import pytest

from tests.browser.driver import CHECKOUT, serve, staged
from tests.conftest import need


def python(*arguments, **options):
    return subprocess.check_output([sys.executable, *arguments], text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_outside_the_checkout(source, page, tmp_path):
    if source == "wheel":
        python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
        (package,) = tmp_path.glob("*.whl")
    else:
        need((CHECKOUT / ".git").exists(), "this copy is not a git checkout")
        package = f"git+{CHECKOUT.as_uri()}"
    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package)
    assert {path.name for path in site.iterdir() if "info" not in path.name} == {"bin", "gcn_core"}

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = python("-c", "from gcn_core.system.places import *; print(APP_FOLDER)", **outside)
    assert where.startswith(str(site))
    command = site / "bin" / "gcn-lab"
    flags = "--dataset", "cora", "--no-baselines", "--json"
    trained = json.loads(python(command, "train", *flags, **outside))
    assert trained["test"]["accuracy"] > 0.78
    with serve(tmp_path, (command, "app"), tmp_path, PYTHONPATH=str(site)) as url:
        page.goto(f"{url}/?dataset=karate")
        staged(page, "scene.method === 'UMAP'", timeout=400)
        page.goto("about:blank")
