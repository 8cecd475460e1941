"""Logs, triples and collections that could be taken for something else."""

import pytest

from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

LOG = "userId,movieId\n1,2\n2,1\n1,1\n"
TRIPLES = "".join(f"{i * 7 % 20}\t{i % 2}\t{(i * 3 + 1) % 20}\n" for i in range(20))
SPLIT = "user,item,{}\n1,5,train\n1,6,val\n2,5,test\n2,6,train\n2,6,test\n"
BONDS = "graph_id,source,target\nm0,0,1\nm1,0,1\nm1,1,2\n"
ATOMS = "graph_id,atom,mass\nm0,0,12\nm0,1,14\nm1,0,16\nm1,1,1\nm1,2,32\n"


def said(graph, words):
    return sum(words in warning for warning in graph.report.warnings)


@pytest.mark.parametrize(
    ("edges", "options", "words"),
    [
        ("1\t2\t4\t1055010031\n2\t1\t3\t998892142\n", {}, "ratings and times"),
        ("u1,b1\nu1,b2\nu2,b1\n", {}, "share no id"),
    ],
)
def test_a_log_in_one_id_space_is_pointed_out(load, edges, options, words):
    assert said(load(edges, **options), words) == 1


@pytest.mark.parametrize("options", [{"directed": True}, {"source": "movieId", "target": "userId"}])
def test_a_log_that_is_read_as_a_plain_graph_keeps_its_sides_apart(load, options):
    graph = load(LOG, **options)
    assert (graph.num_nodes, {kind.name for kind in graph.kinds}) == (4, {"user", "movie"})


@pytest.mark.parametrize("relation", [None, "column_2"])
def test_relation_ids_in_the_middle(load, relation):
    graph = load(TRIPLES, relation=relation)
    assert (graph.relations, graph.triples[:, 0].tolist()) == (("0", "1"), [0, 1, 0])
    assert said(graph, "--relation") == (relation is None)


def test_n_triples_have_their_relation(load):
    graph = load("<a> <p> <b> .\n<b> <q> <c> .\n<c> <p> <a> .\n")
    assert (graph.relations, graph.num_nodes) == (("<p>", "<q>"), 3)


@pytest.mark.parametrize("task", [None, "link"])
@pytest.mark.parametrize("column", [None, "fold"])
def test_a_split_column_marks_the_test_edges(load, ties, task, column):
    graph = load(SPLIT.format(column or "split"), task=task, split_column=column)
    assert (list(ties(graph)), graph.task) == (["1-5", "1-6", "2-5", "2-6"], task or "recommend")
    assert graph.held_out.tolist() == [False, False, True, False]
    assert [c.count for c in graph.report.changes if "val join training" in c.what] == [1]


def test_a_split_of_edges_beside_other_inputs(load):
    edges = SPLIT.format("fold")
    graph = load(edges, "id,v\n1,3\n2,4\n5,1\n6,2\n", task="link", split_column="fold")
    assert (graph.held_out.sum(), graph.split) == (1, None)
    assert said(load(edges, task="node", source="user", target="item"), "'fold' splits the edges")
    assert load(edges, split_column="").held_out is None
    with pytest.raises(InputError, match="test rows of its own"):
        load(edges, test_edges="user,item\n1,7\n")


@pytest.mark.parametrize(
    ("bonds", "atoms"),
    [
        (BONDS, ATOMS),
        (
            "source,target\n0,1\n2,3\n3,4\n",
            "graph_id,id,mass\nm0,0,12\nm0,1,14\nm1,2,16\nm1,3,1\nm1,4,32\n",
        ),
    ],
)
def test_a_table_of_graphs_beside_a_table_of_nodes(load, bonds, atoms):
    assert said(load(bonds, atoms), "as --features")
    graph = load(bonds, "graph_id,label\nm1,q\nm0,p\n", atoms)
    assert (graph.graph_of.tolist(), graph.y.tolist()) == ([0, 0, 1, 1, 1], [0, 0, 1, 1, 1])
    assert dense(graph.attributes.numbers).T.tolist() == [[12, 14, 16, 1, 32]]


def test_local_ids_point_to_the_graph_id_option(load):
    with pytest.raises(InputError, match=r"'molecule_name' .*--graph-id"):
        load(*(table.replace("graph_id", "molecule_name") for table in (BONDS, ATOMS)))


def test_one_pair_is_an_edge_for_links(load, ties):
    assert ties(load("n5,n1\n", task="link")) == {"n1-n5": 1}
    for edges, task in (("source,target", "link"), ("node1,node2", "link"), ("n5,n1", None)):
        with pytest.raises(InputError, match="a header but no rows"):
            load(edges, task=task)


def test_a_warning_is_given_once(load):
    warnings = load(LOG, test_edges="userId,movieId\n1.0,1.0\n2.0,2.0\n").report.warnings
    assert len(warnings) == len(set(warnings)) > 0


def test_users_and_items_stay_apart_when_read_for_links(load):
    assert load(LOG, task="link").num_nodes == 4
