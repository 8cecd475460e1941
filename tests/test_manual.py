"""The manual's examples run as they are written, and print what it says that they print."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import IPython.display
import nbformat
import pytest
from plotly.graph_objects import Figure

import gcn_core
from docs import generate
from gcn_core.cli import main

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"
GUIDE = sorted(DOCS.glob("guide/*.md"))
REFERENCE = sorted(DOCS.glob("reference/*.md"))
PAGES = [CHECKOUT / "README.md", CHECKOUT / "data" / "README.md", *sorted(DOCS.rglob("*.md"))]
# The browser tests and the Dask tests start these servers, and make runs this suite.
ELSEWHERE = re.compile(r"^(make|pip|dask|gcn-lab app) |--scheduler")
DECIMAL = re.compile(r"\d+\.\d+%?")

# The notebooks repeat experiments of the guide. In one process they find those already trained.
pytestmark = pytest.mark.xdist_group("manual")


def name_of(page):
    return page.relative_to(CHECKOUT).as_posix()


def examples(page):
    """The language and the code of each, and the output that the page shows after it, if any."""
    pattern = r"^```(bash|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text("utf-8"), re.S | re.M)


def run_example(language, code, names):
    if language == "python":
        exec(code, names)
        return
    for line in code.splitlines():
        if not ELSEWHERE.search(line):
            program, *arguments = shlex.split(line, comments=True)
            assert (program, main(arguments)) == ("gcn-lab", 0), line


def agree(shown, printed):
    """Whether ``printed`` holds ``shown``, in which … stands for anything and spacing is free.

    A seed repeats exactly only on one kind of processor, so a decimal may be off by two points.
    """
    pieces = (re.escape(" ".join(piece.split())) for piece in DECIMAL.sub("\0", shown).split("…"))
    pattern = ".*?".join(pieces).replace("\0", f"({DECIMAL.pattern})")
    if not (found := re.search(pattern, " ".join(printed.split()))):
        return False
    expected = [as_number(text) for text in DECIMAL.findall(shown)]
    actual = [as_number(text) for text in found.groups()]
    return actual == pytest.approx(expected, rel=0.02, abs=0.02)


def as_number(text):
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder with the files that examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CHECKOUT / "data", "data")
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


@pytest.fixture
def one_store(home, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GCN_LAB_HOME", str(tmp_path_factory.getbasetemp() / "manual"))


def test_output_agrees_only_if_words_order_and_numbers_do():
    printed = "name  val\n gcn 80.5%\n mlp 0.599\nBest: gcn at depth 2"
    assert agree("name val\n gcn 80.9% … Best: gcn", printed)
    for wrong in ("gcn 70.5%", "mlp 0.499", "Best: mlp", "depth 3", "mlp … name", "val mlp"):
        assert not agree(wrong, printed)


@pytest.mark.parametrize("page", GUIDE, ids=name_of)
def test_the_guide_shows_real_output(page, checkout, one_store, capsys):
    found = examples(page)
    assert sum(bool(shown) for *_, shown in found) == page.read_text("utf-8").count("```text") > 0
    names = {"__name__": "__main__"}
    for language, code, shown in found:
        run_example(language, code, names)
        printed, warned = capsys.readouterr()
        assert agree(shown, warned + printed), f"{code}\nnow prints:\n{warned}{printed}"


@pytest.mark.parametrize(
    "page", [page for page in (CHECKOUT / "README.md", *REFERENCE) if examples(page)], ids=name_of
)
def test_other_examples_run(page, checkout, brief):
    names = {"gcn_core": gcn_core}
    for language, code, _ in examples(page):
        run_example(language, code, names)


@pytest.mark.parametrize("page", REFERENCE, ids=name_of)
def test_generated_tables_are_current(page):
    text = page.read_text("utf-8")
    assert generate.filled(text) == text, "Run python -m docs.generate"


def test_the_reference_has_every_table_and_so_every_flag():
    text = "".join(page.read_text("utf-8") for page in REFERENCE).replace("[no-]", "")
    assert [name for name in generate.TABLES if f"<!--{name}-->" not in text] == []
    flags = {one.name for command in generate.COMMANDS.values() for one in command.flags}
    for flag in flags - {"run", "--preset"}:
        setting = flag.removeprefix("--").replace("-", "_")
        assert re.search(rf"^\| `({flag}[ `]|{setting}=)", text, re.M), flag


def links(page):
    """The file and the heading that each leads to."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / file).resolve() if file else page, part) for file, part in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, heading in links(page):
        assert file.exists()
        assert not heading or heading in anchors(file)


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    readme, *others = PAGES
    assert {*others} <= {file for file, _ in links(readme)}
    assert {*DOCS.glob("pictures/*")} <= {file for page in PAGES for file, _ in links(page)}


def code_cells(name):
    return [cell for cell in nbformat.read(DOCS / name, 4).cells if cell.cell_type == "code"]


@pytest.fixture
def run_notebook(one_store, monkeypatch):
    """Gives all that a notebook displays. ``browser/test_notebook.py`` has a real kernel."""
    displayed = []
    monkeypatch.setattr(IPython.display, "display", lambda value, **how: displayed.append(value))

    def run(name):
        names = {"__name__": "__main__"}
        for cell in code_cells(name):
            module = ast.parse(cell.source)
            last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
            exec(compile(module, name, "exec"), names)
            value = eval(ast.unparse(last), names) if last else None
            if isinstance(value, Figure):
                displayed.append(value)
            elif hasattr(value, "_ipython_display_"):
                value._ipython_display_()
        return displayed

    return run


@pytest.mark.parametrize("name", ["depth.ipynb", "own_layer.ipynb"])
def test_notebooks_ship_with_their_outputs(name):
    cells = code_cells(name)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert all(cell.outputs for cell in cells[1:])


def test_the_notebook_finds_the_cause(run_notebook):
    cards = [one["text/html"] for one in run_notebook("depth.ipynb") if isinstance(one, dict)]
    assert any("Failed to train" in card for card in cards)


def test_a_notebook_goes_from_a_layer_to_figures_and_a_table(run_notebook, capsys):
    layer, *others = (cell.source for cell in code_cells("own_layer.ipynb"))
    assert len(layer.splitlines()) <= 15
    assert len("\n".join(others).splitlines()) < 30
    figures = [one.to_json() for one in run_notebook("own_layer.ipynb") if isinstance(one, Figure)]
    assert len(figures) == 4
    assert r"\textbf" in capsys.readouterr().out


def test_a_layer_type_takes_one_file_and_one_line(tmp_path):
    package = shutil.copytree(CHECKOUT / "gcn_core", tmp_path / "gcn_core")
    shutil.copytree(CHECKOUT / "data", tmp_path / "data")
    ((_, code, _),) = examples(DOCS / "architecture.md")
    (package / "models" / "highpass.py").write_text(code)
    listing = package / "settings" / "scopes.py"
    line = '"highpass": ModelScope(STACKED | NORMALISED),'
    assert line in (DOCS / "architecture.md").read_text()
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
