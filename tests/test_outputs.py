"""A bad output is refused before the work, and one that fails later costs nothing else."""

import errno
import io
import json
import os
import resource
import sys
from pathlib import Path

import pandas as pd
import pytest

import gcn_core
from gcn_core import api
from gcn_core.cli import main
from gcn_core.system import export

TRAIN = "train --dataset karate --epochs 2"
SWEEP = "--dataset karate --epochs 2 --depths 2 --seeds 1"
FILES = {"save": "r.gcnrun", "predictions": "p.xlsx", "embeddings": "e.csv", "measures": "m.csv"}
FLAGS = " ".join(f"--{name} {path}" for name, path in FILES.items())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def refusal(monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(gcn_core, "load", lambda name: pytest.fail("The work began."))
        assert main(line.split()) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n")) == ("", 1)
        return err

    return run


def fill_disk(monkeypatch, writes):
    """The first ``writes`` files find the disk full."""
    turns, fsync = iter(range(writes)), os.fsync

    def full(descriptor):
        if next(turns, None) is not None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", full)


# Nobody can make a file in /proc, not even root.
@pytest.mark.parametrize("path", ["/proc/a.csv", "no/a.csv", "a" * 300 + ".csv"], ids=len)
@pytest.mark.parametrize(
    "line",
    [
        *(f"{TRAIN} --{name}" for name in FILES),
        *(f"{command} {SWEEP} --out" for command in ("sweep", "report")),
        "inspect --dataset karate --picture",
        "predict absent.gcnrun --out",
    ],
)
def test_an_unwritable_path_is_refused_first(line, path, refusal, folder):
    assert f"Cannot write {path}" in refusal(f"{line} {path}")
    assert not [*folder.iterdir()]


def test_what_is_not_a_file_is_never_replaced(refusal):
    os.mkfifo("pipe")
    assert "not a file" in refusal(f"{TRAIN} --save pipe")
    assert "not a file" in refusal(f"{TRAIN} --save .")


@pytest.mark.parametrize("other", ["a.csv", "./a.csv", "link/a.csv"])
@pytest.mark.parametrize("exists", [False, True])
def test_two_outputs_cannot_share_a_name(other, exists, refusal, folder):
    Path("link").symlink_to(folder)
    if exists:
        Path("a.csv").write_text("mine")
    message = refusal(f"{TRAIN} --predictions a.csv --measures {other}")
    assert "--predictions and --measures would both write" in message
    assert not exists or Path("a.csv").read_text() == "mine"


@pytest.mark.parametrize("lost", [1, 2, 4])
def test_a_full_disk_costs_only_the_files_that_met_it(lost, monkeypatch, capsys, folder):
    Path("r.gcnrun").write_text("earlier")
    fill_disk(monkeypatch, lost)
    assert main(f"{TRAIN} {FLAGS} --json".split()) == 2
    out, err = capsys.readouterr()
    assert {"test", "baselines"} <= json.loads(out).keys()
    assert [f"--{name} failed" in err for name in FILES] == [k < lost for k in range(4)]
    assert {path.name for path in folder.iterdir()} == {"r.gcnrun", *[*FILES.values()][lost:]}
    assert Path("r.gcnrun").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "kept"),
    [("--layer 9", {"p.xlsx", "m.csv"}), ("--top 3 --threshold 0.5", {"e.csv", "m.csv"})],
)
def test_a_table_that_cannot_be_made_costs_nothing_else(flags, kept, capsys, folder):
    assert main(f"{TRAIN} {FLAGS} {flags} --json".split()) == 2
    assert "accuracy" in json.loads(capsys.readouterr().out)["test"]
    assert {path.name for path in folder.iterdir()} == {"r.gcnrun", *kept}


def test_failed_baselines_do_not_cost_the_scores(monkeypatch, capsys):
    def exhausted(*runs, progress):
        raise MemoryError

    monkeypatch.setattr(api, "baselines", exhausted)
    assert main(TRAIN.split()) == 2
    out, err = capsys.readouterr()
    assert "Scores at epoch" in out
    assert "The baselines failed for lack of memory" in err


@pytest.mark.parametrize(
    ("line", "key"),
    [
        (f"sweep {SWEEP} --out a.csv", "best"),
        (f"report {SWEEP} --out a.html", "verdict"),
        ("inspect --dataset karate --picture a.html", "nodes"),
        ("predict r.gcnrun --out a.csv", "predictions"),
    ],
)
def test_every_command_prints_its_result_on_a_full_disk(line, key, monkeypatch, capsys):
    gcn_core.train(gcn_core.load("karate"), epochs=1).save("r.gcnrun")
    fill_disk(monkeypatch, 1000)
    assert main([*line.split(), "--json"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)[key]
    assert "No space left" in err.splitlines()[-1]
    assert "a.html" not in out


@pytest.mark.parametrize("format", export.FORMATS)
def test_a_write_that_is_cut_short_is_named_and_leaves_nothing(format, folder):
    table, before = pd.DataFrame({"p": range(2000)}), resource.getrlimit(resource.RLIMIT_FSIZE)
    export.table_bytes(table, format)  # Imports write files too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(gcn_core.InputError, match=f"Cannot write a.{format}"):
            export.write_table(table, f"a.{format}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not [*folder.iterdir()]


def test_standard_output_may_be_full_or_closed(monkeypatch, capsys):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert main(f"{TRAIN} --no-baselines --save r.gcnrun".split()) == 2
    assert "standard output: No space left" in capsys.readouterr().err
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        monkeypatch.setattr(sys, "stdout", closed)
        assert main(["predict", "r.gcnrun"]) == 0


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_survives_a_narrow_code_page(encoding, monkeypatch):
    Path("e.csv").write_text("source,target\nλ,é\né,東\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), encoding))
    assert main(["inspect", "--edges", "e.csv"]) == 0
    assert main(["forecast", "--dataset", "karate"]) == 0
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--help"])
    out.flush()
    text = out.buffer.getvalue().decode(encoding)
    assert r"\u6771" in text
    assert ("é" in text) == (encoding == "cp1252")
