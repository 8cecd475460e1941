"""Files as people keep them in spreadsheets, or get them from graph programs."""

import json

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from gcn_core.loading.read import read
from gcn_core.system.errors import InputError

NEEDS = {"a": "bcd", "b": "ce", "c": "d", "d": "abe", "e": "f", "f": ""}
ARCS = {(a, b) for a, others in NEEDS.items() for b in others}
RING = "source,target\n" + "".join(f"c{i},c{(i + 1) % 60}\n" for i in range(60))


def arcs(graph):
    return {(graph.ids[a], graph.ids[b]) for a, b in graph.edges.T}


def needs(separator):
    lists = [separator.join(others) for others in NEEDS.values()]
    return pd.DataFrame({"task_id": [*NEEDS], "size": [3, 1, 4, 1, 5, 9], "waits for": lists})


@pytest.mark.parametrize("separator", ["; ", "|", ", "])
def test_an_end_that_lists_nodes_is_an_edge_to_each(separator):
    graph = read(needs(separator), source="task_id", target="waits for", directed=True)
    assert arcs(graph) == ARCS
    assert any("empty list" in change.what for change in graph.report.changes)  # The row of f.


def test_a_file_that_is_edges_and_nodes_keeps_its_label_off_the_edges(tmp_path):
    needs("; ").assign(label=[*"xyxyxy"]).to_csv(file := tmp_path / "tasks.csv", index=False)
    graph = read(file, file, source="task_id", target="waits for")
    assert graph.y.tolist() == [0, 1] * 3
    assert [*graph.schema.edge_kinds] == ["size"]


def test_ids_that_only_look_like_lists_stay_whole(load):
    edges = "source,target\nsp|P1|A,sp|P2|B\nsp|P2|B,sp|P3|C\nsp,P2\nP3,B\nC,P1\n"
    assert {"sp|P1|A", "sp|P2|B", "sp|P3|C"} <= {*load(edges).ids}


def test_a_column_that_lists_its_own_tables_ids_is_a_key_but_a_copy_of_them_is_none():
    graph = read(tables=needs("; ").assign(copy=[*NEEDS]))
    assert graph.relations == ("waits for",)
    assert set(map(frozenset, arcs(graph))) == set(map(frozenset, ARCS))


def test_what_may_be_distances_is_doubted(load):
    def doubted(matrix):
        text = pd.DataFrame(matrix, [*NEEDS], [*NEEDS]).to_csv()
        return any("distances" in warning for warning in load(text).report.warnings)

    distances = abs(np.arange(6) - np.arange(6)[:, None])
    assert doubted(distances)
    assert not doubted(1 / (1 + distances))
    assert not doubted(distances % 3)
    assert not doubted(np.sign(distances))


def test_a_matrix_of_marks_is_told_to_use_numbers(load):
    marks = [["x" * (b in others) for b in NEEDS] for others in NEEDS.values()]
    with pytest.raises(InputError, match=r"'x' .* as a matrix needs\. .* a plain link is 1"):
        load(pd.DataFrame(marks, [*NEEDS], [*NEEDS]).to_csv())


@pytest.mark.parametrize("between", ["\n", "\n,,,\n"])
def test_a_revision_above_the_header_is_a_title(load, between):
    rows = ["Task ID,Owner,Size,Class", *(f"c{i},{'xy'[i % 2]},{i},{i % 3}" for i in range(60))]
    plain = load(RING, between.join(rows))
    titled = load(RING, "Plan,,,\nRev. C,2024-03-01,,\n,,,\n" + between.join(rows))
    assert plain.num_nodes == 60
    assert titled.fingerprint == plain.fingerprint


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    sheet, row = book.active, 4
    sheet["B3"], sheet["C3"] = "source", "target"
    for task, others in list(NEEDS.items())[:-1]:
        sheet.cell(row, 2, task)
        sheet.merge_cells(f"B{row}:B{row + len(others) - 1}")
        for other in others:
            sheet.cell(row, 3, other)
            row += 1
    book.save(tmp_path / "plan.xlsx")
    assert arcs(read(tmp_path / "plan.xlsx", directed=True)) == ARCS


def test_a_bound_among_measurements_is_named(load):
    nodes = "id,ic50\n" + "".join(f"c{i},{i + 0.5 if i % 6 else '>1000'}\n" for i in range(60))
    assert any("'>1000'" in warning for warning in load(RING, nodes).report.warnings)
    assert "'>1000'" in load(RING, nodes, label="ic50").report.refusal
    assert load(RING, nodes, label="ic50", missing=">1000").number is not None


def test_apoc_s_json_lines_are_a_whole_graph(load):
    nodes = [
        {"type": "node", "id": name, "labels": ["Task"], "properties": {"type": "xy"[j % 2]}}
        for j, name in enumerate(NEEDS)
    ]
    links = [
        {"type": "relationship", "label": "NEEDS", "start": {"id": a}, "end": {"id": b}}
        for a, b in sorted(ARCS)
    ]
    graph = load("\n".join(map(json.dumps, nodes + links)), label="type", directed=True)
    assert arcs(graph) == ARCS
    assert graph.y.tolist() == [0, 1] * 3


def test_gephi_s_drawing_is_no_feature_but_a_size_alone_is(tmp_path):
    def features(*columns):
        graph = nx.path_graph(8)
        for column in columns:
            nx.set_node_attributes(graph, {node: node / 2 for node in graph}, column)
        nx.write_graphml(graph, tmp_path / "g.graphml")
        return read(tmp_path / "g.graphml", label="").spec.width

    assert features("mass", "size", *"rgbxy") == 1
    assert features("mass", "size") == 2


def test_cytoscape_s_edge_table_has_its_ends_in_the_name(load):
    rows = (f"{j},pp,{a} (pp) {b},false\n" for j, (a, b) in enumerate(sorted(ARCS)))
    table = "SUID,interaction,name,selected\n" + "".join(rows)
    assert arcs(load(table, directed=True)) == ARCS
    with pytest.raises(InputError, match=r"line 2: 'renamed' .* does not name two ends"):
        load(table.replace("a (pp) b", "renamed"))


def test_apoc_s_edges_keep_a_column_that_is_named_like_the_label(load):
    nodes = "".join(f"{name},{'xy'[j % 2]},,\n" for j, name in enumerate(NEEDS))
    links = "".join(f",{'pq'[j % 2]},{a},{b}\n" for j, (a, b) in enumerate(sorted(ARCS)))
    graph = load(f"_id,tier,_start,_end\n{nodes}{links}", label="tier")
    assert [*graph.schema.edge_kinds] == ["tier"]
