"""Tests on binned features, given other features."""

from collections.abc import Iterable
from math import inf, log

import numpy as np

from sabn_lib.scores import RiskSets, StratifiedTest, chi_square, critical_value, group_rows, log_rank, refine

ALPHA = 0.05
SMALLEST_STRATUM = 10
CACHED_ROWS = 10_000_000
Given = tuple[int, ...]


class ConditionalTests:
    """The paper's tests: one for each stratum of at least ten patients, summed.

    The node after the last feature is the outcome.
    """

    def __init__(self, codes: np.ndarray, n_levels: np.ndarray, risk_sets: RiskSets) -> None:
        self._features, self._risk_sets = list(zip(codes, n_levels.tolist(), strict=True)), risk_sets
        self._strata: dict[Given, tuple[np.ndarray, int]] = {}
        self._rows: dict[Given, tuple[np.ndarray, np.ndarray]] = {}

    def _find_strata(self, given: Given) -> tuple[np.ndarray, int]:
        if not given:
            return np.zeros(len(self._risk_sets.event), np.uint32), 1
        if (fewer := given[:-1]) not in self._strata:
            self._strata[fewer] = self._find_strata(fewer)
        return refine(*self._strata[fewer], *self._features[given[-1]])

    def rows(self, given: Given) -> tuple[np.ndarray, np.ndarray]:
        """The patients grouped by these features, as a test takes them."""
        if given not in self._rows:
            if len(self._rows) * len(self._risk_sets.event) > CACHED_ROWS:
                self._rows, self._strata = {}, {}
            self._rows[given] = group_rows(*self._find_strata(given), SMALLEST_STRATUM)
        return self._rows[given]

    def between(self, a: int, b: int, surprise: float = inf) -> StratifiedTest:
        """The test of nodes ``a < b``: by log-rank if the second is the outcome, otherwise by chi-square."""
        if b == len(self._features):
            return log_rank(*self._features[a], self._risk_sets, False, surprise)
        return chi_square(*self._features[a], *self._features[b], surprise)

    def separator(self, a: int, b: int, sets: Iterable[Given]) -> Given | None:
        """The first of these sets given which nodes ``a < b`` pass for independent."""
        test = self.between(a, b, -log(ALPHA))
        for given in sets:
            statistic, df = test(*(self._rows.get(given) or self.rows(given)))  # mostly spares a call
            if statistic < inf and statistic < critical_value(ALPHA, df):
                return given
        return None
