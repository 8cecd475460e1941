"""Two ways from many columns to a few."""

import numpy as np

from gcn_core.values.arrays import Floats, Ints, Matrix

PICKED = 32


def leading(x: Matrix, count: int) -> Floats:
    """Right singular vectors, as columns. They are the same for every training seed."""
    from sklearn.utils.extmath import randomized_svd  # It takes a second.

    vectors = randomized_svd(x, count, n_iter=4, random_state=0)[2]
    return np.ascontiguousarray(vectors.T, np.float32)


def most_telling(x: Matrix, ideal: Floats, count: int = PICKED) -> Ints:
    """The columns whose squared correlations with the ideal outputs have the largest sum."""
    x, centred = x.astype(np.float64), ideal - ideal.mean(0, np.float64)
    covariance = x.T @ (centred / centred.std(0).clip(1e-12))
    variance = (x * x).mean(0) - x.mean(0) ** 2
    merit = (covariance**2).sum(1) / np.where(variance > 1e-12, variance, np.inf)
    return np.argsort(-merit, kind="stable")[:count]
