"""Every choice that a reader can be given."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Self

from gcn_core.system.errors import InputError

FORMATS = (
    *("table", "matrix", "adjlist", "edgelist", "konect", "sif", "pajek", "node-link"),
    *("graphml", "gexf", "gml", "mtx", "npz", "h5ad"),
)
ROW_ORDER = "row-order"
"""In place of an id column: the edges give the numbers of the node table's rows."""


def _option(default: Any, help: str, *choices: str) -> Any:
    metadata = {"help": help, "choices": choices} if choices else {"help": help}
    return field(default=default, metadata=metadata)


OF_EDGES = ("link", "triple")
"""The tasks that predict the edges of one plain graph."""


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of ``read``. For a column, None asks for a guess and "" says there is none."""

    task: str | None = _option(
        None,
        "What the data is read for. Without it, the files decide.",
        *("node", "link", "triple", "recommend", "graph"),
    )
    format: str | None = _option(
        None, "Format of the edge or graph file. Without it, the contents decide.", *FORMATS
    )
    sheet: str | None = _option(None, "Sheet of a workbook, or file of an archive, with the edges.")
    node_sheet: str | None = _option(None, "Sheet, or file of an archive, with the nodes.")
    source: str | None = _option(None, "Edge column that holds the first end, or the user.")
    target: str | None = _option(None, "Edge column that holds the second end, or the item.")
    weight: str | None = _option(None, "Edge column that holds the strength of a tie.")
    relation: str | None = _option(None, "Edge column that holds the type of an edge.")
    time: str | None = _option(None, "Edge column that holds a date or an epoch number.")
    graph_id: str | None = _option(None, "Edge or node column that says which graph a row is in.")
    id: str | None = _option(
        None,
        f"Node column that holds the ids which the edges use, or {ROW_ORDER}. "
        "Of related tables, TABLE.COLUMN for each.",
    )
    id_shift: int | None = _option(
        None, "Add this to the node table's ids: 1 if it counts from 0 and the edges from 1."
    )
    item_id: str | None = _option(None, "Column of the item table that holds the items' ids.")
    kinds: str | None = _option(
        None, "What the two ends of the edges are, if they differ: patient,doctor. '' for one kind."
    )
    link_by: str | None = _option(
        None, "Columns whose shared values join rows, such as account,device or actor_*."
    )
    keys: str | None = _option(
        None,
        "Corrections of related tables' keys: orders.buyer=customers, or orders.shop= for none.",
    )
    smiles: str | None = _option(None, "Column of SMILES strings. Each row is then a molecule.")
    label: str | None = _option(
        None,
        "Column to predict, of any table: COLUMN or TABLE.COLUMN. For tags, also several 0/1 "
        "columns: a,b,c or go_*.",
    )
    label_kind: str | None = _option(
        None, "What the label holds. Without it, its values decide.", "classes", "number", "tags"
    )
    split_column: str | None = _option(
        None, "Column that says train, val or test: of the nodes, or of the edges to test on."
    )
    split_by: str | None = _option(
        None,
        "Node column to split by: dates or numbers, oldest first, or groups, kept whole. "
        "For molecules, also scaffold.",
    )
    text: str | None = _option(None, "Node columns of free text to encode, separated by commas.")
    ignore: str | None = _option(None, "Columns that no model may read, separated by commas.")
    missing: str | None = _option(
        None, "Words that mean blank in the label and in edge ends, separated by commas."
    )
    directed: bool = _option(False, "Keep direction: in a row a,b only a aggregates b.")
    repeats: str = _option(
        "auto",
        "How rows that join the same nodes become one edge. Without weights, sum counts them.",
        *("auto", "first", "sum", "mean", "max"),
    )
    negative_weights: str = _option(
        "drop", "Drop rows of negative weight, or use the absolute value.", "drop", "absolute"
    )
    keep_nodes: str = _option(
        "all",
        "Keep all nodes, those listed in the node table, those linked by an edge, or only "
        "those that are both.",
        *("all", "listed", "linked", "both"),
    )
    bins: int | None = _option(None, "Cut a numeric label into this many equally large classes.")
    as_classes: bool = _option(False, "The same as --label-kind classes.")
    separator: str | None = _option(None, "Field separator: one character, tab or space.")
    encoding: str | None = _option(None, "Encoding of text that is not UTF-8, such as cp1252.")
    decimal: str | None = _option(
        None, "Decimal mark of text tables. With comma, 7.185 is 7185.", "point", "comma"
    )
    day_first: bool | None = _option(None, "Whether 01/02/2024 is the first of February.")
    edge_header: bool | None = _option(None, "Whether the edge table has a row of column names.")
    node_header: bool | None = _option(None, "Whether the node table has a row of column names.")

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata.get("choices")
            if choices and value not in (*choices, option.default):
                raise _invalid(option.name, value, f"one of {', '.join(choices)}")
            if not isinstance(value, option.type):  # type: ignore[arg-type]
                kind = getattr(option.type, "__name__", option.type)
                raise _invalid(option.name, value, f"of the type {kind}")
        if self.bins is not None and self.bins < 2:
            raise _invalid("bins", self.bins, "at least 2")
        if self.bins and self.as_classes:
            raise InputError("Give --bins or --as-classes, not both.")
        if (self.bins or self.as_classes) and self.label_kind not in (None, "classes"):
            raise InputError("--bins and --as-classes make classes. Leave out --label-kind.")
        if self.split_by and self.split_column:
            raise InputError("Give --split-by or --split-column, not both.")

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        if unknown := sorted(keywords.keys() - set(known)):
            raise InputError(f"There is no option {unknown[0]}. Choose from {', '.join(known)}.")
        for option in ("bins", "id_shift"):
            if isinstance(keywords.get(option), Integral):
                keywords = keywords | {option: int(keywords[option])}
        for option in ("ignore", "missing", "text", "label", "kinds", "link_by", "keys"):
            if isinstance(words := keywords.get(option), list | tuple | set):
                keywords = keywords | {option: ",".join(map(str, words))}
        return cls(**keywords)

    @property
    def blanks(self) -> tuple[str, ...]:
        return tuple(several(self.missing))

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in values if value != option.default}


def several(given: str | None, known: Collection[str] = ()) -> list[str]:
    """The words of a list. One of the ``known`` names may itself have commas."""
    words = [str(given)] if given in known else map(str.strip, (given or "").split(","))
    return list(dict.fromkeys(filter(None, words)))


def flag(option: str) -> str:
    """An option as messages name it."""
    return f"--{option.replace('_', '-')}"


def _invalid(option: str, value: object, wanted: str) -> InputError:
    return InputError(f"The value of {flag(option)} must be {wanted}, not {value!r}.")
