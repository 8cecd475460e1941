import json
import re
import shlex

import pandas as pd
import pytest

import gcn_core
from gcn_core.cli import flags as tables
from gcn_core.cli import main
from gcn_core.loading.bundled import DATASETS
from gcn_core.settings.config import SETTINGS
from gcn_core.training import repeat


@pytest.fixture
def files(sample):
    return f"--edges {sample['edges']} --nodes {sample['nodes']}"


@pytest.fixture
def result(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder, and parse its standard output as strict JSON."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        assert main([*shlex.split(line), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def help_of(command, capsys):
    """The first line of ``--help``, and the flags under each of its headings."""
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    text = capsys.readouterr().out
    sections = re.findall(r"^(\w[\w ]*):\n((?:  .*\n)+)", text, re.M)
    groups = {title: re.findall(r"^  ([-\w]+)", body, re.M) for title, body in sections}
    return text.partition("\n\n")[0], groups


@pytest.mark.parametrize("command", tables.COMMANDS)
def test_help_groups_every_flag_with_the_common_ones_first(command, capsys):
    usage, groups = help_of(command, capsys)
    assert "\n" not in usage
    assert list(groups) == [title for title in tables.GROUPS if title in groups]
    assert next(iter(groups)) == "common"
    assert max(map(len, groups.values())) <= 20
    shown = [name.lower() for names in groups.values() for name in names]
    assert sorted(shown) == sorted(["-h", *(one.name for one in tables.COMMANDS[command].flags)])


def test_help_of_train_starts_with_the_graph_and_the_model(capsys):
    _, groups = help_of("train", capsys)
    assert groups["common"][:3] == ["--dataset", "--edges", "--nodes"]
    assert {"--model", "--depth", "--predictions"} <= {*groups["common"]}
    assert "--lr" in groups["training"]
    assert "--source" in groups["columns"]


def test_the_names_that_help_repeats_exist():
    (dataset,) = (one for one in tables.DATA if one.name == "--dataset")
    assert re.findall(r" ([\w-]+)[,.]", dataset.help) == list(DATASETS)
    grouped = " ".join(tables.FIELDS_BY_GROUP.values()).split()
    assert {*grouped} <= {*SETTINGS, *tables.OPTIONS}


def test_inspect(result, tmp_path):
    found = result("inspect --dataset cora --picture cora.html")
    assert (found["nodes"], found["undirected_edges"], found["components"]) == (2708, 5278, 78)
    assert "nodes nearest to" in (tmp_path / "cora.html").read_text()


def test_train_reports_means_over_seeds(result, files, sample):
    found = result(f"train {files} --depth 3 --seeds 2 --epochs 10 --no-self-loops")
    graph = gcn_core.read(**sample)
    runs = [gcn_core.train(graph, depth=3, epochs=10, self_loops=False, seed=s) for s in (0, 1)]
    assert found["test"]["accuracy"] == pytest.approx(sum(r.test["accuracy"] for r in runs) / 2)
    cosines = sum(run.layers["mean_cosine"] for run in runs) / 2
    assert [layer["mean_cosine"] for layer in found["layers"]] == pytest.approx(cosines.tolist())
    assert found["config"]["depth"] == 3
    assert set(found["baselines"]) == {
        "mlp",
        "trees_without_graph",
        "trees",
        "label_propagation",
        "majority",
    }


def test_an_overflow_is_still_strict_json(result):
    found = result("train --dataset cora --depth 64 --adjacency-norm none")
    assert found["test"]["accuracy"] is None
    assert "overflowed" in found["warnings"][0]


def test_the_command_and_the_python_lines_repeat_a_run(result, sample):
    run = gcn_core.train(gcn_core.read(**sample, ignore="age"), preset="jk", epochs=9, bias=False)
    program, *words = shlex.split(repeat.command(run))
    assert program == "gcn-lab"
    assert result(shlex.join(words))["val"] == run.val
    exec(repeat.python(run), names := {})
    assert names["run"].epochs == run.epochs


def test_train_writes_files_and_predict_reads_the_run(result, files):
    outputs = "--predictions p.csv --embeddings e.parquet --layer 1 --measures m.xlsx"
    result(f"train {files} --epochs 5 --no-baselines --save r.gcnrun {outputs}")
    predicted = [row["predicted"] for row in result("predict r.gcnrun")["predictions"]]
    assert predicted == pd.read_csv("p.csv")["predicted"].tolist()
    assert pd.read_parquet("e.parquet").shape == (90, 17)
    assert pd.read_excel("m.xlsx", engine="openpyxl")["name"].tolist() == [
        "input",
        "layer 1",
        "output",
    ]


def test_sweep(result, files):
    found = result(f"sweep {files} --depths 1,2 3 --seeds 1 --epochs 5 --out s.csv")
    assert [row["depth"] for row in found["rows"]] == [1, 2, 3]
    assert found["best"]["val"] == max(row["val"] for row in found["rows"])
    assert len(pd.read_csv("s.csv")) == 4


def test_forecast_diagnose_and_report(result, tmp_path, brief):
    assert 1 <= result("forecast --dataset two-blocks")["best_depth"] <= 4
    deep = "--dataset two-blocks --model sgc --depth 32 --seeds 2"
    found = result(f"diagnose {deep}")
    assert (found["verdict"], found["collapsed"]) == ("over_smoothing", True)
    assert result(f"report {deep} --depths 2")["verdict"] == "over_smoothing"
    assert "Over-smoothing" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "line",
    ["inspect", "train --epochs 2", "sweep --depths 2 --seeds 1 --epochs 2", "forecast"],
)
def test_plain_output(line, files, capsys):
    assert main(shlex.split(f"{line} {files}")) == 0
    words = {"inspect": "245 edge rows", "train": "transductive", "sweep": "Best on validation"}
    assert words.get(line.split()[0], "estimate") in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train", "Name a graph"),
        ("train --dataset corra", "no dataset 'corra'"),
        ("train --dataset cora --label x", "cannot go with --dataset"),
        ("train --dataset cora --depth 0", "depth must be"),
        ("train --dataset cora --depth two", "--depth"),
        ("train --dataset cora --seeds 0", "--seeds"),
        ("train --dataset cora --threads 0", "--threads"),
        ("train --dataset cora --model mlp --drop-edge 0.5", "no effect"),
        ("train --dataset cora --predictions p.txt", ".csv"),
        ("train --dataset cora --save nowhere/r.gcnrun", "folder"),
        ("train --edges e.csv --predictions e.csv", "one of the inputs"),
        ("train --edges absent.csv", "absent.csv"),
        ("forecast --dataset cora --depth 3", "unrecognised"),
        ("predict absent.gcnrun", "absent.gcnrun"),
    ],
)
def test_bad_input_exits_2_with_one_line(line, message, capsys):
    assert main([*line.split(), "--json"]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_continuous_label_is_a_number_until_it_is_binned(result, shared):
    folder = shared / "wiki-chameleon-musae"
    line = f"train --edges {folder}/chameleon_edges.csv --nodes {folder}/chameleon_target.csv"
    scores = result(f"{line} --epochs 2 --no-baselines")["test"]
    assert scores.keys() == {"r2", "mae", "rmse", "r2_log"}
    assert len(result(f"{line} --bins 5 --epochs 2 --no-baselines")["classes"]) == 5


def test_recommend(result):
    found = result("train --dataset shop --epochs 3 --top-k 5 --save r.gcnrun")
    assert set(found["test"]) == {"recall@5", "ndcg@5"}
    assert set(found["baselines"]) == {"factorisation", "popularity", "popular", "filter"}
    assert sum(group["users"] for group in found["by_activity"]) > 200
    assert len(result("predict r.gcnrun --top 2")["predictions"]) == 800


def test_link(result, sample):
    edges = f"--edges {sample['edges']}"
    found = result(f"train {edges} --task link --epochs 3 --save r.gcnrun")
    assert set(found["baselines"]) == {
        "mlp",
        "common_neighbours",
        "adamic_adar",
        "resource_allocation",
        "neighbours",
        "chance",
    }
    assert len(result(f"predict r.gcnrun {edges}")["predictions"]) == 245


def test_graphs_and_their_report(result, tmp_path, brief):
    flags = "--dataset rings --task graph --model gin --epochs 1 --folds 3"
    assert result(f"train {flags}")["runs"][0]["folds"] == 3
    assert result(f"report {flags} --depths 1 --seeds 1")["verdict"]
    assert "your model" in (tmp_path / "report.html").read_text()
