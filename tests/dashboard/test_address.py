import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcn_core
from gcn_core.dashboard.runtime import address
from gcn_core.dashboard.runtime.address import Choices
from gcn_core.dashboard.runtime.display import in_controls
from gcn_core.dashboard.runtime.session import Session
from gcn_core.dashboard.runtime.upload import LoadedGraph
from gcn_core.settings.presets import configure
from tests.dashboard.conftest import Tab


def some(*values):
    return st.lists(st.sampled_from(values), unique=True).map(tuple)


CHOICES = st.builds(
    Choices,
    tuned=some("hidden", "weight_decay"),
    panels=st.sampled_from(address.PANELS),
    layers=st.sampled_from(address.LAYERS),
    epoch=st.none() | st.integers(0, 50),
    threshold=st.none() | st.floats(0, 1),
    view=st.sampled_from(address.VIEWS),
    node=st.none() | st.integers(0, 33),
    hops=st.integers(1, 32),
    variants=some("jk", "seed=3"),
    depths=st.none() | some(1, 5, 64),
    seeds=st.integers(1, 20),
    edge_noise=some(0.1, 0.33, 1.0),
    noise_kind=st.sampled_from(["drop", "rewire"]),
)


@given(CHOICES, st.sampled_from(["gcn", "gat", "pairnorm"]), st.sampled_from(["node", "link"]))
def test_an_address_gives_back_what_it_was_written_from(choices, preset, task):
    written = Session(LoadedGraph(gcn_core.load("karate")), configure(preset, task=task), choices)
    opened = Session(LoadedGraph(gcn_core.load("cora")))
    opened.open_address(written.address())
    assert (opened.graph, opened.config, opened.choices) == (written.graph, written.config, choices)
    assert not opened.notice


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ({"node": "999"}, "karate has no node '999'"),
        ({"depths": "2,5,100"}, "'100' is not a whole number from 1 to 64"),
        ({"variants": "resnet"}, "no variant 'resnet'"),
        ({"noise_kind": "burn"}, "'burn' is not one of"),
        ({"edge_noise": "nan"}, "'nan' is not a number"),
        ({"dpeth": "3"}, "no setting 'dpeth'"),
        ({"model": "mlp", "adjacency_norm": "row"}, "has no effect"),
        ({"depth": "[1]", "lr": "fast"}, "lr must be"),
        ({"preset": "none"}, "no preset"),
    ],
)
def test_a_bad_value_is_named_and_the_rest_is_used(query, notice):
    session = Session(LoadedGraph(gcn_core.load("cora")))
    session.open_address({"dataset": "karate", "seed": "7", "seeds": "2"} | query)
    assert notice in session.notice
    assert (session.graph.name, session.config.seed, session.choices.seeds) == ("karate", 7, 2)


def test_an_uploads_ids_stay_out_of_the_address(sample):
    session = Session(LoadedGraph(gcn_core.load("cora")))
    session.use(LoadedGraph(gcn_core.read(**sample)))
    session.choose(node=4)
    query = session.address()
    assert session.graph.ids[4] not in str(query)
    session.open_address(query)
    assert session.choices.node == 4


@pytest.mark.usefixtures("own_process")
def test_pages_show_what_the_address_names():
    tab = Tab("layer", dataset="karate", view="node", node=17, epochs=1, depths="2,5,10")
    assert tab.text_input[0].value == "17"
    assert tab.go("depth").multiselect(key="depths").value == [2, 5, 10]
    assert "no dataset 'nowhere'" in Tab("runs", dataset="nowhere").text


@pytest.mark.usefixtures("own_process")
def test_a_notice_stays_until_the_user_moves_on():
    tab = Tab(dataset="karate", depth=70, epochs=1)
    assert "depth must be" in tab.settle().text
    for depth in (3, 2):
        assert "depth must be" not in tab.set("select_slider", "depth", depth).text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Name the column (--label).", "Name the column (“Label column”)."),
        ("Set the as_classes option (--as-classes).", "Set “As classes”."),
        (
            "Use --task link, or --source to mend",
            "Use “What for?” set to “Predict links”, or “Source column” to mend",
        ),
        ("gcn-lab app --shared, the id 'a--label' or '--label'", None),
    ],
)
def test_messages_name_controls_and_not_flags(text, shown):
    assert in_controls(text) == (shown or text)
