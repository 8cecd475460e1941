import io
import re

import openpyxl
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from gcn_core.system.export import needs_guard, table_bytes

TRICKY = ["=1+1", "<b>", "007", "NA", "-5", "+44", "@alice", "'=x", "-2+3", "http://a.b", 'é,"q']


def test_excel_and_parquet_hold_ids_exactly_and_as_text():
    table = pd.DataFrame({"id": TRICKY, "p": 0.5})
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(table, "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(x, "s") for x in TRICKY]
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(table_bytes(table, "parquet"))), table)


@given(st.lists(st.text("='+-@1.a", min_size=1, max_size=5), min_size=1).map(TRICKY.__add__))
def test_csv_holds_no_formula_and_its_guard_can_be_undone(ids):
    content = io.BytesIO(table_bytes(pd.DataFrame({"id": ids, "p": -0.5}), "csv"))
    cells = pd.read_csv(content, dtype=str, keep_default_na=False)["id"]
    assert all(cell[0] not in "=+-@" or re.fullmatch(r"[+-][\d.]+", cell) for cell in cells)
    assert cells.str.replace(r"^'(?='*[=+\-@])", "", regex=True).tolist() == ids


def test_ordinary_ids_are_left_alone():
    assert not needs_guard(pd.DataFrame({"id": ["007", "-5", "a=b", "<b>", "o'neil"]}))
    assert needs_guard(pd.DataFrame({"id": ["=1+1"]}))
