import shlex

import pytest

import gcn_core
from gcn_core.cli import main
from gcn_core.dashboard.views.depth.plan import planned
from gcn_core.experiments.sweep.grid import run_sweep
from gcn_core.settings.presets import configure
from gcn_core.system import export
from gcn_core.training.loop import finish


@pytest.mark.parametrize(
    ("settings", "others", "noise"),
    [
        ({"depth": 9, "hidden": 8, "self_loops": False}, ["jk", "sgc", "skip=residual"], [0.5]),
        ({"preset": "pairnorm", "seed": 4, "feature_norm": "none"}, ["gcn"], []),
        ({"task": "link", "model": "sage"}, [], []),
    ],
)
def test_the_command_gives_the_pages_table(settings, others, noise, sample, tmp_path, monkeypatch):
    graph, base = gcn_core.read(**sample), configure(epochs=4, **settings)
    cells, command = planned(graph, base, others, [3, 1], 2, noise, "drop")
    assert base.but(depth=3) in [cell.config for cell in cells]
    table = finish(run_sweep(graph, cells, None)).table

    monkeypatch.chdir(tmp_path)
    main(shlex.split(command)[1:])
    assert (tmp_path / "again.csv").read_bytes() == export.table_bytes(table, "csv")
