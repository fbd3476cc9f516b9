"""The logistic likelihood. With its intercept profiled out, it has the form of Cox's with one risk set."""

from math import exp, inf, log

import numpy as np

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.linear import products
from sabn_lib.scores.risk_sets import RiskSets

REACH = 200.0  # of log odds: how far one search may move the intercept before the odds are made afresh
MOST_SEARCHES = 100


@compiled()
def _shift_intercept(odds: np.ndarray, weight: np.ndarray, observed: float) -> float:
    """What makes expected and observed events agree: Newton's method, kept inside a bracket."""
    shift, low, high = 0.0, -REACH, REACH
    for _ in range(200):
        expected, slope, factor = 0.0, 0.0, exp(shift)
        for i in range(len(odds)):
            spared = 1 / (1 + factor * odds[i])
            expected += weight[i] * factor * odds[i] * spared
            slope += weight[i] * (factor * odds[i] * spared) * spared
        excess = expected - observed
        if excess * excess <= 1e-8 * slope * slope:
            return shift - excess / slope if slope > 0 else shift
        low, high = (low, shift) if excess > 0 else (shift, high)
        shift -= excess / slope
        if not low < shift < high:
            shift = (low + high) / 2
    return shift  # the bracket has shrunk to rounding error


@compiled()
def _fit_patients(
    log_odds: np.ndarray,
    odds: np.ndarray,
    shift: float,
    event: np.ndarray,
    weight: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """The part of the log-likelihood that is linear. ``odds`` become those of the less likely outcome."""
    value = total = leftover = 0.0
    residual, curvature, factor = slopes[0], slopes[1], exp(shift)
    for i in range(len(odds)):
        sign, own = 2 * event[i] - 1, factor * odds[i]
        margin, small = sign * (log_odds[i] + shift), own if own < 1 else 1 / own
        likelier = 1 / (1 + small)
        odds[i], curvature[i] = small, weight[i] * small * likelier * likelier
        residual[i] = weight[i] * sign * (small if margin > 0 else 1.0) * likelier
        value += weight[i] * (0.0 if margin > 0 else margin)
        total, leftover = total + curvature[i], leftover + residual[i]
    # What error is left in the intercept would swamp the tiny gradient of a separating column.
    for i in range(len(odds)):
        residual[i] -= leftover / total * curvature[i]
    return value


class LogisticPeriod:
    """A binary outcome, with the methods and attributes of ``CoxPeriod``."""

    def __init__(self, risk_sets: RiskSets) -> None:
        self.events, self._event, self._weight = risk_sets.events, risk_sets.event, risk_sets.weight
        self._observed = float(self._weight[risk_sets.events[:, 0]].sum())
        self._intercept = log(self._observed / (self._weight.sum() - self._observed))
        self.residual, self.curvature = self._slopes = np.empty((2, len(self._event)))

    def evaluate(self, predictor: np.ndarray) -> float:
        low, high = -inf, inf
        for _ in range(MOST_SEARCHES):
            log_odds = predictor + self._intercept
            odds = np.exp(np.minimum(np.maximum(log_odds, -2 * REACH), 2 * REACH))
            shift = _shift_intercept(odds, self._weight, self._observed)
            if abs(shift) < REACH / 2:
                break
            # Far off, as under separation: halve the range in which the intercept must lie.
            low = max(low, self._intercept if shift > 0 else -predictor.max() - REACH)
            high = min(high, self._intercept if shift < 0 else -predictor.min() + REACH)
            self._intercept = (low + high) / 2
        self._intercept += shift
        value = _fit_patients(log_odds, odds, shift, self._event, self._weight, self._slopes)
        return value - np.einsum("i,i", self._weight, np.log1p(odds, odds))

    def differentiate(self, weights: np.ndarray | None = None) -> None:
        """``evaluate`` has done it."""

    @property
    def baseline(self) -> np.ndarray:
        return np.array([self._intercept])

    def fill_means(self, design: np.ndarray, columns: np.ndarray, means: np.ndarray) -> None:
        means[:, 0] = products(design, columns, self.curvature) / np.sqrt(self.curvature.sum())
