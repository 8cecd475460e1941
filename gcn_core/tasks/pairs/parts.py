"""Three ways to divide links or facts among the parts. Each gives a ``Split``."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gcn_core.tasks.terms import TEST, TRAIN, VAL, Split


def by_lot(count: int, rng: np.random.Generator) -> Split:
    place = rng.permutation(count) / max(count, 1)
    return Split(np.select([place < 0.05, place < 0.15], [VAL, TEST], TRAIN), "85/5/10")


def by_time(first_times: pd.Series) -> Split:
    """The latest are tested. Equal times stay together."""
    later = 1 - first_times.rank(method="max").to_numpy() / len(first_times)
    return Split(np.select([later < 0.1, later < 0.15], [TEST, VAL], TRAIN), "85/5/10 by time")


def by_test_file(known: NDArray[np.bool], rng: np.random.Generator) -> Split:
    """Those are ``known`` that also occur outside the test file."""
    parts = np.full(len(known), TEST)
    parts[known] = np.where(rng.random(known.sum()) < 0.05, VAL, TRAIN)
    return Split(parts, "the test file, and 5% of the rest to validate")
