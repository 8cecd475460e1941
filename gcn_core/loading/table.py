"""The one form that every input takes before it becomes a graph: columns that know their lines."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gcn_core.loading.cells import as_cells, with_blanks
from gcn_core.loading.ids import TEXT, Cells, RowMask, prefixed, repeated, whole
from gcn_core.loading.limits import check_limit, check_size
from gcn_core.loading.names import INDEX, distinct_names, numbered
from gcn_core.loading.notes import Note, itemised, quoted
from gcn_core.loading.numbers import Numbers, parse_numbers, plain_columns
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Floats, Ints
from gcn_core.values.attributes import Attributes


@dataclass(frozen=True)
class Declared:
    """What a format says of a table, so that it need not be guessed."""

    roles: Mapping[str, str] = field(default_factory=dict)
    """Columns by the option that would name them; ``name`` is a better id than ``id`` itself."""
    spaces: Mapping[str, str] = field(default_factory=dict)
    """Columns of ids by name, and what they identify: person 1 is not film 1."""
    categories: frozenset[str] = frozenset()
    """Columns whose numbers are codes."""
    drawing: frozenset[str] = frozenset()
    """Columns that only say how to draw a node or an edge."""
    directed: bool | None = None
    label_kind: str = ""


ENDS = Declared({"source": "source", "target": "target"})
KEYED = Declared({"id": "id"})


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: dict[str, Cells]
    lines: Ints
    """Where each row stands in the input, counted in ``unit``; 0 for a row that is not there."""
    unit: str = "row"
    has_header: bool = True
    decimal_comma: bool = False
    header_doubt: str = ""
    """The warning that the first row, read as data, may be names."""
    declared: Declared = Declared()
    notes: tuple[Note, ...] = ()
    """What was done to the input to make this table."""
    files: Any = None
    """In a table of several files, the name of each row's."""
    _columns: dict[str, "Column"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, name: str, columns: Iterable[tuple[str, Any]], unit: str = "row") -> Self:
        """From named arrays, Series or lists of any type."""
        pairs = list(columns)
        names = distinct_names(key.strip() for key, _ in pairs)
        cells = {key: as_cells(values) for key, (_, values) in zip(names, pairs, strict=True)}
        return cls(name, cells, np.arange(len(pairs[0][1]) if pairs else 0) + 1, unit)

    @classmethod
    def of_frame(cls, name: str, frame: pd.DataFrame, keep_row_numbers: bool = False) -> Self:
        check_size(name, *frame.shape)
        nameless = list(frame.columns) == list(range(frame.shape[1]))
        names = numbered(frame.shape[1]) if nameless else map(str, frame.columns)
        columns = list(zip(names, (values for _, values in frame.items()), strict=True))
        index = frame.index
        if keep_row_numbers or any(index.names) or not index.equals(pd.RangeIndex(len(frame))):
            levels = [index.get_level_values(level) for level in range(index.nlevels)]
            titled = [(str(level.name or INDEX), level) for level in levels]
            columns = [level for level in titled if level[0] not in frame] + columns
        coded = frozenset(title for title, values in columns if values.dtype == "category")
        return replace(cls.of(name, columns), has_header=not nameless).declaring(categories=coded)

    @classmethod
    def of_records(
        cls, name: str, unit: str, keys: Mapping[str, Any], records: list[Mapping[Any, Any]]
    ) -> Self:
        """The ``keys`` (ids or edge ends) beside attributes that a record may or may not have."""
        names = dict.fromkeys(key for record in records for key in record)
        check_limit(name, len(names) * len(records), "cells")
        attributes = [(str(key), [record.get(key) for record in records]) for key in names]
        return cls.of(name, [*keys.items(), *attributes], unit)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> "Column":
        """Kept, so that a column is parsed once for all the steps that look at it."""
        if name not in self._columns:
            # A step that is going through a wide table has all its columns parsed in one go.
            plain = self._plain.get(name) if len(self._columns) > 100 else None
            self._columns[name] = Column(self._rows, name, self.cells[name], plain)
        return self._columns[name]

    @property
    def own_columns(self) -> list[str]:
        """The names of all but the index that pandas and R write."""
        return [name for name in self.cells if name != INDEX]

    @cached_property
    def _rows(self) -> "Table":
        """All that a column needs of its table. The table itself would make a cycle of memory."""
        return replace(self, cells={})

    @cached_property
    def _plain(self) -> dict[str, Floats]:
        wide = len(self.cells) > len(self) and not self.decimal_comma
        return plain_columns(self.cells) if wide else {}

    def where(self, row: int | np.integer[Any]) -> str:
        file = self.name if self.files is None else self.files[row]
        return f"{file}, {self.unit} {self.lines[row]}"

    def take(self, rows: Ints) -> Self:
        """The given rows in the given order; −1 makes a blank row."""
        if len(rows) and rows[0] >= 0 and (np.diff(rows) == 1).all():
            return self.between(rows[0], rows[-1] + 1)
        indices = pa.array(rows, mask=rows < 0)
        cells = {name: with_blanks(values.take(indices)) for name, values in self.cells.items()}
        files = None if self.files is None else self.files[rows]
        return replace(self, cells=cells, lines=np.append(self.lines, 0)[rows], files=files)

    def between(self, start: int, stop: int) -> Self:
        if start == 0 and stop >= len(self):
            return self
        cells = {name: values.slice(start, stop - start) for name, values in self.cells.items()}
        files = None if self.files is None else self.files[start:stop]
        return replace(self, cells=cells, lines=self.lines[start:stop], files=files)

    def without(self, *names: str | None) -> Self:
        gone = set(names)
        return replace(self, cells={n: cells for n, cells in self.cells.items() if n not in gone})

    def titled(self, names: Iterable[str]) -> Self:
        cells = zip(distinct_names(names), self.cells.values(), strict=True)
        return replace(self, cells=dict(cells))

    def only(self, *names: str) -> Self:
        return replace(self, cells={name: self.cells[name] for name in names})

    def with_cells(self, cells: dict[str, Cells]) -> Self:
        return replace(self, cells=self.cells | cells)

    def declaring(self, base: Declared | None = None, **facts: Any) -> Self:
        return replace(self, declared=replace(base or self.declared, **facts))

    def with_roles(self, **roles: str) -> Self:
        return self.declaring(roles={**self.declared.roles, **roles})

    def noting(self, notes: Iterable[Note]) -> Self:
        return replace(self, notes=(*self.notes, *added)) if (added := tuple(notes)) else self

    def preview(self) -> pd.DataFrame:
        top = self.only(*list(self.cells)[:40]).between(0, 10)
        return pd.DataFrame({name: top[name].text.to_pylist() for name in top.cells})


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    """For its name and its lines; it holds no cells."""
    name: str
    cells: Cells
    plain: Floats | None = None
    """The values, where the table has found them all to be plain numbers."""
    _heads: dict[int, "Column"] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def text(self) -> Cells:
        cells = self.cells
        if pa.types.is_floating(cells.type) or self._is_numpy_text:
            values = self.numbers.values
            # A blank turns pandas' and Excel's integers into floats; 7.0 is still the id 7.
            if (np.isnan(values) | ((values == values.round()) & (abs(values) < 2**63))).all():
                cells = pc.cast(pa.array(values, from_pandas=True), pa.int64())
        return cells if cells.type == TEXT else with_blanks(pc.cast(cells, TEXT))

    @property
    def _is_numpy_text(self) -> bool:
        """``numpy.savetxt`` writes even an id or a class as 7.000000000000000000e+00."""
        top = str(self.cells[0]) if len(self) else ""
        return re.fullmatch(r"\d\.\d{18}e\+\d\d", top) is not None and self.numbers.clean

    @cached_property
    def numbers(self) -> Numbers:
        if self.plain is not None:
            return Numbers(self.plain, np.zeros(len(self), bool))
        return parse_numbers(self.cells, self.table.decimal_comma)

    @cached_property
    def lists(self) -> Cells:
        """Cells such as ``[3, 17]`` as an Arrow array of lists of numbers."""
        bare = pc.utf8_trim(whole(self.text), "[](){},;| ")
        items = pc.split_pattern_regex(pc.if_else(pc.equal(bare, ""), None, bare), r"[,;|\s]+")
        check_limit(self.table.name, len(items.values), "cells")
        values = parse_numbers(items.values, decimal_comma=False).values
        return pa.ListArray.from_arrays(items.offsets, values)

    @cached_property
    def blank(self) -> RowMask:
        return np.asarray(pc.equal(self.text, ""))

    @cached_property
    def sizes(self) -> Ints:
        """How often each value occurs, leaving blanks aside."""
        cells = self.cells
        filled = cells.filter(pc.not_equal(cells, "")) if cells.type == TEXT else cells.drop_null()
        return np.asarray(pc.value_counts(filled).field("counts"))

    @cached_property
    def distinct(self) -> Cells:
        """The values as text, without the blank."""
        found = self.text.unique()
        return found.filter(pc.not_equal(found, ""))

    @property
    def is_names(self) -> bool:
        """Whether the values single out rows, as names and free text do, rather than group them."""
        distinct, filled = len(self.sizes), self.sizes.sum()
        return bool(distinct == filled > 2 or distinct > max(20, filled / 2))

    @property
    def is_numbers_with_words(self) -> bool:
        """Whether it is a measurement with a few recurring words among it, such as ``>1000``."""
        stray = self.numbers.stray
        if not 0 < stray.sum() < self.numbers.count:
            return False
        words = len(self.text.filter(stray).unique())
        return words <= 10 < len(self.sizes) - words

    @property
    def counts_rows(self) -> bool:
        """Whether it goes up in ones from 0 or 1. The top alone rules out most columns."""
        parts = (part.numbers.values for part in (self.head(5), self))
        return len(self) > 4 and all(v[0] in (0, 1) and (np.diff(v) == 1).all() for v in parts)

    def head(self, rows: int = 200) -> "Column":
        """Kept, so that it too is parsed only once."""
        if rows < len(self) and rows not in self._heads:
            self._heads[rows] = self.take(np.arange(rows))
        return self._heads.get(rows, self)

    def take(self, rows: Ints) -> "Column":
        return replace(self.table, cells={self.name: self.cells}).take(rows)[self.name]

    def blanked(self, words: tuple[str, ...]) -> "Column":
        """With blanks for the words that the user says mean one."""
        if not words:
            return self
        found = pc.is_in(self.text, pa.array(words, TEXT))
        return Column(self.table, self.name, pc.if_else(found, "", self.text))

    def series(self) -> pd.Series:
        return pd.Series(self.text, dtype="str")

    def cite(self, row: int) -> str:
        """The start of a message about one cell."""
        value = quoted(self.text[row].as_py())
        return f"{self.table.where(row)}: {value} in the column {self.name!r}"

    def refuse(self, faulty: RowMask, problem: str) -> None:
        if faulty.any():
            raise InputError(f"{self.cite(int(faulty.argmax()))} {problem}")


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """Features that are one matrix, with one row a node."""

    name: str
    attributes: Attributes
    ids: Cells | None = None
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return int(self.attributes.numbers.shape[0])


@dataclass(frozen=True, eq=False)
class RawGraph:
    """All the inputs of one load. A graph file is taken apart into tables like any others."""

    edges: Table
    own: tuple[Table, ...] = ()
    """The nodes that the edges' own file lists; of a two-mode matrix, each side."""
    matrix: FeatureMatrix | None = None
    """The features in that file, in the order of its nodes."""
    nodes: Table | None = None
    items: Table | None = None
    features: Table | FeatureMatrix | None = None
    test_edges: Table | None = None
    beside: tuple[Table, ...] = ()
    """Other tables in the edges' folder, archive or workbook, which may describe the nodes."""
    features_beside: tuple[Table | FeatureMatrix, ...] = ()

    @property
    def node_table(self) -> Table | None:
        return self.nodes or next(iter(self.beside), None)

    def noting(self, notes: Iterable[Note]) -> Self:
        return replace(self, edges=self.edges.noting(notes))


def kept_apart(tables: list[Table]) -> list[Table]:
    """If an id occurs in two id spaces, all ids get the name of their space as a prefix."""
    spaces: dict[str, Cells] = {}
    for table in tables:
        for name, space in table.declared.spaces.items():
            spaces[space] = whole(spaces.get(space, whole()), table[name].distinct).unique()
    ids = whole(*spaces.values())
    if not repeated(ids).any():
        return tables
    first, *rest = (
        table.with_cells({n: prefixed(s, table[n].text) for n, s in table.declared.spaces.items()})
        for table in tables
    )
    return [first.noting(itemised("Ids got the name of their kind as a prefix", spaces)), *rest]
