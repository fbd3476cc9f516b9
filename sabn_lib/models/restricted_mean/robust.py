"""Restricted means that assume no proportional hazards for the exposure.

Cox models predict the time that every patient would lose at each setting. Their errors on the patients as
observed are then regressed on the exposure and the other features, and the fitted error is added back.
That regression weights a level's patients by their inverse chance of it, or a value's by their nearness.
"""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sabn_lib.encoding import Missing
from sabn_lib.models.inference import Overlaps
from sabn_lib.models.plain import EFFECT_COMPLETIONS
from sabn_lib.models.restricted_mean.exposure import EXPOSURE, Settings, check_free, check_usable
from sabn_lib.models.restricted_mean.intervals import score_intervals
from sabn_lib.models.restricted_mean.propensity import UNLIKELY, balancing_weights, relative_chances
from sabn_lib.models.restricted_mean.time_lost import TimeLost
from sabn_lib.search import (
    CodedSample,
    FormRegression,
    Regression,
    Term,
    TrainingSet,
    shrinkage,
    usable_features,
)

EVENTS_PER_COLUMN = 10  # with so many, every number that is adjusted for gets a curve
BANDWIDTH = 2.5  # on the scale of normal scores, before it shrinks with the fifth root of the patients
CHUNK = 4096  # patients at a time, as more copies of a registry's columns would not fit in memory
MOST_WITHOUT_PEERS = 0.1
POOR_OVERLAP = "Poor overlap: for over a tenth of the patients, hardly anyone like them has this level."


class _Mean(NamedTuple):
    """A mean time lost."""

    value: float
    influence: np.ndarray  # how far each patient moves it
    shares: np.ndarray  # the weight in it of each patient's outcome


class _Correction:
    """The weighted regression of residuals on the exposure's columns and, with a slight ridge, on others."""

    def __init__(
        self, own: np.ndarray, others: np.ndarray, residuals: np.ndarray, weights: np.ndarray
    ) -> None:
        self._own, self._others, self._weights = own, others, weights
        gram = np.diag(np.r_[np.zeros(len(own)), np.ones(len(others))])
        moments = np.zeros(len(gram))
        for patients, columns in self._chunks():
            weighted = columns * weights[patients]
            gram += weighted @ columns.T
            moments += weighted @ residuals[patients]
        self._inverse = np.linalg.pinv(gram, hermitian=True)
        self._coefficients, self._errors = self._inverse @ moments, np.empty(len(residuals))
        for patients, columns in self._chunks():
            # A patient pulls the fit towards them, so their error is taken from the fit without them.
            spare = 1 - weights[patients] * np.einsum("ji,ji->i", columns, self._inverse @ columns)
            self._errors[patients] = (residuals[patients] - self._coefficients @ columns) / np.maximum(
                spare, 0.01
            )

    def _chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(self._weights), CHUNK):
            patients = slice(start, start + CHUNK)
            yield patients, np.vstack([self._own[:, patients], self._others[:, patients]])

    def apply(self, predicted: np.ndarray, own: np.ndarray, last: np.ndarray | None = None) -> _Mean:
        """The corrected mean when everyone has the exposure's columns ``own``, and any ``last`` column."""
        (of_own, of_others), others = np.split(self._coefficients, [len(own)]), self._others
        by_patient, means = predicted + own @ of_own + of_others @ others, np.r_[own, others.mean(axis=1)]
        if last is not None:
            by_patient += of_others[-1] * (last - others[-1])
            means[-1] = last.mean()
        through_own, through_others = np.split(means @ self._inverse, [len(own)])
        shares = self._weights * (through_own @ self._own + through_others @ others)
        influence = shares * self._errors + (by_patient - by_patient.mean()) / len(by_patient)
        return _Mean(by_patient.mean(), influence, shares)


def _nearness(values: np.ndarray, settings: np.ndarray) -> Iterator[np.ndarray]:
    """For each setting, weights for those near it. They narrow as patients accrue, to fit any shape."""
    ordered, n = np.sort(values), len(values)
    own, targets = (
        ndtri((np.searchsorted(ordered, at) + np.searchsorted(ordered, at, "right") + 1) / (2 * n + 2))
        for at in (values, settings)
    )
    for target in targets:
        squares = ((own - target) / (BANDWIDTH * n**-0.2)) ** 2
        yield np.exp((squares.min() - squares) / 2)


class RobustMeans:
    """Restricted means by the default method. The exposure is the first column of ``X``."""

    def __init__(
        self, X: pd.DataFrame, y: np.ndarray, missing: Missing, keep: Collection[Hashable], seed: int | None
    ) -> None:
        exposure = X.columns[EXPOSURE]
        usable, self.left_out = usable_features(X, y, keep, min_events=1)
        check_usable(exposure, self.left_out)
        self.sample = TrainingSet(usable, y, EFFECT_COMPLETIONS).sample(missing, seed).select(list(usable))
        self._coded = CodedSample(self.sample, curves=True)
        regression, features = Regression(self._coded, independent=True), range(usable.shape[1])
        overlaps = Overlaps(regression, tuple(map(Term, features)))
        self.left_out |= {self.sample.names[feature]: why for feature, why in overlaps.determined.items()}
        check_usable(exposure, self.left_out)
        check_free(exposure, regression.rows(EXPOSURE), overlaps)
        self._adjusters = [feature for feature in features[1:] if feature not in overlaps.determined]

    def table(self, settings: Settings, tau: float) -> tuple[str, pd.DataFrame]:
        """The method's name, and a row for each setting."""
        rows, moments, without_peers = self._adjusting_rows(tau), [], np.zeros(len(settings.values))
        for completion in range(self.sample.n_completions):
            matrix = self._coded.matrix(completion)
            if settings.are_groups:
                means = self._of_groups(matrix[rows], settings, tau, without_peers)
            else:
                means = self._of_values(matrix, rows, settings, tau)
            moments.append(np.transpose(list(self._moments(means, tau))))
        is_poor = without_peers / len(moments) > MOST_WITHOUT_PEERS
        table = score_intervals(np.array(moments), tau).assign(note=np.where(is_poor, POOR_OVERLAP, ""))
        if not settings.are_groups:
            return "regression", table
        if self._adjusters:
            return "doubly robust", table
        return "aalen-johansen" if self.sample.competing.any() else "kaplan-meier", table

    def _adjusting_rows(self, tau: float) -> list[int]:
        """The design's rows to adjust for: every curve if the events allow, or else those that are clear."""
        size = len(self._coded.matrix())
        penalty = shrinkage(size, self._coded.risk_sets.size) / len(self.sample.time)
        regression = FormRegression(self._coded, penalty)
        if (self.sample.event & (self.sample.time < tau)).sum() >= EVENTS_PER_COLUMN * size:
            terms = tuple(Term(feature, curved=True) for feature in self._adjusters)
        else:
            lines = tuple(map(Term, [EXPOSURE, *self._adjusters]))
            terms = regression.choose_forms(lines, self._adjusters, ())[1:]
        return [row for term in terms for row in regression.rows(term.feature, term.curved)]

    def _of_groups(
        self, others: np.ndarray, settings: Settings, tau: float, without_peers: np.ndarray
    ) -> Iterator[_Mean]:
        distinct, codes = np.unique(self.sample.values[EXPOSURE], return_inverse=True)
        members = codes == np.arange(len(distinct))[:, None]
        shown = np.searchsorted(distinct, settings.values)
        groups = [np.flatnonzero(flags) for flags in members]
        lost, chances = TimeLost(self.sample, others, groups, tau), relative_chances(others, groups)
        without_peers += (chances[shown] < UNLIKELY).mean(axis=1)
        correction = _Correction(members, others, lost.residuals(), balancing_weights(chances, groups))
        for group in shown:
            yield correction.apply(lost.predicted(group, others), np.eye(len(groups))[group])

    def _of_values(
        self, matrix: np.ndarray, rows: list[int], settings: Settings, tau: float
    ) -> Iterator[_Mean]:
        design, values = self._coded.design, self.sample.values[EXPOSURE]
        curve, n = design.block(EXPOSURE, values), len(values)
        # One array: the exposure's curve, the other features, and room for frailty and its product.
        columns = matrix[[0] * len(curve) + rows + [0, 0]]
        modelled, exposure = columns[:-2], columns[: len(curve)]
        exposure[:] = curve
        lost = TimeLost(self.sample, modelled, [np.arange(n)], tau)
        residuals, exposure[:] = lost.residuals(), 0
        # The models may err differently for frail and fit patients, who may differ in their exposure.
        frailty = lost.predicted(0, modelled)
        frailty = (frailty - frailty.mean()) / max(frailty.std(), 1e-6 * tau)
        columns[-2:] = frailty, curve[0] * frailty
        observed = np.vstack([np.ones(n), curve]), columns[len(curve) :]
        wanted = design.block(EXPOSURE, settings.values).T
        for setting, weights in zip(wanted, _nearness(values, settings.values), strict=True):
            exposure[:] = setting[:, None]
            correction = _Correction(*observed, residuals, weights)
            yield correction.apply(lost.predicted(0, modelled), np.r_[1, setting], setting[0] * frailty)

    def _moments(self, means: Iterator[_Mean], tau: float) -> Iterator[tuple[float, ...]]:
        """What ``score_intervals`` needs to know of each mean."""
        # Events spread evenly over time would show this share of their variance before each patient left.
        ended, reference = self.sample.event | self.sample.competing, None
        seen = np.where(ended, 1, 1 - np.maximum(1 - self.sample.time / tau, 0) ** 3)
        for value, influence, shares in means:
            reference = influence if reference is None else reference
            squares, gap = shares**2, influence - reference
            n_seen, df = squares @ seen / squares.sum() ** 2, squares.sum() ** 2 / (squares @ squares) - 1
            yield tau - value, influence @ influence, gap @ gap, n_seen, df
