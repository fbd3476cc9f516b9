"""The paper's restricted means: G-computation with one Cox model, and the delta method."""

from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from sabn_lib.encoding import Missing, competing_events
from sabn_lib.errors import InputError
from sabn_lib.models.inference import DRIFT, SEPARATION
from sabn_lib.models.plain import PlainModel
from sabn_lib.models.restricted_mean.exposure import EXPOSURE, Settings, check_free, check_usable
from sabn_lib.models.restricted_mean.intervals import wald_intervals
from sabn_lib.models.restricted_mean.pair_sums import pair_sums
from sabn_lib.scores import evaluate


class _Estimate(NamedTuple):
    """A restricted mean, and how it responds to each of its three independent sources of error."""

    by_patient: np.ndarray
    by_event: np.ndarray  # per unit of the log of each step in the baseline hazard, whose variance is one
    by_coefficient: np.ndarray

    def variance(self, covariance: np.ndarray) -> float:
        sampling = self.by_patient.var(ddof=1) / len(self.by_patient)
        of_coefficients = self.by_coefficient @ covariance @ self.by_coefficient
        return sampling + self.by_event @ self.by_event + of_coefficients


def _survival(log_hazard: np.ndarray) -> np.ndarray:
    return np.exp(-np.exp(np.minimum(log_hazard, 10)))


def _survival_slope(log_hazard: np.ndarray) -> np.ndarray:
    return -np.exp(np.minimum(log_hazard, 10)) * _survival(log_hazard)


class CoxMeans:
    """Restricted means under the model of ``hazard_ratios``. The exposure is the first column of ``X``."""

    def __init__(
        self, X: pd.DataFrame, y: np.ndarray, missing: Missing, keep: Collection[Hashable], seed: int | None
    ) -> None:
        if competing_events(y).any():
            raise InputError(
                'method="cox" would treat competing events as censoring, and so overstate the time lost. '
                "Use the default method."
            )
        self._model = model = PlainModel(X, y, missing, keep, seed)
        check_usable(X.columns[EXPOSURE], model.left_out)
        check_free(X.columns[EXPOSURE], model.regression.rows(EXPOSURE), model.overlaps)
        self.sample, self.left_out = model.coded.sample, model.left_out
        self._own = model.inference.positions(model.coded.design.rows(EXPOSURE))

    def table(self, settings: Settings, tau: float) -> tuple[str, pd.DataFrame]:
        """The method's name, and a row for each setting."""
        columns, moments = self._model.coded.design.block(EXPOSURE, settings.values).T, []
        for completion, covariance in enumerate(self._model.inference.covariances):
            rows, reference = [], None
            for setting in columns:
                estimate = self._standardise(completion, setting, tau)
                reference = estimate if reference is None else reference
                gap = _Estimate(*map(np.subtract, estimate, reference))
                rows.append((estimate.by_patient.mean(), *(e.variance(covariance) for e in (estimate, gap))))
            moments.append(np.transpose(rows))
        table, unbounded = wald_intervals(np.array(moments), tau), self._unbounded(settings, columns)
        if unbounded[0]:
            table[["diff", "diff_low", "diff_high"]] = np.nan
        table[unbounded] = np.nan
        return "cox", table.assign(note=np.where(unbounded, SEPARATION, ""))

    def _standardise(self, completion: int, setting: np.ndarray, tau: float) -> _Estimate:
        coded, inference, own = self._model.coded, self._model.inference, self._own
        coefficients = inference.estimates[completion]
        fitted = coded.matrix(completion), inference.rows, coded.risk_sets
        matrix, point = fitted[0][inference.rows].T, evaluate(*fitted, coefficients)
        others, typical = coefficients.copy(), np.median(point.baseline)
        others[own] = 0
        log_risk = np.clip(matrix @ others + setting @ coefficients[own] + typical, -300, 300)

        # Survival is 1 until the first event, and then constant over each gap between events.
        times = self.sample.time[self.sample.event & (self.sample.time < tau)][::-1]
        steps = np.exp(np.clip(point.baseline - typical, -300, 300))[::-1][: len(times)]
        gaps, hazard = np.diff(times, append=tau), np.cumsum(steps)
        log_hazard, share = np.log(hazard), np.full(len(log_risk), 1 / len(log_risk))
        by_patient = times[0] + pair_sums(_survival, log_risk, log_hazard, gaps)

        by_log_risk = pair_sums(_survival_slope, log_risk, log_hazard, gaps) * share
        by_hazard = pair_sums(_survival_slope, log_hazard, log_risk, share) * gaps / hazard
        by_event = np.cumsum(by_hazard[::-1])[::-1] * steps
        direct = by_log_risk @ matrix
        direct[own] = by_log_risk.sum() * setting
        through_baseline = -by_event[::-1] @ point.means().T[-len(times) :]
        return _Estimate(by_patient, by_event, direct + through_baseline)

    def _unbounded(self, settings: Settings, columns: np.ndarray) -> np.ndarray:
        """Whether the hazard at each setting has no finite estimate."""
        inference, event = self._model.inference, self.sample.event
        unbounded = np.full(len(columns), any(position in inference.notes for position in self._own))
        if settings.are_groups and unbounded.any():
            step = inference.next_steps[0][self._own]
            observed = step @ self._model.coded.matrix()[inference.rows[self._own]]
            drifting = np.abs(columns @ step - np.median(observed[event])) > DRIFT
            return drifting | ~np.isin(settings.values, self.sample.values[EXPOSURE][event])
        return unbounded
