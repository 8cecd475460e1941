"""What pandas, R, spreadsheets and databases write, read without editing the file."""

import io

import pandas as pd
import pytest

from gcn_core.loading.notes import UnclearRole
from gcn_core.system.errors import InputError

EDGES = "source,target\na,b\nb,c\nc,d\n"
NAMED = "id\nann\nbob\ncy\ndee\n"
NUMBERED = "id\n1\n2\n3\n4\n"


def nodes(column, cells, separator=","):
    rows = zip(["id", *"abcd"], [column, *cells], strict=True)
    return "".join(f"{node}{separator}{cell}\n" for node, cell in rows)


def values(graph):
    return graph.spec.encode(graph.attributes)[:, [0]].sum(axis=1).tolist()


def warned(graph, words):
    return any(words in warning for warning in graph.report.warnings)


def changed(graph, words):
    return next(change for change in graph.report.changes if words in change.what)


def test_dots_group_thousands_where_the_file_shows_it(load):
    cells = ["440", "7.185", "44.012", "9"]
    assert values(load(EDGES, nodes("v", cells, ";"), label="")) == [440, 7185, 44012, 9]
    beside = nodes("v;w", [f"{cell};0.5" for cell in cells], ";")
    assert values(load(EDGES, beside, label=""))[1] == pytest.approx(7.185)


def test_unclear_dots_are_named_and_settled_by_decimal(load):
    table = nodes("v", ["1.440", "7.185", "44.012", "9.000"], ";")
    assert warned(load(EDGES, table, label=""), "'1.440' in the column 'v' was read as a fraction")
    assert values(load(EDGES, table, label="", decimal="comma")) == [1440, 7185, 44012, 9000]
    assert not load(EDGES, table, label="", decimal="point").report.warnings


def test_the_default_names_of_pandas(load, ties):
    assert warned(load("0,1\n0,3\n1,2\n"), "--edge-header")
    assert not load("0 1\n0 3\n1 2\n").report.warnings
    assert ties(load("0,1\n1,2\n3,4\n", NUMBERED)).keys() == {"1-2", "3-4"}
    assert ties(load("0,1\na,b\n")).keys() == {"a-b"}


@pytest.mark.parametrize("header", ["", "0,1,2,3,4,5\n"])
def test_an_edge_index_is_read_upright(load, ties, header):
    graph = load(header + "1,1,1,2,2,3\n2,3,4,3,4,4\n", NUMBERED)
    assert ties(graph).keys() == {"1-2", "1-3", "1-4", "2-3", "2-4", "3-4"}


def test_a_row_counter_is_not_the_source(load, ties):
    edges = "1 1 2\n2 1 3\n3 2 3\n4 2 4\n5 3 4\n"
    assert ties(load(edges, NUMBERED)).keys() == {"1-2", "1-3", "2-3", "2-4", "3-4"}
    assert warned(load(edges), "it counts the rows")


def test_missing_names_the_placeholders(load, ties):
    edges, table = EDGES + "d,NULL\n", nodes("label", ["NA", "EU", "unknown", "EU"])
    graph = load(edges, table)
    assert graph.classes == ("EU", "NA", "unknown")
    assert sum("--missing" in warning for warning in graph.report.warnings) == 2
    graph = load(edges, table, missing="NULL, unknown")
    assert graph.y.tolist() == [1, 0, -1, 0]
    assert ties(graph).keys() == {"a-b", "b-c", "c-d"}
    assert ties(load("1,NULL\n2,1\n", missing=["NULL"])).keys() == {"1-2"}


def test_the_node_table_settles_a_header(load, ties):
    graph = load("Von;Nach\nann;bob\nbob;cy\ncy;dee\n", NAMED)
    assert ties(graph).keys() == {"ann-bob", "bob-cy", "cy-dee"}
    assert not graph.report.warnings


@pytest.mark.parametrize("table", [None, NAMED])
def test_three_columns_of_nodes_are_asked_about(load, table):
    with pytest.raises(UnclearRole, match="two ends"):
        load("buyer,seller,agent\nann,bob,cy\nbob,cy,dee\ncy,dee,ann\ndee,ann,bob\n", table)


def test_integers_that_pandas_wrote_as_floats_join(load, ties):
    staff = "employee_id,manager_id\n1,\n2,1.0\n3,1.0\n4,2.0\n"
    for table in (None, staff):
        graph = load(staff, table, source="employee_id", target="manager_id")
        assert ties(graph).keys() == {"1-2", "1-3", "2-4"}
        assert changed(graph, "without their .0").examples == ("1.0", "2.0")
    assert ties(load("from,to\n2,1.0\n", "id\n1\n1.0\n2\n")).keys() == {"1.0-2"}


def test_sheets_are_told_by_their_contents(load):
    sheets = ["year,sum\n2020,5\n2021,7\n", nodes("label", "xyxy"), EDGES]
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for number, sheet in enumerate(sheets, 1):
            frame = pd.read_csv(io.StringIO(sheet))
            frame.to_excel(writer, sheet_name=f"Sheet{number}", index=False)
    graph = load(book, book)
    assert (graph.num_edges, graph.y.tolist()) == (3, [0, 1, 0, 1])
    assert warned(graph, ": 'Sheet1'. ")
    assert warned(load(book), ": 'Sheet1', 'Sheet2'. ")


def test_dates_are_one_number(load):
    table = nodes("joined", ["1970-01-02", "1970-02-01", "1971-01-01", "1970-01-02"])
    assert values(load(EDGES, table, label="")) == [1, 31, 365, 1]
    table = nodes("joined", ["02/01/1970", "01/02/1970", "01/01/1971", "02/01/1970"])
    assert changed(load(EDGES, table, label=""), "unclear dates").examples == ("joined",)
    assert values(load(EDGES, table, label="", day_first=True)) == [1, 31, 365, 1]


def test_spreadsheet_errors_are_blanks_and_are_counted(load):
    graph = load(EDGES, nodes("v", ["#DIV/0!", "\\N", "3", "5"]), label="")
    assert values(graph) == [4, 4, 3, 5]
    assert changed(graph, "Blank feature cells").examples == ("2 in v",)


def test_python_lists_are_tags(load):
    cells = ["\"['x', 'y, z']\"", "['x']", "[]", "\"['y, z']\""]
    graph = load(EDGES, nodes("tags", cells), label="")
    assert graph.attributes.names == ("tags_x", "tags_y, z")
    assert values(graph) == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("column", "named", "split"),
    [
        ("is_train", None, [0, 0, 2, 2]),
        ("seen", "seen", [0, 0, 2, 2]),
        ("is_test", "is_test", [2, 2, 0, 0]),
    ],
)
def test_one_boolean_column_is_a_mask(load, column, named, split):
    graph = load(EDGES, nodes(column, ["True", "True", "False", ""]), split_column=named)
    assert (graph.split.tolist(), graph.spec.width) == (split, 0)


def test_a_label_of_one_class_says_so(load):
    graph = load(EDGES, nodes("label", ["fraud", "", "", "fraud"]))
    assert "only one class, 'fraud', and 2 blanks" in graph.refusal
    assert (graph.report.warnings, graph.spec.width) == ((graph.refusal,), 0)


def test_tied_bins_warn_and_have_short_names(load):
    amounts = [0] * 9 + [5.2912345, 70.1, 866.96036]
    table = pd.DataFrame({"id": list("abcdefghijkl"), "label": amounts})
    graph = load(EDGES, table, bins=4)
    assert graph.classes == ("0", "5.29 to 867")
    assert warned(graph, "gives 2 classes, not the 4")


def test_ignore_takes_a_list(load):
    table = nodes("age,zip,size", ["1,5,7", "2,6,8", "3,5,9", "4,6,7"])
    assert values(load(EDGES, table, label="", ignore=["age", "zip"])) == [7, 8, 9, 7]
    with pytest.raises(InputError, match="no free column 'town'"):
        load(EDGES, table, ignore=["town"])


def test_neo4j_exports(load, ties):
    graph = load(
        "_id,_labels,team,_start,_end,_type\n0,:P,a,,,\n1,:P,b,,,\n2,:P,a,,,\n"
        ",,,0,1,KNOWS\n,,,1,2,LIKES\n",
        label="team",
    )
    assert (ties(graph).keys(), graph.y.tolist()) == ({"0-1", "1-2"}, [0, 1, 0])
    assert graph.relations == ("KNOWS", "LIKES")
    graph = load('a.name,b.name\n"""ann""","""bob"""\n"""bob""","""cy"""\n')
    assert ties(graph).keys() == {"ann-bob", "bob-cy"}
