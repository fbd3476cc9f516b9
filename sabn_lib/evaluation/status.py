"""Who had the event by a horizon, and means over patients that allow for those whose answer is unknown."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from sabn_lib.encoding import check_survival, competing_events
from sabn_lib.errors import InputError
from sabn_lib.scores import wilson_interval

Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    """A statistic, and how much each patient moves it: its influence function."""

    value: float
    influence: np.ndarray

    @property
    def error(self) -> float:
        return float(np.std(self.influence, ddof=1) / np.sqrt(len(self.influence)))

    def interval(self, lowest: float = -np.inf, highest: float = np.inf) -> tuple[float, float, float]:
        """The value and its 95% Wald interval, kept within the statistic's range."""
        low, high = np.clip(self.value + Z * self.error * np.array([-1, 1]), lowest, highest)
        return self.value, low, high


class _Censoring:
    """One Kaplan-Meier estimate of censoring, from the patients in ``rows``. In a tie, events come first."""

    def __init__(self, rows: np.ndarray, time: np.ndarray, lost: np.ndarray) -> None:
        self.rows, self._lost = rows, lost[rows]
        self._moment = np.unique(time[rows], return_inverse=True)[1]
        n_lost, self._n_later = np.bincount(self._moment, self._lost), self._later(np.ones(len(rows)))
        self._hazard = n_lost / np.maximum(self._n_later + n_lost, 1)
        self.weights = ~self._lost / np.cumprod(np.r_[1, 1 - self._hazard])[self._moment]

    def _later(self, values: np.ndarray) -> np.ndarray:
        return values.sum() - np.cumsum(np.bincount(self._moment, values))

    def influence(self, weighted: np.ndarray) -> np.ndarray:
        """What a patient adds by changing the others' weights: their censoring martingale's integral."""
        passed_on = self._later(weighted[self.rows]) / np.maximum(self._n_later, 1)
        expected = passed_on * self._hazard
        earlier = np.cumsum(expected) - expected
        return self._lost * (passed_on - expected)[self._moment] - earlier[self._moment]


class Status:
    """Each patient's answer at the horizon, weighted by the inverse chance that it is known.

    ``case`` marks an event up to and including the horizon. A competing event is a known "no", and so is
    follow-up that ends exactly at the horizon. ``is_complete`` says whether the weights stand for everyone,
    which fails when the last patient of a stratum is censored before the horizon.
    """

    def __init__(self, y: np.ndarray, horizon: float, strata: ArrayLike | None = None) -> None:
        event, time = check_survival(y, min_events=0)
        self.case, self.weights = event & (time <= horizon), np.zeros(len(y))
        lost, time = ~event & ~competing_events(y) & (time < horizon), np.minimum(time, horizon)
        codes = label_codes(strata, len(y))
        members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        self._strata = [_Censoring(rows, time, lost) for rows in members]
        for stratum in self._strata:
            self.weights[stratum.rows] = stratum.weights
        self.is_complete = bool(abs(self.weights.sum() - len(y)) < 0.5)

    def influence(self, values: np.ndarray) -> np.ndarray:
        """The influence function of the weighted mean of ``values``, estimation of the weights included."""
        weighted = self.weights * values
        influence = weighted - weighted.mean()
        for stratum in self._strata:
            influence[stratum.rows] += stratum.influence(weighted)
        return influence

    def mean(self, values: np.ndarray) -> Estimate:
        """The mean that ``values`` would have had with no censoring."""
        return Estimate(float(np.mean(self.weights * values)), self.influence(values))

    def observed_risk(self) -> tuple[float, float, float]:
        """The Kaplan-Meier or Aalen-Johansen risk, with Wilson's interval at the effective sample size."""
        if not self.is_complete:
            return np.nan, np.nan, np.nan
        known = self.case[self.weights > 0]
        if known.all() or not known.any():
            risk, n = float(known[0]), float(len(known))
        else:
            risk, influence = self.mean(self.case)
            n = risk * (1 - risk) * len(influence) / np.var(influence)
        low, high = wilson_interval(risk, Z**2 / n)
        return risk, float(low), float(high)


def label_codes(labels: ArrayLike | None, n_patients: int, option: str = "strata") -> np.ndarray:
    """Each patient's label as a number. With no labels, all share one."""
    if labels is None:
        return np.zeros(n_patients, int)
    if np.shape(labels) != (n_patients,) or (codes := pd.factorize(np.asarray(labels))[0]).min() < 0:
        raise InputError(f"{option} needs one label, not blank, for each of the {n_patients:,} patients.")
    return codes
