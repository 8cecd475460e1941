"""What is predicted: the split, the message graph, the batches, the loss and the evaluation."""

from functools import cache
from pkgutil import resolve_name

from gcn_core.tasks.task import Task

_CLASSES = {
    "node": "node:NodeTask",
    "link": "pairs.link:LinkTask",
    "triple": "pairs.triple:TripleTask",
    "recommend": "pairs.recommend:RecommendTask",
    "graph": "graphs:GraphTask",
}


@cache
def task_named(name: str) -> type[Task]:
    return resolve_name(f"{__name__}.{_CLASSES[name]}")
