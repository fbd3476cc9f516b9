"""How much a test-set C-index, or the gap between two, owes to which patients were tested."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from sabn_lib.encoding import check_survival
from sabn_lib.errors import InputError
from sabn_lib.scores import concordance, resampled_concordance


class Interval(NamedTuple):
    """An estimate with its 95% interval. A format applies to all three: ``f"{gap:+.3f}"``."""

    estimate: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.estimate:{spec}} [{self.low:{spec}}, {self.high:{spec}}]".replace("-", "−")

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


class ConcordanceBootstrap:
    """The C-index of each named risk score on the same resamples of the test patients.

    No model is refitted, so the percentile intervals leave out the chance in training and in selection.
    """

    def __init__(
        self, y: np.ndarray, risks: Mapping[Hashable, np.ndarray], n_resamples: int = 1000, seed: int = 42
    ) -> None:
        event, time = check_survival(y)
        if n_resamples < 1:
            raise InputError(f"n_resamples must be at least 1, not {n_resamples}.")
        if uneven := [name for name, risk in risks.items() if np.shape(risk) != time.shape]:
            raise InputError(f"These need one risk score for each of the {len(time):,} patients: {uneven}.")
        draws = np.random.default_rng(seed).integers(len(time), size=(n_resamples, len(time)))
        counts = np.array([np.bincount(draw, minlength=len(time)) for draw in draws])
        self.estimates = {name: concordance(event, time, risk) for name, risk in risks.items()}
        self.resamples = {
            name: resampled_concordance(event, time, risk, counts) for name, risk in risks.items()
        }

    def interval(self, name: Hashable) -> Interval:
        """One model's C-index."""
        return _summarise(self.estimates[name], self.resamples[name])

    def difference(self, a: Hashable, b: Hashable) -> Interval:
        """``a``'s C-index less ``b``'s, paired by resample."""
        return _summarise(self.estimates[a] - self.estimates[b], self.resamples[a] - self.resamples[b])

    def p_value(self, a: Hashable, b: Hashable) -> float:
        """Two-sided: twice the share of resamples on the rarer side of no difference."""
        gaps = self.resamples[a] - self.resamples[b]
        gaps = gaps[~np.isnan(gaps)]
        return float(min(1, 2 * min(np.mean(gaps <= 0), np.mean(gaps >= 0))))


def _summarise(estimate: float, resamples: np.ndarray) -> Interval:
    # A resample with no pair of patients to compare has no C-index.
    low, high = np.nanpercentile(resamples, [2.5, 97.5])
    return Interval(float(estimate), float(low), float(high))
