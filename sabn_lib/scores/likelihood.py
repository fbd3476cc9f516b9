"""A model's likelihood, Cox's or the logistic, and its derivatives.

A design has one *row per column of the model* and is standardised, and ``columns`` picks a model from it, so
nothing is copied between fits. Either information is a weighted X'X less the outer products of the risk
sets' means.
"""

from bisect import bisect
from itertools import pairwise

import numpy as np

from sabn_lib.scores.cox import CoxPeriod
from sabn_lib.scores.linear import add_columns, add_gram, fill_products, products, whiten, whitener
from sabn_lib.scores.logistic import LogisticPeriod
from sabn_lib.scores.risk_sets import RiskSets

PIVOT_TOLERANCE = 1e-10  # per event: less information than this marks a dependent column


class Likelihood:
    """After ``evaluate``, every other method describes the likelihood at those coefficients.

    A column may act only early in follow-up: ``first[j]``, which rises with j, is the first event on which
    column j acts, counted from the latest. Cox's likelihood is a product over events, so each period
    between two such changes is an ordinary model. ``spans`` has the columns that begin to act in each.
    """

    periods: list[CoxPeriod | LogisticPeriod]

    def __init__(self, columns: np.ndarray, risk_sets: RiskSets, first: np.ndarray | None = None) -> None:
        self.columns, self.n_events = columns, len(risk_sets.events)
        firsts = [0] * len(columns) if first is None else first.tolist()
        starts = sorted({0, *firsts})
        self.spans = [slice(*ends) for ends in pairwise([0, *(bisect(firsts, start) for start in starts)])]
        if risk_sets.timed:
            self.periods = [CoxPeriod(risk_sets, *ends) for ends in pairwise([*starts, self.n_events])]
        else:
            self.periods = [LogisticPeriod(risk_sets)]
        self._n_sets = self.n_events if risk_sets.timed else 1
        self._parts = [
            (span, columns[span], period) for span, period in zip(self.spans, self.periods, strict=True)
        ]

    def evaluate(self, design: np.ndarray, coefficients: np.ndarray, differentiate: bool = True) -> float:
        """The log-likelihood. Without ``differentiate``, no derivative may be asked for."""
        self._design, predictor, value = design, np.zeros(design.shape[1]), 0.0
        for span, columns, period in self._parts:
            add_columns(design, columns, coefficients[span], predictor)
            value += period.evaluate(predictor)
            if differentiate:
                period.differentiate()
        return value

    def _from_each_period(self, name: str) -> list[np.ndarray]:
        """Each patient's total over a period and the earlier ones, so that a column is read only once."""
        totals = [getattr(self.periods[-1], name)]
        for period in self.periods[-2::-1]:
            own = getattr(period, name)
            totals.insert(0, totals[0].copy())
            totals[0][: len(own)] += own
        return totals

    def gradient(self) -> np.ndarray:
        """The slope in each coefficient."""
        found = np.empty(len(self.columns))
        for (span, columns, _), residual in zip(self._parts, self._from_each_period("residual"), strict=True):
            fill_products(self._design, columns, residual, found[span])
        return found

    @property
    def baseline(self) -> np.ndarray:
        """At each event, latest first, the log hazard of a patient whose predictor is zero; or log odds."""
        return np.concatenate([period.baseline for period in self.periods])

    def _fill_means(self, means: np.ndarray, outside: np.ndarray | None) -> np.ndarray:
        for span, _, period in self._parts:
            columns = self.columns[: span.stop] if outside is None else outside
            period.fill_means(self._design, columns, means[: len(columns)])
        return means

    def means(self, outside: np.ndarray | None = None) -> np.ndarray:
        """The risk-weighted mean at each event of each of the model's columns, or of some ``outside`` it."""
        return self._fill_means(
            np.zeros((len(self.columns if outside is None else outside), self._n_sets)), outside
        )

    def information(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The lower triangle of minus the Hessian. With one period, it may put ``weights`` on its events."""
        if weights is not None:
            self.periods[0].differentiate(weights)
        return self._information(self.means(), -np.ones(self._n_sets) if weights is None else -weights)

    def _information(self, means: np.ndarray, by_event: np.ndarray) -> np.ndarray:
        places = np.arange(len(self.columns))
        matrix, low, high = np.zeros((len(places), len(places))), np.zeros(len(places), int), places + 1
        for (span, columns, _), weight in zip(self._parts, self._from_each_period("curvature"), strict=True):
            add_gram(self._design, columns, self.columns, weight, matrix[span], low, high[span])
        add_gram(means, places, places, by_event, matrix, low, high)
        return matrix

    def score_tests(self, outside: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Each ``outside`` column's score as a z-value, given the model and the earlier columns of its block.

        ``depth`` is each one's place in its block. A column that adds nothing gets NaN.
        """
        design, size, tolerance = self._design, len(self.columns), PIVOT_TOLERANCE * self.n_events
        means, minus = np.zeros((size + len(outside), self._n_sets)), -np.ones(self._n_sets)
        self._fill_means(means[:size], None)
        self._fill_means(means[size:], outside)
        places, curvatures = np.arange(len(outside)), self._from_each_period("curvature")
        shared = np.zeros((size, len(outside)))
        for (span, columns, _), weight in zip(self._parts, curvatures, strict=True):
            add_gram(design, columns, outside, weight, shared[span])
        add_gram(means, np.arange(size), size + places, minus, shared)
        inverse = whitener(self._information(means, minus), tolerance=tolerance)
        explained = shared.T @ inverse.T

        own, block = np.zeros((len(outside), depth.max(initial=0) + 1)), (places - depth, places + 1)
        add_gram(design, outside, outside, curvatures[0], own, *block)
        add_gram(means, size + places, size + places, minus, own, *block)
        add_gram(explained, places, places, -np.ones(size), own, *block)
        scores = products(design, outside, self._from_each_period("residual")[0])
        scores -= explained @ (inverse @ self.gradient())
        whiten(own, depth, tolerance, scores[:, None])
        return np.where(own[places, depth] > 0, scores, np.nan)


def evaluate(
    design: np.ndarray,
    columns: np.ndarray,
    risk_sets: RiskSets,
    coefficients: np.ndarray,
    first: np.ndarray | None = None,
) -> Likelihood:
    """The likelihood at these coefficients."""
    likelihood = Likelihood(columns, risk_sets, first)
    likelihood.evaluate(design, coefficients)
    return likelihood


def null_information(design: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    """The information among all columns when none has an effect, as a lower triangle."""
    return evaluate(design, np.arange(len(design)), risk_sets, np.zeros(len(design))).information()


def independent_columns(information: np.ndarray, columns: np.ndarray, risk_sets: RiskSets) -> np.ndarray:
    """These columns, in increasing order, less those that the outcome cannot tell from earlier ones."""
    part, size = information.take(columns, 0).take(columns, 1), len(columns)
    whiten(part, np.arange(size), PIVOT_TOLERANCE * len(risk_sets.events), np.empty((size, 0)))
    return columns[part.diagonal() > 0]
