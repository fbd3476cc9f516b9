"""A Cox model with a baseline hazard of its own for each group of patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sabn_lib.scores import Likelihood, Newton, RiskSets, evaluate, risk_order, survival_risk_sets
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


class _Joint:
    """The product of the strata's likelihoods."""

    def __init__(self, parts: list[Likelihood]) -> None:
        self._parts, self.n_events = parts, sum(part.n_events for part in parts)

    def evaluate(self, design: list[np.ndarray], coefficients: np.ndarray) -> float:
        return sum(part.evaluate(own, coefficients) for part, own in zip(self._parts, design, strict=True))

    def gradient(self) -> np.ndarray:
        return np.sum([part.gradient() for part in self._parts], axis=0)

    def information(self) -> np.ndarray:
        return np.sum([part.information() for part in self._parts], axis=0)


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
            joint = _Joint([Likelihood(self._columns, each.risk_sets) for each in self._strata.values()])
            newton = Newton(joint, shrinkage(len(matrix), joint.n_events))
            matrices = [each.matrix for each in self._strata.values()]
            self.coefficients = newton.maximize(matrices, self.coefficients).coefficients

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
