"""The benchmarks write the page of measurements."""

import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest

from benchmarks import harness, page

BEFORE = "Above\n<!-- one -->\nold\n<!-- /one -->\n<!-- one-more -->\nkept\n<!-- /one-more -->\n"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PAGE", tmp_path / "page.md")
    page.PAGE.write_text(BEFORE)
    return page.PAGE


def test_a_table_replaces_its_own_block_with_its_command_and_hardware(scratch, monkeypatch, capsys):
    monkeypatch.setattr(sys.modules["__main__"], "__spec__", ModuleSpec("benchmarks.any", None))
    monkeypatch.setattr(sys, "argv", ["any.py", "--seeds", "2"])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(page, "_processor", lambda: "Abacus")
    monkeypatch.setattr(page.machine, "cores", lambda: 4)
    monkeypatch.delitem(sys.modules, "torch", raising=False)  # It would add a GPU in use.
    table = "| Name | Score |\n|---|---|\n| a\\|b | 0 |\n| ± |  |"
    for _ in range(2):
        page.publish("one", iter([("Name", "Score"), ("a|b", 0), ("±", None)]))
    made = "`OMP_NUM_THREADS=1 python -m benchmarks.any --seeds 2` (Abacus, 4 cores)"
    assert scratch.read_text("utf-8") == BEFORE.replace("old", f"\n{table}\n\n{made}\n")
    assert table in capsys.readouterr().out


def test_a_failed_benchmark_or_a_wrong_name_leaves_the_page(scratch):
    def rows():
        yield ["Score"]
        raise RuntimeError

    with pytest.raises(RuntimeError):
        page.publish("one", rows())
    with pytest.raises(LookupError, match="no block named two"):
        page.publish("two", rows())
    assert scratch.read_text() == BEFORE


def test_a_missed_target_sets_the_exit_code(monkeypatch):
    def code():
        with pytest.raises(SystemExit) as left:
            harness.leave()
        return left.value.code

    monkeypatch.setattr(harness, "_missed", [])
    harness.at_least(1, 1, "enough")
    harness.at_least(None, 0, "without a floor")
    assert code() == 0
    harness.at_least(1, float("nan"), "the score")
    harness.under(5, 6, "the time")
    assert re.fullmatch("MISSED: the score is nan.*\nMISSED: the time is 6.*", code())


def test_each_benchmark_has_its_block_and_each_table_its_benchmark():
    text = page.PAGE.read_text("utf-8")
    blocks = dict(re.findall(r"<!-- ([\w-]+) -->(.*?)<!-- /\1 -->", text, re.S))
    assert text.count("<!--") == 2 * len(blocks)
    code = "".join(path.read_text("utf-8") for path in Path(page.__file__).parent.glob("*.py"))
    published = set(re.findall(r'publish\(\s*"([\w-]+)"', code))
    assert {name for name, block in blocks.items() if block.strip()} <= published <= set(blocks)
    assert not re.search("MISSED|Floor|Target", text)
