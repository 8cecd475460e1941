"""The README's and the manual's examples run as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import gcn_core
from gcn_core.cli import main

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
# The browser tests and the Dask tests start these servers, and make runs this suite.
ELSEWHERE = re.compile(r"^(make|pip|dask|gcn-lab app) |--scheduler")


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.S | re.M)


def write_users_files(sample):
    """The files that examples name as the reader's own."""
    shutil.copytree(CHECKOUT / "data", "data")
    edges, nodes = (pd.read_csv(path, dtype=str) for path in sample.values())
    edges.to_csv("mail.csv", index=False)
    nodes.assign(team=nodes["label"]).drop(columns="label").to_excel("people.xlsx", index=False)
    for name, text in {
        "ratings.csv": "userId,movieId\n1,1\n1,2\n2,1\n",
        "users.csv": "userId,age\n1,30\n2,40\n",
        "movies.csv": "movieId,year\n1,1990\n2,2000\n",
        "bonds.csv": "molecule,source,target\nm0,0,1\nm1,0,1\n",
        "atoms.csv": "molecule,id,mass,toxic\nm0,0,12,y\nm0,1,14,y\nm1,0,16,n\nm1,1,1,n\n",
        "molecules.csv": "molecule,label\nm0,a\nm1,b\n",
        "MUTAG/MUTAG_A.txt": "1, 2\n3, 4\n",
        "MUTAG/MUTAG_graph_indicator.txt": "1\n1\n2\n2\n",
        "MUTAG/MUTAG_graph_labels.txt": "1\n-1\n",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    shutil.make_archive("MUTAG", "zip", ".", "MUTAG")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_examples_run(page, sample, tmp_path, monkeypatch, brief):
    monkeypatch.chdir(tmp_path)
    write_users_files(sample)
    names = {"gcn_core": gcn_core}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            if not ELSEWHERE.search(line):
                quick = line.replace("--budget 60", "--budget 2")
                program, *arguments = shlex.split(quick, comments=True)
                assert (program, main(arguments)) == ("gcn-lab", 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def run_notebook(name):
    """Its code, and all that it printed or drew."""
    notebook = nbformat.read(CHECKOUT / "docs" / name, 4)
    NotebookClient(notebook, timeout=300).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell.source for cell in cells], [output for cell in cells for output in cell.outputs]


@pytest.mark.parametrize("name", ["depth.ipynb", "own_layer.ipynb"])
def test_notebooks_ship_with_their_outputs(name):
    cells = [one for one in nbformat.read(CHECKOUT / "docs" / name, 4).cells if "outputs" in one]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert all(cell.outputs for cell in cells[1:])


def test_the_notebook_finds_the_cause():
    _, outputs = run_notebook("depth.ipynb")
    assert any("Failed to train" in one.get("data", {}).get("text/html", "") for one in outputs)


def test_a_notebook_goes_from_a_layer_to_figures_and_a_table():
    (layer, *others), outputs = run_notebook("own_layer.ipynb")
    assert len(layer.splitlines()) <= 15
    assert len("\n".join(others).splitlines()) < 30
    assert (
        sum("application/vnd.plotly.v1+json" in output.get("data", {}) for output in outputs) == 4
    )
    assert any(r"\textbf" in output.get("text", "") for output in outputs)


def test_a_layer_type_takes_one_file_and_one_line(tmp_path):
    package = shutil.copytree(CHECKOUT / "gcn_core", tmp_path / "gcn_core")
    shutil.copytree(CHECKOUT / "data", tmp_path / "data")
    ((_, code),) = blocks(CHECKOUT / "docs" / "architecture.md")
    (package / "models" / "highpass.py").write_text(code)
    listing = package / "settings" / "scopes.py"
    line = '"highpass": ModelScope(STACKED | NORMALISED),'
    assert line in (CHECKOUT / "docs" / "architecture.md").read_text()
    listing.write_text(listing.read_text().replace("MODELS = {", "MODELS = {" + line))
    flags = "--dataset karate --model highpass --depth 3 --skip jk --fanout 3 --epochs 5 --json"
    flags += " --adjacency-norm row"
    script = f"""
import gcn_core, gcn_core.cli
assert gcn_core.cli.main(["train", *{flags.split()}]) == 0
for name in ("two-blocks", "cora"):
    found = gcn_core.diagnose(gcn_core.load(name), model="highpass", depth=32, seeds=1, epochs=20)
    print(name, found.verdict, found.evidence.peak.depth)
"""
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert '"model": "highpass"' in shown
    # Under Â both graphs peak after some hops, and two-blocks then over-smooths.
    assert "over_smoothing" not in shown
    assert shown.count(" 0\n") == 2
