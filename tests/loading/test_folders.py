"""Folders, archives and workbooks: which member is what, and that all others are named."""

import gzip
import io

import openpyxl
import pytest

from gcn_core.loading.notes import UnclearRole
from gcn_core.loading.read import read
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import dense

EDGES = "source,target\n0,1\n1,2\n2,3\n"
OGB = {
    "raw/edge.csv.gz": "0,1\n0,1\n2,1\n",
    "raw/num-node-list.csv.gz": "2\n3\n1\n",
    "raw/num-edge-list.csv.gz": "1\n2\n0\n",
    "raw/node-feat.csv.gz": "".join(f"{j},0.5\n" for j in range(6)),
    "raw/edge-feat.csv.gz": "1\n1\n1\n",
    "raw/graph-label.csv.gz": "1\n\n0\n",
    "split/scaffold/train.csv.gz": "2\n",
    "split/scaffold/valid.csv.gz": "1\n",
    "split/scaffold/test.csv.gz": "0\n",
}


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((gzip.compress if name.endswith(".gz") else bytes)(content.encode()))
        return tmp_path / "set"

    return folder


def told(graph):
    changes = (f"{change.what}: {change.examples}" for change in graph.report.changes)
    return " ".join([*graph.report.warnings, *changes])


def test_an_ogb_set_of_graphs(folder):
    graph = read(graph=folder(OGB))
    assert (graph.graph_of.tolist(), graph.edges.tolist()) == (
        [0, 0, 1, 1, 1, 2],
        [[0, 2, 3], [1, 3, 4]],
    )
    assert (graph.y.tolist(), graph.split.tolist()) == ([1, 1, -1, -1, -1, 0], [2, 2, 1, 1, 1, 0])
    assert dense(graph.x)[:, 0].tolist() == list(range(6))
    assert "edge-feat.csv.gz" in told(graph)


def test_the_atoms_of_ogb_are_categories(folder):
    atoms = "5,0\n7,0\n5,1\n5,0\n15,1\n7,0\n"
    graph = read(graph=folder(OGB | {"raw/node-feat.csv.gz": atoms}))
    assert [c.categories for c in graph.spec.categories] == [("15", "5", "7"), ("0", "1")]
    assert dense(graph.x)[:2].tolist() == [[0, 1, 0, 1, 0], [0, 0, 1, 1, 0]]


def test_one_ogb_graph_with_labelled_nodes(folder):
    counts = {"raw/num-node-list.csv.gz": "3\n", "raw/num-edge-list.csv.gz": "3\n"}
    files = {name: content for name, content in OGB.items() if "-" not in name}
    graph = read(graph=folder(files | counts | {"raw/node-label.csv.gz": "4\n7\n4\n"}))
    assert (graph.task, graph.y.tolist(), graph.split.tolist()) == ("node", [0, 1, 0], [2, 1, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"raw/edge.csv.gz": "0,2\n0,1\n2,1\n"}, "two nodes of its graph"),
        ({"raw/node-feat.csv.gz": "1\n2\n"}, "node-feat.csv.gz has 2 lines"),
        ({"raw/num-node-list.csv.gz": "900000000\n3\n1\n"}, "more than 20,000,000 nodes"),
    ],
)
def test_a_damaged_ogb_set(folder, change, message):
    with pytest.raises(InputError, match=message):
        read(graph=folder(OGB | change))


def test_a_graphland_set(folder):
    masks = "node_id,train,val,test\n" + "{},True,False,False\n{},False,True,False\n"
    masks += "{},False,False,True\n{},False,False,False\n"
    path = folder(
        {
            "edgelist.csv": EDGES,
            "features.csv": "node_id,age,city\n0,20,7\n1,30,9\n2,40,7\n3,50,9\n",
            "targets.csv": "node_id,banned\n0,1.0\n1,0.0\n2,1.0\n3,\n",
            "split_masks_RH.csv": masks.format(3, 2, 1, 0),
            "split_masks_RL.csv": masks.format(0, 1, 2, 3),
            "info.yaml": "categorical_features_names:\n- city\nnumerical_features_names:\n- age\n",
        }
    )
    graph = read(graph=path)
    assert (graph.y.tolist(), graph.split.tolist()) == ([1, 0, 1, -1], [0, 1, 2, -1])
    assert (graph.spec.width, graph.spec.categories[0].name) == (3, "city")
    assert read(graph=path, split_column="split_masks_RH").split.tolist() == [-1, 2, 1, 0]


@pytest.mark.parametrize(
    ("task", "targets", "kind"),
    [
        ("regression", (0, 1, 0, 1), "number"),
        ("multiclass_classification", (0.5, 1.5, 2.5, 0.5), "classes"),
    ],
)
def test_the_task_of_a_graphland_set_outranks_the_look_of_its_targets(folder, task, targets, kind):
    files = {
        "edgelist.csv": EDGES,
        "targets.csv": "node_id,v\n0,{}\n1,{}\n2,{}\n3,{}\n".format(*targets),
    }
    assert read(graph=folder(files)).label_kind != kind
    assert read(graph=folder({"info.yaml": f"task: {task}\n"})).label_kind == kind


def test_a_whole_graph_takes_every_table_that_joins_and_names_the_rest(folder):
    files = {"calls.csv": EDGES, "staff.csv": "id,label\n3,p\n2,p\n1,q\n0,q\n", "plot.png": "?"}
    path = folder(files | {"budget.csv": "year,sum\n2020,5\n2021,7\n"})
    graph = read(graph=path)
    assert (graph.classes, graph.x) == (("p", "q"), None)
    assert "budget.csv was not read" in told(graph)
    assert "plot.png" in told(graph)
    assert read(path).y is None
    assert "'budget.csv', 'staff.csv'" in told(read(path))
    assert read(path, node_sheet="staff.csv").fingerprint == graph.fingerprint
    assert read(graph=path, node_sheet="").y is None


def test_the_tables_of_another_graph_are_not_taken_along(folder):
    labels = "id,label\n0,p\n1,p\n2,q\n3,q\n"
    files = {"de/edges.csv": EDGES, "fr/edges.csv": EDGES, "fr/target.csv": labels}
    path = folder(files | {"de/features.csv": "id,age\n0,5\n1,6\n2,7\n3,9\n"})
    assert read(graph=path, sheet="de/edges.csv").y is None
    assert read(graph=path, sheet="fr/edges.csv").classes == ("p", "q")


def test_neo4j_has_a_file_for_each_kind_of_node(folder, ties):
    files = {
        "roles.csv": ":START_ID(Actor),:END_ID(Film),:TYPE\n1,1,IN\n2,1,IN\n2,2,IN\n",
        "actors.csv": "actor:ID(Actor),born:int,:LABEL\n1,1960,Actor\n2,1970,Actor\n",
        "films.csv": "film:ID(Film),:LABEL\n1,Film\n2,Film\n",
    }
    graph = read(graph=folder(files))
    assert list(ties(graph)) == ["Actor/1-Film/1", "Actor/2-Film/1", "Actor/2-Film/2"]
    assert (graph.y.tolist(), graph.attributes.names) == ([0, 0, 1, 1], ("born:int",))


def test_a_log_takes_its_items_along(folder):
    files = {
        "ratings.csv": "userId,movieId,rating\n1,10,4\n2,10,3\n2,11,5\n",
        "movies.csv": "movieId,year\n10,1990\n11,2000\n",
        "tags.csv": "userId,movieId,tag\n1,10,fun\n1,10,long\n",
    }
    graph = read(folder(files))
    assert (graph.users, graph.attributes.names) == (2, ("year",))
    assert "'tags.csv'" in told(graph)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name.startswith("old") else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file


def test_the_sheet_can_be_chosen_and_a_hidden_one_must_be(ties):
    may, june, old = ([["from", "to"], pair] for pair in (["a", "b"], ["c", "d"], ["e", "f"]))
    graph = read(workbook(old_edges=old, may=may))
    assert (list(ties(graph)), "old_edges" in told(graph)) == (["a-b"], True)
    book = workbook(old_edges=old, may=may, june=june)
    with pytest.raises(UnclearRole, match="--sheet") as unclear:
        read(book)
    assert unclear.value.roles[0].choices == ("old_edges", "may", "june")
    assert [list(ties(read(book, sheet=name))) for name in ("June", "old_edges")] == [
        ["c-d"],
        ["e-f"],
    ]
    with pytest.raises(InputError, match="no use for --sheet"):
        read([(1, 2)], sheet="may")


def test_ids_that_excel_has_rounded_are_pointed_out():
    rows = [["from", "to"], *([2**60 + j, 2**60 + 10**4 * j] for j in range(1, 9))]
    assert "spreadsheet has rounded" in told(read(workbook(edges=rows)))
    assert "rounded" not in told(read(workbook(edges=[list(map(str, row)) for row in rows])))
