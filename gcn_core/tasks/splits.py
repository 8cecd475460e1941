"""Which labelled cases train the model, which choose among models, and which are kept to test."""

import numpy as np
from numpy.typing import NDArray

from gcn_core.settings.config import Config
from gcn_core.system.errors import InputError
from gcn_core.tasks.terms import TEST, TRAIN, VAL, Split
from gcn_core.values.arrays import Ints
from gcn_core.values.graph import Graph


def by_class(y: Ints, own: Ints | None, config: Config) -> Split:
    """The data's ``own`` split if there is one and the settings allow it, or else a drawn one."""
    rng = np.random.default_rng(config.split_seed)
    if config.split == "auto" and own is not None:
        return _complete(np.where(y >= 0, own, -1), y, rng)

    parts = np.full(len(y), -1)
    for members in _shuffled_classes(y, y >= 0, rng):
        size = len(members)
        if config.split == "per-class":  # A small class keeps a member each to validate and test.
            train = min(config.per_class, max(size - 2, 1))
            val = (size - train + 2) // 3
        else:
            train = 1 if size <= 3 else round(0.6 * size)
            val = (size - train + 1) // 2
        parts[members] = np.repeat([TRAIN, VAL, TEST], [train, val, size - train - val])
    if config.split == "per-class":
        return Split(parts, f"{config.per_class} a class to train, the rest 1 : 2")
    return Split(parts, "60/20/20 by class")


def split_column(graph: Graph, config: Config) -> str:
    """The column of dates or groups that the split was made by, if any."""
    return graph.split_by if config.split == "auto" else ""


def named(split: Split, graph: Graph, config: Config) -> Split:
    if column := split_column(graph, config):
        return split._replace(name=f"by {column!r}")
    if graph.outcome:
        return split._replace(name=split.name.replace(" by class", ", balanced over the label"))
    return split


def folds(y: Ints, config: Config) -> list[Split]:
    """Stratified folds. Each is the test part once, and the next one then validates."""
    count, labelled = config.folds, np.count_nonzero(y >= 0)
    if labelled < count:
        raise InputError(f"{labelled} labelled graphs cannot fill {count} folds. Lower folds.")
    fold = _dealt(y, count, config.split_seed)
    return [
        Split(
            np.select([fold < 0, fold == k, fold == (k + 1) % count], [-1, TEST, VAL], TRAIN),
            f"fold {k + 1} of {count}, by class",
        )
        for k in range(count)
    ]


def every_label(y: Ints, count: int, seed: int) -> list[Split]:
    """Stratified folds without a test part. Each validates once, while the others train."""
    count = min(count, int(np.count_nonzero(y >= 0)))
    fold = _dealt(y, count, seed)
    return [
        Split(np.select([fold < 0, fold == k], [-1, VAL], TRAIN), f"final fold {k + 1}")
        for k in range(count)
    ]


def _dealt(y: Ints, count: int, seed: int) -> Ints:
    """Each labelled case's fold, dealt like cards, class after class; −1 for the others."""
    cases = np.concatenate(_shuffled_classes(y, y >= 0, np.random.default_rng(seed)))
    fold = np.full(len(y), -1)
    fold[cases] = np.arange(len(cases)) % count
    return fold


def rotations(split: Split, y: Ints, count: int) -> list[Split]:
    """Splits of the same sizes, in which other training cases validate. Test cases stay out."""
    rng, found = np.random.default_rng(0), [split.parts.copy() for _ in range(count)]
    trained = split.parts == TRAIN
    for members in _shuffled_classes(y, trained | (split.parts == VAL), rng):
        ring = members[np.argsort(trained[members], kind="stable")]
        size = np.count_nonzero(~trained[members])
        for turn, parts in enumerate(found, 1):
            parts[ring] = TRAIN
            parts[np.roll(ring, -turn * min(size, len(ring) - size))[:size]] = VAL
    return [split._replace(parts=parts) for parts in found]


def _complete(parts: Ints, y: Ints, rng: np.random.Generator) -> Split:
    """The data's own split, with a fifth of its training part moved if nothing validates."""
    if not (parts == TRAIN).any():
        raise InputError(
            "The graph's split marks no labelled node as train. Mark some, or set split to random."
        )
    if (parts == VAL).any():
        return Split(parts, "the graph's own")
    for members in _shuffled_classes(y, parts == TRAIN, rng):
        parts[members[1 : 1 + max(round(len(members) / 5), 1)]] = VAL
    return Split(parts, "the graph's own, with a fifth of its training part taken to validate")


def _shuffled_classes(y: Ints, among: NDArray[np.bool], rng: np.random.Generator) -> list[Ints]:
    cases = rng.permutation(np.flatnonzero(among))
    return [cases[y[cases] == label] for label in np.unique(y[cases])]
