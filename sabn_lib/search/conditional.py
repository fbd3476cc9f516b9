"""Tests on binned features, given other features."""

from functools import lru_cache
from math import inf, log

import numpy as np

from sabn_lib.scores import RiskSets, chi_square, critical_value, group_rows, log_rank, refine

ALPHA = 0.05
SURPRISE = -log(ALPHA)
SMALLEST_STRATUM = 10
CACHED_ROWS = 10_000_000


class ConditionalTests:
    """The paper's tests: one for each stratum of at least ten patients, summed."""

    def __init__(self, codes: np.ndarray, n_levels: np.ndarray, risk_sets: RiskSets) -> None:
        self._codes, self._n_levels, self._risk_sets = list(codes), n_levels.tolist(), risk_sets
        self._strata = lru_cache(CACHED_ROWS // len(risk_sets.event))(self._find_strata)
        self._rows = lru_cache(CACHED_ROWS // len(risk_sets.event))(
            lambda given: group_rows(*self._strata(given))
        )

    def _find_strata(self, given: tuple[int, ...]) -> tuple[np.ndarray, int]:
        if not given:
            return np.zeros(len(self._risk_sets.event), np.uint32), 1
        return refine(*self._strata(given[:-1]), self._codes[given[-1]], self._n_levels[given[-1]])

    def chi_square(self, a: int, b: int, given: tuple[int, ...], surprise: float = inf) -> tuple[float, int]:
        """The statistic and degrees of freedom between two features."""
        (rows, starts), codes, n_levels = self._rows(given), self._codes, self._n_levels
        return chi_square(
            rows, starts, codes[a], n_levels[a], codes[b], n_levels[b], SMALLEST_STRATUM, surprise
        )

    def log_rank(self, feature: int, given: tuple[int, ...], surprise: float = inf) -> tuple[float, int]:
        """The statistic and degrees of freedom between a feature and the outcome."""
        (rows, starts), codes, n_levels = self._rows(given), self._codes[feature], self._n_levels[feature]
        return log_rank(rows, starts, codes, n_levels, self._risk_sets, SMALLEST_STRATUM, False, surprise)

    def separates(self, a: int, b: int, given: tuple[int, ...]) -> bool:
        """Whether nodes ``a < b`` pass for independent. The node after the last feature is the outcome."""
        if b == len(self._codes):
            statistic, df = self.log_rank(a, given, SURPRISE)
        else:
            statistic, df = self.chi_square(a, b, given, SURPRISE)
        return statistic < critical_value(ALPHA, df)
