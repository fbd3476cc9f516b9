"""Maximise a likelihood by Newton's method."""

from collections.abc import Callable
from math import inf, isfinite
from typing import Any, NamedTuple, Protocol

import numpy as np

from sabn_lib.scores.likelihood import Likelihood
from sabn_lib.scores.linear import whitener
from sabn_lib.scores.risk_sets import RiskSets

MOST_STEPS = 500
MOST_HALVINGS = 50
GAIN_TOLERANCE = 1e-12  # per event: a Newton step that promises less log-likelihood is the last, unchecked
ROUNDING_GAIN = 1e-4  # log-likelihood that rounding may put out of reach in a badly scaled model
LEAST_RIDGE = 1e-10  # per event: keeps a separating column finite, and moves no other fit noticeably
SLOW = 30  # a step that cuts the promised gain by less than this factor calls for a fresh information


class ConvergenceError(RuntimeError):
    """The solver did not reach the maximum, so no likelihood is reported."""


class Fit(NamedTuple):
    """A maximised likelihood, less its penalty, and the coefficients of the standardised columns."""

    log_likelihood: float
    coefficients: np.ndarray


Solver = Callable[[np.ndarray, np.ndarray, RiskSets, float, np.ndarray], Fit]


class Objective(Protocol):
    """What ``Newton`` needs of a ``Likelihood``."""

    n_events: int

    def evaluate(self, design: Any, coefficients: np.ndarray) -> float: ...
    def gradient(self) -> np.ndarray: ...
    def information(self) -> np.ndarray: ...


class Newton:
    """Maximises a log-likelihood less ``ridge`` x half the squared norm, with step halving.

    The information costs several gradients, so the last one serves for as long as it converges quickly: in
    this fit, and in the next on a design that differs little. It is held as ``inverse``, a W for which W'W
    inverts it, and a first one may come from a similar model.
    """

    def __init__(self, objective: Objective, ridge: float) -> None:
        self._objective, self._ridge = objective, max(ridge, LEAST_RIDGE * objective.n_events)
        self.inverse = np.empty(0)

    def use(self, information: np.ndarray) -> None:
        """Take the next steps by this information."""
        self.inverse = whitener(information, self._ridge)

    def _value(self, design: Any, at: np.ndarray) -> float:
        return self._objective.evaluate(design, at) - self._ridge * at.dot(at) / 2

    def maximize(self, design: Any, start: np.ndarray, tolerance: float = 0.0) -> Fit:
        """The fit. It may stop once a step promises less log-likelihood than ``tolerance``."""
        objective, at, value = self._objective, start, self._value(design, start)
        tolerance = max(tolerance, GAIN_TOLERANCE * objective.n_events)
        gain = inf if self.inverse.size else 0.0  # the last step's; zero asks for a fresh information
        for _ in range(MOST_STEPS if isfinite(value) else 0):
            gradient, is_fresh = objective.gradient() - self._ridge * at, True
            if gain:
                z = self.inverse.dot(gradient)
                is_fresh = z.dot(z) / 2 >= max(gain / SLOW, tolerance)
            if is_fresh:
                self.use(objective.information())
                z = self.inverse.dot(gradient)
            gain, step = z.dot(z) / 2, z.dot(self.inverse)
            if gain < tolerance:
                return Fit(value + gain, at + step)
            promised = gain
            for _ in range(MOST_HALVINGS):
                if (reached := self._value(design, trial := at + step)) > value:
                    at, value = trial, reached
                    break
                step, gain = step / 2, 0.0
            else:  # no step helps, which is success only if next to nothing was left to gain
                if is_fresh and promised < ROUNDING_GAIN:
                    return Fit(value, at)
                if is_fresh:
                    break
                self._value(design, at)
        raise ConvergenceError(
            f"A model with {len(at)} columns and {objective.n_events} events did not converge."
        )


def without_columns(
    inverse: np.ndarray, coefficients: np.ndarray, kept: list[int], dropped: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """A smaller model's ``inverse``, and its peak, extrapolated from each row of coefficients."""
    rest, gone = inverse.take(kept, axis=1), inverse.take(dropped, axis=1)
    scaling = whitener(gone.T.dot(gone)).T
    basis = gone.dot(scaling)
    shared = basis.T.dot(rest)
    pull = coefficients.take(dropped, axis=1).dot(scaling).dot(shared)
    return rest - basis.dot(shared), coefficients.take(kept, axis=1) - pull


def maximize(
    design: np.ndarray, columns: np.ndarray, risk_sets: RiskSets, penalty: float, start: np.ndarray
) -> Fit:
    """Maximise the log-likelihood less ``penalty`` x patients x half the squared norm, as lifelines does.

    A constant column gets zero, and collinear ones share an effect. A separating column's coefficient grows
    until the likelihood is at its limit.
    """
    return Newton(Likelihood(columns, risk_sets), penalty * len(risk_sets.event)).maximize(design, start)
