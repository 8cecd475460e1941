"""What a reader did with its input, so that nothing is guessed or lost in silence."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Role:
    """The column that plays one part, such as ``source`` or ``label``."""

    option: str
    """The keyword of ``read`` that overrides this choice."""
    column: str | None
    reason: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """Rows, nodes or columns that were merged, dropped or added."""

    what: str
    count: int
    examples: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class LoadReport:
    """The account of one load."""

    arguments: dict[str, Any] = field(default_factory=dict)
    """What repeats the load: ``{"dataset": name}``, or the file names and options of ``read``."""
    about: str = ""
    """Source and credit, for a bundled graph."""
    counts: dict[str, int] = field(default_factory=dict)
    """Facts about the input that the graph no longer shows, such as ``edge_rows``."""
    roles: tuple[Role, ...] = ()
    changes: tuple[Change, ...] = ()
    warnings: tuple[str, ...] = ()
    previews: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The first rows of each table, by file name."""
    refusal: str = ""
    """Why training must not start, as with a label that looks like names."""
