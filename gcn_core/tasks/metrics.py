"""The scores, and how each is compared and written. One that the labels leave undefined is NaN."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gcn_core.tasks.ranking import ndcg, recall
from gcn_core.values.arrays import Floats, Ints


@dataclass(frozen=True)
class Metric:
    name: str
    """Its key in scores, JSON and saved runs."""
    title: str
    measure: Callable[[Any, Any], float]
    """From the truth and the model's answer, in the form that its task or target gives them."""
    higher_is_better: bool = True
    share: bool = True
    """Whether it runs from 0 to 1, and is written as a percentage."""

    def merit(self, value: float) -> float:
        """A key to rank scores by: the better is the higher, and NaN is the lowest."""
        return -math.inf if math.isnan(value) else self.lead(value, 0)

    def lead(self, first: Any, second: Any) -> Any:
        """By how much the first score is the better."""
        return first - second if self.higher_is_better else second - first

    def write(self, value: float) -> str:
        if math.isnan(value):
            return "undefined"
        return f"{value:.1%}" if self.share else write_number(value)

    def write_lead(self, size: float, margin: float) -> str:
        if math.isnan(size + margin):
            return "these cases cannot tell them apart"
        if self.share:
            return f"{100 * size:+.1f} ± {100 * margin:.1f} points"
        return f"{size:+.3g} ± {margin:.2g}"


def write_number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.3g}".rstrip(".")


def confusion(y: Ints, predicted: Ints, classes: int) -> Ints:
    """Counts with the true class in rows and the predicted one in columns."""
    return np.bincount(y * classes + predicted, minlength=classes**2).reshape(classes, classes)


def per_class(counts: pd.DataFrame) -> pd.DataFrame:
    """Size, recall and precision of each class, from its confusion counts."""
    hits, size = np.diag(counts), counts.sum(axis=1)
    table = {"count": size, "recall": hits / size, "precision": hits / counts.sum(axis=0)}
    return pd.DataFrame(table, counts.index)


def accuracy(y: Ints, predicted: Ints) -> float:
    return float(np.count_nonzero(predicted == y) / len(y))


def macro_f1(y: Ints, predicted: Ints) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    classes = max(y.max(), predicted.max()) + 1
    hits = np.bincount(y[y == predicted], minlength=classes)
    total = np.bincount(y, minlength=classes) + np.bincount(predicted, minlength=classes)
    return float(np.mean(2 * hits[total > 0] / total[total > 0]))


def _curve(positive: Ints, score: Floats) -> tuple[Floats, Ints, Ints]:
    """Distinct scores from high to low, with the true and false positives at or above each."""
    levels, level = np.unique(-score, return_inverse=True)
    true = np.bincount(level, positive).cumsum().astype(int)
    return -levels, true, np.bincount(level).cumsum() - true


def roc_auc(positive: Ints, score: Floats) -> float:
    """The share of pairs of a positive and a negative that are in order. A tie counts half."""
    hits, others = np.sort(score[positive > 0]), np.sort(score[positive == 0])
    if not (len(hits) and len(others)):
        return np.nan
    below = sum(others.searchsorted(hits, side).sum() for side in ("left", "right"))
    return float(below / 2 / (len(hits) * len(others)))


def average_precision(positive: Ints, score: Floats) -> float:
    _, true, false = _curve(positive, score)
    if not true[-1]:
        return np.nan
    return float(np.diff(true, prepend=0) @ (true / (true + false)) / true[-1])


def best_threshold(positive: Ints, score: Floats) -> float:
    """The lowest score to call positive that gives the positive class its highest F1."""
    levels, true, false = _curve(positive, score)
    return float(levels[np.argmax(true / (true + false + true[-1]))])


def r2(y: Floats, predicted: Floats) -> float:
    """The share of the variance that is explained: 0 for the mean, and less for worse."""
    return float(1 - np.mean((y - predicted) ** 2) / y.var()) if np.ptp(y) else np.nan


def mae(y: Floats, predicted: Floats) -> float:
    return float(np.abs(y - predicted).mean())


def rmse(y: Floats, predicted: Floats) -> float:
    return float(np.sqrt(np.mean((y - predicted) ** 2)))


METRICS = (
    Metric("accuracy", "accuracy", accuracy),
    Metric("macro_f1", "macro-F1", macro_f1),
    Metric("roc_auc", "ROC-AUC", roc_auc),
    Metric("ap", "average precision", average_precision),
    Metric("r2", "R²", r2, share=False),
    Metric("r2_log", "R² of the logarithm", r2, share=False),
    Metric("mae", "MAE", mae, higher_is_better=False, share=False),
    Metric("rmse", "RMSE", rmse, higher_is_better=False, share=False),
    Metric("precision", "precision", lambda _, listed: float(listed.mean(dtype=float))),
    Metric("mrr", "MRR", lambda _, ranks: float((1 / ranks).mean(dtype=float)), share=False),
    Metric("hits", "Hits", lambda _, ranks: float((ranks <= 10).mean())),
    Metric("recall", "Recall", lambda relevant, hits: float(recall(hits, relevant).mean())),
    Metric("ndcg", "NDCG", lambda relevant, hits: float(ndcg(hits, relevant).mean())),
)


@cache
def metric_named(name: str) -> Metric:
    """A ranking's metric carries the length of its lists, as in ``recall@20``."""
    stem, at, length = name.partition("@")
    metric = {metric.name: metric for metric in METRICS}[stem]
    return replace(metric, name=name, title=f"{metric.title}{at}{length}")
