"""A Cox model with a baseline hazard of its own for each group of patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from sabn_lib.scores import RiskSets, derivatives, evaluate, risk_order, survival_risk_sets, symmetric
from sabn_lib.search import shrinkage

DECISIVE_LOG_RATIO = 30  # beyond this log hazard ratio, every chance has rounded to 0 or 1
CERTAIN = 1 - 1e-12  # stands for a chance of one, whose hazard is infinite


class Baseline(NamedTuple):
    """A step of hazard for each event in a group, the earliest first."""

    times: np.ndarray
    steps: np.ndarray  # for a patient whose hazard ratio is one
    crude: np.ndarray  # ignoring the features: exp(-crude.cumsum()) is Kaplan-Meier's curve


class _Stratum(NamedTuple):
    matrix: np.ndarray
    risk_sets: RiskSets
    event_times: np.ndarray


def _ratio(log_ratio: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(log_ratio, -DECISIVE_LOG_RATIO, DECISIVE_LOG_RATIO))


class StratifiedCox:
    """The groups share their coefficients. A slight ridge keeps those finite however few the events."""

    def __init__(
        self, matrix: np.ndarray, groups: Sequence[np.ndarray], event: np.ndarray, time: np.ndarray
    ) -> None:
        self._columns, self._strata = np.arange(len(matrix)), {}
        for group, members in enumerate(groups):
            if event[members].any():
                rows = members[risk_order(event[members], time[members])]
                risk_sets = survival_risk_sets(event[rows], time[rows])
                self._strata[group] = _Stratum(matrix.take(rows, axis=1), risk_sets, time[rows[event[rows]]])
        self.coefficients = np.zeros(len(matrix))
        if len(matrix) and self._strata:
            self._maximize(int(event.sum()))

    def _maximize(self, n_events: int) -> None:
        columns, throughout = self._columns, np.zeros_like(self._columns)
        ridge, strata = shrinkage(len(columns), n_events), self._strata.values()

        def loss(at: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = ridge * at @ at / 2, ridge * at
            for matrix, risk_sets, _ in strata:
                point = evaluate(matrix, columns, risk_sets, at)
                value, slope = value - point.log_likelihood, slope - matrix @ point.residual
            return value / n_events, slope / n_events

        def curvature(at: np.ndarray) -> np.ndarray:
            parts = [derivatives(m, columns, throughout, sets, at, throughout)[1] for m, sets, _ in strata]
            return (symmetric(np.sum(parts, axis=0)) + ridge * np.eye(len(at))) / n_events

        found = minimize(loss, self.coefficients, method="trust-exact", jac=True, hess=curvature, tol=1e-6)
        if not found.success:
            raise RuntimeError(f"A stratified Cox fit to {n_events} events did not converge: {found.message}")
        self.coefficients = found.x

    def ratios(self, matrix: np.ndarray) -> np.ndarray:
        """Each patient's hazard ratio."""
        return _ratio(self.coefficients @ matrix)

    def baseline(self, group: int) -> Baseline:
        """Efron's steps, stretched so that with no features they give Kaplan-Meier's curve exactly."""
        if group not in self._strata:
            return Baseline(*np.empty((3, 0)))
        matrix, risk_sets, times = self._strata[group]
        fitted, null = (
            evaluate(matrix, self._columns, risk_sets, at).baseline[::-1]
            for at in (self.coefficients, 0 * self.coefficients)
        )
        crude = -np.log1p(-np.minimum(np.exp(null), CERTAIN))
        return Baseline(times[::-1], crude * _ratio(fitted - null), crude)
