"""A Cox model with a baseline hazard of its own for each group of patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sabn_lib.scores import Likelihood, Newton, risk_order, survival_risk_sets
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
    likelihood: Likelihood
    event_times: np.ndarray

    def _log_steps(self, coefficients: np.ndarray) -> np.ndarray:
        self.likelihood.evaluate(self.matrix, coefficients, differentiate=False)
        return self.likelihood.baseline[::-1]

    def baseline(self, coefficients: np.ndarray) -> Baseline:
        """Efron's steps, stretched so that with no features they give Kaplan-Meier's curve exactly."""
        fitted, null = self._log_steps(coefficients), self._log_steps(0 * coefficients)
        crude = -np.log1p(-np.minimum(np.exp(null), CERTAIN))
        return Baseline(self.event_times[::-1], crude * _ratio(fitted - null), crude)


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
        columns, strata = np.arange(len(matrix)), {}
        for group, members in enumerate(groups):
            if event[members].any():
                rows = members[risk_order(event[members], time[members])]
                likelihood = Likelihood(columns, survival_risk_sets(event[rows], time[rows]))
                strata[group] = _Stratum(matrix.take(rows, axis=1), likelihood, time[rows[event[rows]]])
        self.coefficients = np.zeros(len(matrix))
        if len(matrix) and strata:
            joint = _Joint([each.likelihood for each in strata.values()])
            newton = Newton(joint, shrinkage(len(matrix), joint.n_events))
            matrices = [each.matrix for each in strata.values()]
            self.coefficients = newton.maximize(matrices, self.coefficients).coefficients
        self._baselines = {group: stratum.baseline(self.coefficients) for group, stratum in strata.items()}

    def ratios(self, matrix: np.ndarray) -> np.ndarray:
        """Each patient's hazard ratio."""
        return _ratio(self.coefficients @ matrix)

    def baseline(self, group: int) -> Baseline:
        """The group's steps of hazard, of which there are none if it had no events."""
        return self._baselines.get(group, Baseline(*np.empty((3, 0))))
