"""What a user has made or chosen comes back with its graph and settings."""

import gc
import io
import re
import threading
import weakref
from pathlib import Path

import pytest

import gcn_core
from gcn_core.dashboard.hosting import kept_runs
from gcn_core.dashboard.runtime import jobs, widgets
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.training import baseline_work, model_work, show_run
from gcn_core.dashboard.runtime.upload import Upload
from gcn_core.settings.presets import configure
from gcn_core.system import export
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
    assert training(tab.set("select_slider", "depth", 3)) is not first
    assert training(tab.set("select_slider", "depth", 2)) is training(tab.reloaded()) is first
    assert training(tab.press("Train again")) is not first


def test_a_diagnosis_outlives_a_move_of_depth_a_reload_and_a_remedy(one_remedy):
    tab = Tab("diagnose", depth=4, **SMALL).press("Diagnose").press("Try the remedies")
    shown = tab.text
    assert "The evidence" in shown
    assert "The evidence" not in tab.set("select_slider", "depth", 5).text
    assert tab.set("select_slider", "depth", 4).text == tab.reloaded().text == shown

    tab.press("Apply: jk")
    assert tab.session.config.skip == "jk"
    assert "a remedy for the 4-layer GCN" in tab.go("diagnose").text
    assert "The evidence" not in tab.text
    assert "Build the report" not in tab.buttons
    tab.set("select_slider", "depth", 8).press("4-layer GCN: ")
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


def test_another_tabs_graph_leaves_this_tabs_sweep_running():
    address = {"dataset": "karate", "epochs": 100_000, "depths": 2, "seeds": 1}
    first = Tab("depth", **address)
    next(b for b in first.button if b.label == "Run the sweep").click().run()
    (sweep,) = jobs.alive()
    second = Tab("depth", wait=False, **address)
    second.graphs.set_value("two-blocks").run()
    assert second.session.graph.name == "two-blocks"
    assert not sweep.cancelled


def test_two_runs_of_one_name_are_told_apart():
    for depth in (2, 3):
        kept_runs.keep("", gcn_core.train(gcn_core.load("karate"), depth=depth, epochs=1), "same")
    tab = Tab("runs")
    box = next(box for box in tab.selectbox if box.label == "Run")
    assert box.options == ["same_2", "same"]
    assert "Delete “same_2”" in tab.buttons
    older = kept_runs.listing("")[1].path
    box.set_value(older.name)
    tab.settle().press("Delete “same”")
    (left,) = kept_runs.listing("")
    assert gcn_core.open_run(left.path).config.depth == 3


def test_two_uploads_of_one_name_are_both_offered(files):
    tab = Tab("data").upload(**files).upload(edges="a,b\nx,y\ny,z\n")
    assert len({one for one in tab.graphs.options if "(yours)" in one}) == 2


def test_a_kept_run_opens_on_its_upload_which_can_still_be_corrected(files):
    tab = Tab(epochs=2).upload(**files).press("Keep this run").go("runs").press("Open").go("train")
    assert "west" in tab.go("data").set("selectbox", "read_label", "region").session.graph.classes


def test_a_reading_that_ends_while_the_page_is_drawn_is_shown(files, monkeypatch):
    go_on, read, collect = threading.Event(), Upload.reading, Session.collect_reading

    def held(upload):
        go_on.wait(60)
        yield from read(upload)

    def just_too_early(session):
        collect(session)
        go_on.set()
        for job in jobs.alive():
            job.wait(60)

    tab = Tab("data", dataset="karate")
    monkeypatch.setattr(Upload, "reading", held)
    tab.session.read(Upload({part: io.BytesIO(text.encode()) for part, text in files.items()}))
    monkeypatch.setattr(Session, "collect_reading", just_too_early)
    tab.run()
    assert tab.session.graph.name != "karate"


def test_the_normalisation_outlives_a_change_of_model_or_its_loss_is_told():
    tab = Tab(adjacency_norm="row", **SMALL).set("selectbox", "model", "sgc")
    assert tab.session.config.adjacency_norm == "row"
    assert "no normalisation to set" in tab.set("selectbox", "model", "mlp").text


def test_the_large_score_is_of_validation_and_follows_a_replay():
    tab = Tab(dataset="cora", epochs=30)
    run = training(tab).result.run
    assert tab.metric[0].value == f"{run.val['accuracy']:.1%}"
    tab.session.choose(epoch=0)
    assert (
        tab.settle().metric[0].value
        == f"{run.epochs[0].val_score:.1%}"
        != f"{run.val['accuracy']:.1%}"
    )


def test_a_run_that_overflowed_is_not_called_done():
    tab = Tab(dataset="karate", adjacency_norm="none", depth=24, lr=10, epochs=50)
    assert training(tab).result.run.stopped
    assert "Done" not in tab.text


def test_a_tab_lets_go_of_a_run_that_the_cache_has_dropped(monkeypatch):
    tab = Tab(dataset="karate", epochs=5, panels="linear")
    monkeypatch.setattr(tab.session.jobs.caches.unasked, "budget", 0)
    earlier = weakref.WeakSet()
    for depth in (3, 4, 5, 6, 7):
        earlier.add(tab.session.jobs.get(model_work(tab.session)))
        tab.set("select_slider", "depth", depth)
    gc.collect()
    assert len(earlier) <= 2  # The Stop button and the cache may each hold their latest.


def test_a_threshold_outlives_a_reload_and_is_kept_with_the_run():
    tab = Tab(dataset="two-blocks", epochs=5).set("slider", "threshold", 0.3)
    tab = tab.go("data").go("train").reloaded()
    assert tab.slider(key="threshold").value == 0.3
    tab.press("Keep this run")
    (kept,) = kept_runs.listing(tab.session.visitor)
    assert gcn_core.open_run(kept.path).threshold == 0.3
    assert "threshold" not in tab.set("select_slider", "depth", 3).session.address()


def test_an_opened_final_model_is_ready_and_follows_the_threshold():
    tab = Tab(dataset="two-blocks", epochs=5)
    show_run(tab.session, gcn_core.train(tab.session.graph, epochs=6).final())
    assert "Make the final model" not in tab.settle().buttons
    tab.set("slider", "threshold", 0.3).press("Keep this run")
    (kept,) = kept_runs.listing(tab.session.visitor)
    assert gcn_core.open_run(kept.path).refitted.threshold == 0.3


def test_an_opened_final_model_leaves_the_evaluation_its_predictions(monkeypatch):
    files = {}
    monkeypatch.setattr(
        widgets, "download", lambda label, made, *_, **__: files.update({label: made})
    )
    tab = Tab(dataset="two-blocks", epochs=5)
    run = gcn_core.train(tab.session.graph, epochs=6)
    show_run(tab.session, final := run.final())
    tab.settle()
    assert files["Predictions"]() == export.table_bytes(run.predictions(), "csv")
    assert files["Final predictions"]() == export.table_bytes(final.predictions(), "csv")
    assert files["Predictions"]() != files["Final predictions"]()


def test_a_run_is_kept_with_its_final_model():
    tab = Tab(dataset="karate", epochs=5).press("Make the final model").press("Keep this run")
    (kept,) = kept_runs.listing(tab.session.visitor)
    assert "The final model learnt from all 34 labels" in gcn_core.open_run(kept.path).describe()


def test_the_report_takes_the_forecast_that_the_page_has(monkeypatch, brief):
    tab = Tab("diagnose", **SMALL).press("Diagnose")
    monkeypatch.delattr("gcn_core.experiments.study.forecast")
    assert "Download the report" in tab.press("Build the report").buttons
