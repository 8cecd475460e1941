"""How far some work has come."""

from typing import NamedTuple


class Progress(NamedTuple):
    """Every result so far has one as ``progress``, for the command line's bar and the page's."""

    done: float
    total: float
    step: str = ""
    """What is going on."""

    @property
    def share(self) -> float:
        return min(self.done / self.total, 1.0) if self.total else 0.0
