"""The app as it is served to one person, to a class, and by mistake to a network."""

import io
import os
import re
import runpy
import sys
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import gcn_core
from gcn_core import InputError, cli
from gcn_core.dashboard.hosting import allowance, kept_runs, storage, visitor
from gcn_core.dashboard.runtime import jobs, upload
from gcn_core.experiments.sweep.grid import plan
from gcn_core.settings import serving
from gcn_core.system.places import APP_FOLDER
from gcn_core.trials.workers import Workers
from tests.dashboard.conftest import Tab

ANN = "a" * 32


@pytest.fixture(autouse=True)
def on_loopback(own_process, monkeypatch):
    browse(monkeypatch)
    listen_on(monkeypatch, "127.0.0.1")


@pytest.fixture
def shared_mode():
    serving.announce(shared=True, scheduler=None)


@pytest.fixture(scope="module")
def run():
    return gcn_core.train(gcn_core.load("karate"), epochs=2)


def browse(monkeypatch, cookies=(), headers=()):
    monkeypatch.setattr(st, "context", Mock(cookies=dict(cookies), headers=dict(headers)))


def listen_on(monkeypatch, address, secrets=()):
    monkeypatch.setattr(st, "get_option", {"server.address": address, "secrets.files": secrets}.get)


def visit(page, **query):
    app = AppTest.from_file(APP_FOLDER / "app.py", default_timeout=60)
    app.query_params.update({"dataset": "karate"} | query)
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()


def words(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def test_a_file_opened_by_path_is_read_once_while_the_page_goes_on(monkeypatch, sample):
    go_on = threading.Event()
    read = Mock(side_effect=lambda **given: go_on.wait(30) and gcn_core.read(**given))
    monkeypatch.setattr(upload, "read", read)
    app = visit("data")
    app.toggle(key="by_path").set_value(True).run()
    app.text_input(key="path_edges").set_value(f'"{sample["edges"]}"').run()
    click(app, "Load these files")
    assert "reading of files" in app.run().get("progress")[0].proto.text
    go_on.set()
    session = app.session_state["session"]
    session.jobs.get(session.reading()).wait(30)
    assert "In use: sample_edges" in words(app.run().header)
    assert read.call_count == 1


@pytest.mark.parametrize(
    ("address", "headers"),
    [
        ("0.0.0.0", {}),
        (None, {}),
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.1"}),
        ("127.0.0.1", {"Host": "lab.example:8501"}),
    ],
)
def test_an_exposed_app_warns_and_opens_no_paths(address, headers, monkeypatch, caplog):
    browse(monkeypatch, headers={"Host": "[::1]:8501"})
    assert not visit("data").warning
    listen_on(monkeypatch, address)
    browse(monkeypatch, headers=headers)
    app = visit("data")
    assert "not in shared mode" in words(app.warning)
    assert "not in shared mode" in caplog.text
    assert not app.toggle
    assert "stay on this machine" not in words(app.caption)


@pytest.mark.parametrize(
    ("flags", "warns"),
    [("", False), ("--server.address 0.0.0.0", True), ("--server.address=:: --shared", False)],
)
def test_the_command_warns_before_it_listens(flags, warns, monkeypatch, capsys):
    monkeypatch.setattr(runpy, "run_module", Mock())
    assert cli.main(["app", *flags.split()]) == 0
    assert ("not in shared mode" in capsys.readouterr().err) == warns
    assert serving.shared() == ("--shared" in flags)


@pytest.mark.parametrize(("flags", "cores"), [([], None), (["--shared"], 1)])
def test_sweeps_go_to_the_scheduler_given_at_launch(flags, cores, monkeypatch):
    asked = []
    monkeypatch.setattr(runpy, "run_module", Mock())
    monkeypatch.setattr(Workers, "count", lambda *_: 1)
    monkeypatch.setattr(Workers, "share", lambda self, *_: asked.append(self) or ())
    cli.main(["app", "--scheduler", "tcp://127.0.0.1:8786", *flags])
    app = visit("depth", epochs="1")
    click(app, "Run the sweep")
    for job in jobs.alive():
        job.wait(30)
    assert asked == [Workers("tcp://127.0.0.1:8786", cores)]


def test_only_a_well_formed_cookie_names_a_visitor(shared_mode, monkeypatch):
    def key(token):
        browse(monkeypatch, {visitor.COOKIE: token})
        return visit("runs").session_state["session"].visitor

    assert key("1" * 64) == key("1" * 64) != key("2" * 64)
    assert "1" * 32 not in key("1" * 64)
    assert key("../runs") != key("../runs")
    assert re.fullmatch("[0-9a-f]{32}", key("../runs"))


def test_a_login_is_required_where_configured_and_outranks_the_cookie(shared_mode, monkeypatch):
    def key(name, token):
        monkeypatch.setattr(st, "user", {"is_logged_in": True, "iss": "school", "sub": name})
        browse(monkeypatch, {visitor.COOKIE: token * 64})
        return visit("runs").session_state["session"].visitor

    assert key("ann", "1") == key("ann", "2") != key("bob", "2")
    monkeypatch.setattr(st, "user", {"is_logged_in": False})
    assert [button.label for button in visit("runs").button] == ["Log in"]


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        ({"epochs": "2001"}, "epochs may be 2,000 at most"),
        (
            {"dataset": "cora", "depth": "64", "hidden": "128"},
            "graph may be 5,008 at most",
        ),
    ],
)
def test_too_large_a_model_is_refused_only_when_shared(asked, refusal):
    assert not visit("runs", **asked).warning
    serving.announce(shared=True, scheduler=None)
    app = visit("runs", **asked)
    assert refusal in words(app.warning)
    assert app.session_state["session"].config == gcn_core.Config()


def test_large_graphs_sweeps_and_archives_are_refused_when_shared(shared_mode, run):
    assert not visit("data").toggle
    chain = "a,b\n" + "".join(f"n{k},n{k + 1}\n" for k in range(50_000))
    with pytest.raises(InputError, match="more than 50,000 nodes"):
        gcn_core.read(io.BytesIO(chain.encode()))
    with pytest.raises(InputError, match="may be 100 at most, not 105"):
        allowance.check_sweep(run.graph, plan(run.config, {"gcn": run.config}, range(1, 21), 5))
    np.savez_compressed(packed := io.BytesIO(), zeros=np.zeros(101_000_000, np.uint8))
    with pytest.raises(InputError, match="bytes when unpacked"):
        allowance.check_archive(packed, "trace")
    wide = gcn_core.train(run.graph, hidden=512, epochs=0)
    with pytest.raises(InputError, match="hidden may be 256"):
        allowance.check_archive(io.BytesIO(kept_runs.contents(wide)), "run")


def test_a_shared_server_refuses_a_nodes_deepest_model(shared_mode):
    tab = Tab("layer", view="node", hidden=256, epochs=1)
    assert "depth × width for this graph" in tab.text
    assert "depths" not in tab.session.jobs._slots


def test_a_shared_server_offers_only_the_remedies_and_depths_that_it_allows(
    shared_mode, monkeypatch
):
    from gcn_core.experiments.diagnosis import remedies

    monkeypatch.setattr(remedies, "SUITED", dict.fromkeys(remedies.SUITED, ("jk",)))
    monkeypatch.setattr(allowance, "MOST_SIZE", (34 + 78) * 3 * 16)  # jk is 32 wide.
    tab = Tab("diagnose", dataset="karate", epochs=3, seeds=1).press("Diagnose")
    assert "Apply: jk" not in tab.press("Try the remedies").buttons
    assert "jk cannot be applied here" in tab.text
    assert "Download the report" in tab.press("Build the report").buttons
    ((_, report),) = tab.session.jobs.results("report")
    assert set(report.result.sweep.rows["depth"]) == {1, 2, 3}


@pytest.fixture
def operator(tmp_path, monkeypatch):
    """The folder of Streamlit's files where the operator starts the app."""
    monkeypatch.setattr(runpy, "run_module", Mock())
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "nobody")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".streamlit").mkdir()
    return tmp_path / ".streamlit"


@pytest.mark.parametrize("content", [b"[auth\nclient_id = 1", b"[auth]\nname = '\xff'"])
def test_unreadable_secrets_stop_a_shared_server(content, operator, monkeypatch, capsys):
    (secrets := operator / "secrets.toml").write_bytes(content)
    assert cli.main(["app", "--shared"]) == 2
    assert "secrets.toml" in capsys.readouterr().err
    runpy.run_module.assert_not_called()

    serving.announce(shared=True, scheduler=None)  # As if it broke later, or lay elsewhere.
    listen_on(monkeypatch, "127.0.0.1", [str(secrets)])
    app = visit("runs")
    assert "admits nobody" in words(app.error)
    assert not app.header


def test_the_operators_settings_outrank_the_apps(operator, capsys):
    from streamlit import config

    (operator / "config.toml").write_text(
        "[server]\naddress = '0.0.0.0'\nmaxUploadSize = 5\n[runner]\npostScriptGC = true\n"
        "[theme]\nprimaryColor = 'red'\n[client]\ntoolbarMode = 'minimal'\n"
    )
    os.environ["STREAMLIT_CLIENT_TOOLBAR_MODE"] = "auto"
    cli.main(["app", "--shared"])
    expected = {
        "server.address": "0.0.0.0",
        "server.maxUploadSize": "5",
        "runner.postScriptGC": "True",
        "theme.dark.primaryColor": "red",
        "client.toolbarMode": "auto",
        "client.showErrorDetails": "type",
    }
    variables = {name: config._config_options_template[name].env_var for name in expected}
    assert {name: os.environ.get(variable) for name, variable in variables.items()} == expected
    assert not any(word.startswith("--") for word in sys.argv)
    cli.main(["app"])
    assert "not in shared mode" in capsys.readouterr().err


def test_the_quota_is_each_visitors_own_and_leaves_no_partial_file(run, monkeypatch):
    monkeypatch.setattr(storage, "QUOTA", 1.5 * len(kept_runs.contents(run)))
    monkeypatch.setattr(storage, "RESERVE", 0)
    other = gcn_core.train(run.graph, epochs=2, seed=1)
    for who, one in ((ANN, run), ("b" * 32, run), (visitor.OWNER, run), (visitor.OWNER, other)):
        kept_runs.keep(who, one)
    with pytest.raises(InputError, match="Delete some"):
        kept_runs.keep(ANN, other)
    assert len(list(kept_runs.folder(ANN).iterdir())) == 1
    monkeypatch.setattr(storage, "RESERVE", 10**18)
    with pytest.raises(InputError, match="nearly full"):
        kept_runs.keep("c" * 32, run)


def test_tidying_deletes_only_what_is_old(home, monkeypatch):
    monkeypatch.setattr(storage, "MOST_CELLS", 1)
    doomed = {"visitors/gone": 91, "runs/.saving-old": 2, "visitors/back/cells/old.npz": 2}
    spared = {"visitors/back": 91, "runs/.saving-now": 0, "visitors/back/cells/new.npz": 1}
    doomed |= {"runs/old.deleted": 2, "runs/old.notes": 2}
    spared |= {"runs/new.deleted": 0, "runs/own.notes": 999}
    spared |= {"runs/own.gcnrun": 999, "cells/a.npz": 999, "cells/b.npz": 999}
    ages = {home / name: days for name, days in (doomed | spared).items()}
    for path in ages:
        (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
        path.touch()
    for path, days in ages.items():
        os.utime(path, (time.time() - days * 86_400,) * 2)
    storage.note_visit("back")
    storage.tidy()
    assert {path for path in ages if path.exists()} == {home / name for name in spared}
