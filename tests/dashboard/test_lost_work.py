"""What a user has made or chosen comes back with its graph and settings."""

import re
from pathlib import Path

import pytest

import gcn_core
from gcn_core.dashboard.hosting import kept_runs
from gcn_core.dashboard.runtime import jobs
from gcn_core.dashboard.runtime.training import baseline_work, model_work, show_run
from gcn_core.settings.presets import configure
from tests.dashboard.conftest import Tab

pytestmark = pytest.mark.usefixtures("own_process")

SMALL = {"dataset": "karate", "epochs": 5, "seeds": 1}


@pytest.fixture
def files(sample):
    return {part: Path(path).read_text() for part, path in sample.items()}


@pytest.fixture
def one_remedy(monkeypatch):
    from gcn_core.experiments.diagnosis import remedies

    monkeypatch.setattr(remedies, "SUITED", dict.fromkeys(remedies.SUITED, ("jk",)))


def training(tab):
    return tab.session.jobs.get(model_work(tab.session))


def test_a_run_comes_back_without_training():
    tab = Tab(**SMALL)
    first = training(tab)
    assert training(tab.set("slider", "depth", 3)) is not first
    assert training(tab.set("slider", "depth", 2)) is training(tab.reloaded()) is first
    assert training(tab.press("Train again")) is not first


def test_a_diagnosis_outlives_a_move_of_depth_a_reload_and_a_remedy(one_remedy):
    tab = Tab("diagnose", depth=4, **SMALL).press("Diagnose").press("Try the remedies")
    shown = tab.text
    assert "The evidence" in shown
    assert "The evidence" not in tab.set("slider", "depth", 5).text
    assert tab.set("slider", "depth", 4).text == tab.reloaded().text == shown

    tab.press("Apply: jk")
    assert tab.session.config.skip == "jk"
    assert "a remedy for the 4-layer GCN" in tab.go("diagnose").text
    assert "The evidence" in tab.text
    tab.set("slider", "depth", 9).press("4-layer GCN: ")
    assert tab.text == shown


def test_a_report_stays_when_the_remedies_arrive(one_remedy):
    tab = Tab("diagnose", depth=4, **SMALL).press("Diagnose").press("Build the report")
    assert "Download the report" in tab.press("Try the remedies").buttons
    assert "Download the report" in tab.reloaded().buttons


def test_a_sweep_outlives_a_reload_and_taking_its_winner():
    # With no step to speak of, the sidebar's recipe loses to any variant that learns.
    tab = Tab("depth", **SMALL | {"epochs": 20}, lr=1e-8, depths=2, variants="lr=0.05")
    assert "with lr=0.05" in tab.press("Run the sweep").text
    assert "Download CSV" in tab.reloaded().buttons
    assert tab.press("Train at depth").session.config.lr == 0.05
    assert "Done: 3 runs" in tab.go("depth").text


def test_a_sweep_that_is_on_disk_needs_no_button():
    tab = Tab("depth", depths=2, **SMALL).press("Run the sweep")
    tab.session.jobs.caches.results._held.clear()
    tab.session.jobs.caches.results._known.clear()
    assert "Done: 2 runs" in tab.reloaded().text


def test_the_kind_of_damage_outlives_another_page():
    tab = Tab("depth", edge_noise=0.5, **SMALL).set("selectbox", "noise_kind", "drop")
    assert tab.go("runs").go("depth").selectbox(key="noise_kind").value == "drop"
    assert tab.go("runs").reloaded().go("depth").selectbox(key="noise_kind").value == "drop"


def test_settings_follow_a_change_of_task_as_far_as_they_suit_it():
    session = Tab(
        "runs", dataset="karate", depth=7, adjacency_norm="row", split="per-class"
    ).session
    before = session.config
    session.use_task("link")
    assert session.config == configure(task="link", depth=7, adjacency_norm="row")
    assert "split=per-class does not suit" in session.notice
    session.use_task("node")
    assert session.config == before


def test_each_tab_reloads_its_own_upload(files):
    one = Tab("data").upload(**files)
    other = Tab("data").upload(edges="a,b\nx,y\ny,z\n")
    assert one.reloaded().session.graph is one.session.graph
    assert other.reloaded().session.graph is other.session.graph
    stale = Tab("data", dataset="own-files", graph="0" * 12)
    assert "does not hold" in stale.text
    assert stale.session.loaded.dataset == "cora"


def test_what_for_neither_reads_again_nor_wipes_corrections(files):
    tab = Tab("data").upload(**files).set("selectbox", "read_label", "region")
    graph = tab.session.graph
    assert tab.set("selectbox", "file_task", "link").session.graph is graph
    tab.set("selectbox", "read_task", "link")
    assert (tab.session.config.task, tab.session.graph.classes) == ("link", graph.classes)


def test_a_broken_upload_can_be_dismissed_and_the_graph_in_use_corrected(files):
    tab = Tab("data").upload(**files).upload(edges="source,target\na,b\nc,d,e,f\ng,h\n")
    assert "line 3" in tab.error[0].value
    assert tab.selectbox(key="read_label").value == "label"
    assert not tab.press("Dismiss").error
    assert "west" in tab.set("selectbox", "read_label", "region").session.graph.classes


def test_a_tuned_run_reopens_with_its_tuned_baseline(files):
    def margin(tab):
        return re.search(r"The graph .*? points\)", tab.text)[0]

    tab = Tab(epochs=10).upload(**files)
    show_run(tab.session, gcn_core.train(tab.session.graph, tune=True, epochs=10))
    tab.settle().press("Keep this run")
    tuned = tab.session.jobs.get(baseline_work(tab.session)).result
    assert tuned.tuned
    tab.session.jobs.caches.unasked._known.clear()
    again = Tab("runs").press("Open").go("train")
    assert again.session.jobs.get(baseline_work(again.session)).result.config == tuned.config
    assert margin(again) == margin(tab)


def test_keeping_twice_keeps_once_with_the_name_and_the_label_column(files):
    tab = Tab(epochs=2).upload(**files).press("Keep this run")
    next(box for box in tab.text_input if box.label == "Name").set_value("*first* try")
    (row,) = tab.press("Keep this run").go("runs").dataframe[0].value.to_dict("records")
    assert (row["name"], row["label column"]) == ("*first* try", "label")


def test_a_deletion_names_its_run_chooses_no_other_and_can_be_undone():
    for depth in (2, 3):
        run = gcn_core.train(gcn_core.load("karate"), depth=depth, epochs=1)
        kept_runs.keep("", run, f"depth {depth}")
    tab = Tab("runs").press("Delete “depth 3”")
    assert [kept.name for kept in kept_runs.listing("")] == ["depth 2"]
    assert next(button for button in tab.button if button.label == "Delete").disabled
    tab.reloaded().press("Undo: bring back “depth 3”")
    assert gcn_core.open_run(kept_runs.listing("")[0].path).config.depth == 3


def test_work_under_way_is_taken_over_after_a_reload():
    tab = Tab("runs", dataset="karate", epochs=100_000)
    running = tab.session.jobs.ensure(model_work(tab.session))
    reloaded = jobs.Jobs(caches=tab.session.jobs.caches)
    assert reloaded.ensure(model_work(tab.session)) is running
