"""Making probabilities mean what they say, and choosing how much each model counts.

All of it is fitted on out-of-fold answers: each case's, from a model that did not train on it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from gcn_core.values.arrays import Floats

SUREST = 1e-6
VOTES = 10
MOST_CASES = 50_000


class Calibration(NamedTuple):
    """Multiplies the log-odds, and shifts each class's or tag's. By default it does nothing."""

    scale: float = 1.0
    shifts: Sequence[float] = ()

    @classmethod
    def fit(cls, expected: Floats, actual: Floats, exclusive: bool) -> "Calibration":
        """By likelihood. With few labels, a standard normal prior keeps the shifts small."""
        step = 1 + len(actual) // MOST_CASES
        odds, actual = _log_odds(expected[::step], exclusive), actual[::step]
        known, actual = ~np.isnan(actual), np.nan_to_num(actual)

        def loss(x: Floats) -> tuple[float, Floats]:
            scale, shifts = x[0], x[1:]
            chances = _chances(scale * odds + shifts, exclusive).clip(1e-15, 1 - 1e-15)
            each = actual * np.log(chances)
            if not exclusive:
                each += known * (1 - actual) * np.log1p(-chances)
            # How far each is from its prior, in standard deviations. The scale's is 5.
            errors, away = known * (chances - actual), np.r_[(scale - 1) / 5, shifts]
            slope = np.r_[(errors * odds).sum() + away[0] / 5, errors.sum(axis=0) + away[1:]]
            return away @ away / 2 - each.sum(), slope

        start = np.r_[1.0, np.zeros(odds.shape[1])]
        bounds = [(1e-3, None)] + [(None, None)] * odds.shape[1]
        scale, *shifts = minimize(loss, start, jac=True, bounds=bounds).x.tolist()
        return cls(scale, shifts)

    def applied(self, expected: Floats, exclusive: bool) -> Floats:
        if not self.shifts:
            return expected
        return _chances(self.scale * _log_odds(expected, exclusive) + self.shifts, exclusive)


def _log_odds(chances: Floats, exclusive: bool) -> Floats:
    return np.log(chances.clip(SUREST)) if exclusive else logit(chances.clip(SUREST, 1 - SUREST))


def _chances(odds: Floats, exclusive: bool) -> Floats:
    return softmax(odds, axis=1) if exclusive else expit(odds)


def shares_of(models: Sequence[Floats], actual: Floats) -> Floats:
    """Each vote goes to the model that most lowers the squared error (Caruana et al. 2004)."""
    votes, total = np.zeros(len(models)), np.zeros(actual.shape)
    for count in range(1, VOTES + 1):
        errors = [np.nanmean(((total + one) / count - actual) ** 2) for one in models]
        votes[best := int(np.argmin(errors))] += 1
        total += models[best]
    return votes / VOTES


def conformal_bound(misfits: Floats, coverage: float) -> float:
    """A new case's misfit is no larger, with at least that chance, if it is like these cases."""
    place = int(np.ceil((len(misfits) + 1) * coverage))
    return float(np.sort(misfits)[place - 1]) if place <= len(misfits) else np.inf
