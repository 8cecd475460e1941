"""What a model of facts is asked: rows of a head and a relation, perhaps with a tail."""

from warnings import warn

import numpy as np
import pandas as pd

from gcn_core.loading.notes import listed
from gcn_core.system.errors import InputError
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph


def of(asked: Graph, trained: Graph, head: str | None) -> pd.DataFrame:
    """The distinct rows, each with a ``note`` on what the model does not know of it.

    In a graph without relations, each edge is read as a head and a relation.
    """
    rows = asked.arcs
    first, second = (asked.ids[end] for end in rows.ends)
    if rows.relation is not None:
        relation = np.array(asked.relations)[rows.relation]
        table = pd.DataFrame({"head": first, "relation": relation, "tail": second})
    elif first.isin(trained.relations).sum() > second.isin(trained.relations).sum():
        table = pd.DataFrame({"head": second, "relation": first})
    else:
        table = pd.DataFrame({"head": first, "relation": second})
    table = table.drop_duplicates()
    if head is not None and (table := table[table["head"] == str(head)]).empty:
        raise InputError(f"No row has the head {str(head)!r}.")
    notes, faults = np.full(len(table), "", object), list[str]()
    for name in reversed(table.columns):
        unknown = ~table[name].isin(trained.relations if name == "relation" else trained.ids)
        notes[unknown] = f"unknown {name}"
        if unknown.any():
            faults.insert(0, f"no {name} {listed(table[name][unknown].unique())}")
    if faults and (notes != "").all():
        raise InputError(
            f"The model knows {' and '.join(faults)}. Give rows of a head and a relation, such as "
            f"{trained.ids[0]!r} and {trained.relations[0]!r}."
        )
    if faults:
        warn(f"The model knows {' and '.join(faults)}. Those rows have no answer.", stacklevel=5)
    return table.assign(note=notes.astype(str)).reset_index(drop=True)


def positions(table: pd.DataFrame, trained: Graph) -> Ints:
    """Shape (3, rows): head, tail and relation, with −1 for what is unknown or absent."""
    head, tail = (
        trained.ids.get_indexer(table.get(end, table["head"])) for end in ("head", "tail")
    )
    return np.stack([head, tail, pd.Index(trained.relations).get_indexer(table["relation"])])
