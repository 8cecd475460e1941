import json
import sys

import pytest
from IPython import display

import gcn_core
from gcn_core.plots import notebook

KARATE = gcn_core.load("karate")
CALLS = {
    "train": {"epochs": 5},
    "sweep": {"epochs": 5, "depths": [1, 2], "seeds": 1, "cache": False},
    "search": {"trials": 3, "cache": False},
    "diagnose": {"epochs": 5, "seeds": 1},
    "forecast": {},
}


@pytest.fixture
def shown(monkeypatch):
    things = []
    monkeypatch.setattr(display, "display", lambda thing, **_: things.append(thing))
    return things


@pytest.mark.parametrize("name", CALLS)
def test_each_result_so_far_is_handed_over_and_displays(name, shown):
    so_far = []
    result = getattr(gcn_core, name)(KARATE, progress=so_far.append, **CALLS[name])
    assert len(so_far) > 1
    assert {type(one) for one in so_far} == {type(result)}
    assert so_far[-1] is result
    assert so_far[0]._repr_html_()
    result._ipython_display_()
    table, figure = shown
    assert 2 <= table["text/html"].count("<tr") <= notebook.MOST_ROWS + 1
    assert figure.data


def test_a_users_text_stays_text(tmp_path):
    (edges := tmp_path / "<b>.csv").write_text("source,target\na,b\nb,c\n")
    html = gcn_core.train(gcn_core.read(edges=edges))._repr_html_()
    assert "on &lt;b&gt;" in html


def test_watching_changes_nothing_and_ends_on_the_best_epoch(shown):
    run = gcn_core.watch(KARATE, depth=3, epochs=20, umap=False)
    assert run.predictions().equals(gcn_core.train(KARATE, depth=3, epochs=20).predictions())
    (widget,) = shown
    (scene,) = json.loads(widget.scenes)
    assert (scene["epoch"], len(scene["layers"])) == (run.epoch, 4)


def test_watch_names_what_it_lacks(monkeypatch):
    with pytest.raises(gcn_core.InputError, match="no hidden layers"):
        gcn_core.watch(KARATE, model="trees")
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(gcn_core.InputError, match=r"gcn-depth-lab\[notebook\]"):
        gcn_core.watch(KARATE)
