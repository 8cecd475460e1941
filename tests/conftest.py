import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests' graphs are too small for threads to pay, and on a busy machine threads stall.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", "1")

gc.set_threshold(50_000)  # By default it collects after every 700 new objects.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Browser tests share one process, and so one server, while the rest run beside them."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))


def pytest_collection_finish():
    """The libraries' million objects never die, so the collector need not keep looking at them."""
    gc.collect()
    gc.freeze()


def need(present, reason):
    """Skip for want of something outside the checkout, except in CI, where nothing may skip."""
    if not present:
        (pytest.fail if os.environ.get("GCN_LAB_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the real user's kept runs or sweep cells."""
    monkeypatch.setenv("GCN_LAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def brief(monkeypatch):
    """For tests in which no score has to be good: the searches' and rivals' recipes end early."""
    from gcn_core.models.model import Model

    whole = Model.epochs
    monkeypatch.setattr(Model, "epochs", lambda model, config: min(whole(model, config), 12))


@pytest.fixture(scope="session")
def sample():
    """The arguments of ``read`` for the small synthetic pair that the app offers."""
    folder = Path(__file__).parents[1] / "data"
    return {name: str(folder / f"sample_{name}.csv") for name in ("edges", "nodes")}


@pytest.fixture(scope="session")
def shared():
    """The folder of real graphs that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    need(folder.is_dir(), "the real graphs in ../shared/data are absent")
    return folder
