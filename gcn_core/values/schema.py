"""How a graph's tables were read, by column names, so that new files can be read alike."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Schema:
    """Plain JSON, which is saved with a run."""

    roles: dict[str, str] = field(default_factory=dict)
    """The column for ``source``, ``weight``, ``id`` and so on; empty where there was none."""
    options: dict[str, Any] = field(default_factory=dict)
    """The other options of ``read`` that shaped the graph."""
    node_kinds: dict[str, str] = field(default_factory=dict)
    """What each node column holds, unless that is numbers."""
    edge_kinds: dict[str, str] = field(default_factory=dict)
    repeats: str = ""
    """What ``repeats=auto`` came to for rows without weights: ``count`` or ``first``."""
    dates: tuple[str, ...] = ()
    """The node columns that seem to say when a node came to be."""

    @property
    def undated_split(self) -> str:
        """The warning for a random split of nodes that have dates; empty if they have none."""
        if not self.dates:
            return ""
        return (
            f"The column {self.dates[0]!r} dates the rows, but the split is random, so the model "
            "learns from the future and may score higher than it will on later rows. To test on "
            f"the latest, name that column with --split-by."
        )
