"""Text and tables as pages show them. Streamlit reads strings as Markdown; users' text is not."""

import re
from dataclasses import fields
from typing import Any

import pandas as pd
import streamlit as st

from gcn_core.loading.options import ReadOptions
from gcn_core.plots.tables import HEADINGS
from gcn_core.settings.config import SETTINGS
from gcn_core.tasks.metrics import metric_named

TASKS = {
    "node": "Label nodes",
    "link": "Predict links",
    "triple": "Predict facts",
    "recommend": "Recommend items",
    "graph": "Label whole graphs",
}
_CONTROLS = {
    "edges": "Edge list or graph file",
    "graph": "Edge list or graph file",
    "nodes": "Node table",
    "tables": "Or tables without an edge list",
    "link_by": "Join rows that share",
    "keys": "Corrected keys",
    "kinds": "Kinds of the two ends",
    "smiles": "SMILES column",
    "skip_relations": "Relations left out",
    "summaries": "Read along keys",
    "features": "Separate features",
    "items": "Item table",
    "test_edges": "Edges to test on",
    "task": "What for?",
    **{role: f"{role.capitalize()} column" for role in ("source", "target", "weight", "relation")},
    **{role: f"{role.capitalize()} column" for role in ("time", "id", "label")},
    "graph_id": "Graph id column",
    "label_kind": "Kind of label",
    "split_by": "Split by date or group",
    "text": "Text columns",
    "edge_features": "Edge columns as inputs",
    "directions": "In- and out-neighbours",
    "item_id": "Item id column",
    "sheet": "Edge sheet",
    "id_shift": "Shift of the node table's ids",
    "self_path": "Own weights for a node's own values",
    "dense_head": "Dense output layer",
    "hidden": "Width",
    "adjacency_norm": "Normalisation",
    "feature_norm": "Feature scaling",
    "layer_norm": "Layer normalisation",
    "skip": "Skip connection",
    "drop_edge": "Edges dropped (DropEdge)",
    "self_loops": "Self-loops",
    "input_dropout": "Dropout on the input too",
    "init": "Starting weights",
    "alpha": "Share of the first layer (α)",
    "theta": "Strength of the weights (λ)",
    "heads": "Attention heads",
    "lr": "Learning rate",
    "decay_on": "Layers with weight decay",
    "conv_decay": "Weight decay of convolutions",
    "fanout": "Neighbours sampled",
    "metric": "Score to choose by",
    "top_k": "List length",
    "per_class": "Training nodes a class",
}
_OPTIONS = {*_CONTROLS, *SETTINGS, *(option.name for option in fields(ReadOptions))}
_CHOICES = {
    option.name: option.metadata.get("choices", ())
    for option in (*SETTINGS.values(), *fields(ReadOptions))
}
_FLAG = re.compile(r"(?:the \w+ option \(|(?<![\w'\"-]))--([a-z][a-z-]*)(?:(\))| ([\w-]+))?")


def control(name: str) -> str:
    """The label of the control for a setting, a reading option or a file."""
    return _CONTROLS.get(name, name.replace("_", " ").capitalize())


def in_controls(text: str) -> str:
    """A message of the library, with each flag named as the control that stands for it here."""

    def renamed(found: re.Match[str]) -> str:
        name, closing, word = found[1].replace("-", "_"), found[2] or "", found[3]
        if name not in _OPTIONS:
            return found[0]
        label = f"“{control(name)}”"
        if word in _CHOICES.get(name, ()):
            return f"{label} set to “{TASKS[word] if name == 'task' else word}”"
        if word:
            return f"{label} {word}"
        # The bracket stays only if its opening one was no part of the match.
        return label + closing if found[0].startswith("-") else label

    return _FLAG.sub(renamed, text)


def literal(text: str) -> str:
    """Markdown that shows ``text`` as it is."""
    # Emoji codes and links are found after unescaping, so a word joiner must break them up.
    unlinked = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def message(text: str) -> str:
    """Markdown for an error, a warning or a help text of the library."""
    return literal(in_controls(text))


def score_table(table: pd.DataFrame, *plain: str, metric: str = "accuracy") -> None:
    """Show a table whose fractions are written as ``metric`` is, except in ``plain`` columns."""
    factor, format = (100, "%.1f%%") if metric_named(metric).share else (1, "%.3f")
    shares = table.select_dtypes("float").drop(columns=list(plain)) * factor
    formats: dict[Any, Any] = HEADINGS | {
        name: st.column_config.NumberColumn(HEADINGS.get(name), format=format)
        for name in shares.columns
    }
    st.dataframe(table.assign(**shares), hide_index=True, column_config=formats, placeholder="–")


def table_height(rows: int, row_height: int = 35) -> int:
    """The pixels that show so many rows below the header."""
    return 38 + rows * row_height


def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
