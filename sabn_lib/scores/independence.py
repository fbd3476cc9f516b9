"""Conditional independence tests: chi-square between features, log-rank between a feature and the outcome.

Each is made for a pair, and then takes any strata from ``group_rows`` to a statistic and its degrees of
freedom. Given a ``surprise``, it may stop early with an infinite statistic, once p is sure to be below
exp(-surprise).
"""

from collections.abc import Callable
from functools import lru_cache, partial
from math import inf, lgamma, log, sqrt

import numpy as np
from scipy.special.cython_special import chdtrc, chdtri

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.linear import whiten
from sabn_lib.scores.risk_sets import RiskSets

StratifiedTest = Callable[[np.ndarray, np.ndarray], tuple[float, int]]


def log_p_value(statistic: float, df: int) -> float:
    """The log of a chi-square tail, so that even tails too small for a float can be ranked."""
    if df <= 0 or statistic <= 0:
        return 0.0
    if (tail := chdtrc(float(df), float(statistic))) > 1e-300:
        return log(tail)
    shape, x = df / 2, statistic / 2
    return shape * log(x) - x - lgamma(shape) - log(x - shape + 1)


@lru_cache(4096)
def critical_value(alpha: float, df: int) -> float:
    """The least chi-square statistic whose p-value is at most ``alpha``."""
    return chdtri(float(df), float(alpha)) if df else inf


@compiled(inner=True)
def _is_settled(statistic: float, most_df: int, surprise: float) -> bool:
    """Laurent and Massart's bound on a chi-square tail."""
    return statistic > most_df + 2 * sqrt((most_df + 1) * surprise) + 2 * surprise


@compiled()
def _chi_square(
    a: np.ndarray,
    b: np.ndarray,
    table: np.ndarray,
    surprise: float,
    rows: np.ndarray,
    spans: np.ndarray,
) -> tuple[float, int]:
    statistic, df, left = 0.0, 0, len(spans)
    n_a, n_b = table.shape[0] - 1, table.shape[1] - 1  # the last row and column hold the margins
    for span in spans:
        members = rows[span[0] : span[1]]
        for row in members:
            table[a[row], b[row]] += 1
        n_rows = n_columns = 0
        for i in range(n_a):
            row_sum = 0
            for j in range(n_b):
                row_sum += table[i, j]
                table[n_a, j] += table[i, j]
            table[i, n_b] = row_sum
            n_rows += row_sum > 0
        for j in range(n_b):
            n_columns += table[n_a, j] > 0
        correction = 0.5 if n_rows == n_columns == 2 else 0.0
        for i in range(n_a):
            if table[i, n_b]:
                share = table[i, n_b] / len(members)
                for j in range(n_b):
                    expected = share * table[n_a, j]
                    gap = abs(table[i, j] - expected) - correction
                    statistic += gap * gap / expected if gap > 0 else 0.0
                    table[i, j] = 0
        for j in range(n_b):
            table[n_a, j] = 0
        df, left = df + (n_rows - 1) * (n_columns - 1), left - 1
        if _is_settled(statistic, df + left * (n_a - 1) * (n_b - 1), surprise):
            return inf, df
    return statistic, df


def chi_square(a: np.ndarray, n_a: int, b: np.ndarray, n_b: int, surprise: float = inf) -> StratifiedTest:
    """Pearson's test, summed over strata: among the levels present, with Yates' correction if two by two."""
    if n_a > n_b:  # the inner loops are faster along the longer side
        a, n_a, b, n_b = b, n_b, a, n_a
    return partial(_chi_square, a, b, np.zeros((n_a + 1, n_b + 1), np.int32), surprise)


@compiled()
def _log_rank(
    codes: np.ndarray,
    event: np.ndarray,
    moment: np.ndarray,
    pooled: bool,
    surprise: float,
    places: np.ndarray,
    sums: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
) -> tuple[float, int]:
    n_levels, left = places.shape[1], len(spans)
    place, depth = places[0], places[1]  # levels are numbered from 1 as they turn up, since a stratum has few
    variance, excess, left_earlier = sums[:n_levels], sums[n_levels], sums[n_levels + 1]
    statistic, df, n_seen = 0.0, 0, 0
    for span in spans:
        members = rows[span[0] : span[1]]
        for row in members:
            if not place[codes[row]]:
                depth[n_seen] = n_seen
                place[codes[row]] = n_seen = n_seen + 1
        # Two patients' covariance depends only on who leaves first, so one pass forward in time finds it all.
        hazard, own, shared, current = 0.0, 0.0, 0.0, -1
        for at_risk in range(len(members), 0, -1):
            row = members[np.uint64(at_risk - 1)]
            if event[row] and moment[row] != current:
                current, deaths = moment[row], 1
                for other in members[: at_risk - 1][::-1]:
                    if moment[other] != current or not event[other]:
                        break
                    deaths += 1
                spread = deaths * (at_risk - deaths) / (max(at_risk - 1, 1) * at_risk)
                hazard, own, shared = hazard + deaths / at_risk, own + spread, shared + spread / at_risk
            level = np.uint64(place[codes[row]] - 1)
            excess[level] += event[row] - hazard
            for seen in range(n_seen):
                variance[level, seen] -= left_earlier[seen]
            variance[level, level] += (own - shared) / 2  # half, as the matrix is added to its transpose
            left_earlier[level] += shared
        left -= 1
        for i in range(n_seen):
            left_earlier[i] = 0.0
        if pooled and left:
            continue
        trace = 0.0
        for i in range(n_seen):
            for j in range(i + 1):
                variance[i, j] += variance[j, i]
            trace += variance[i, i]
        whiten(variance, depth[:n_seen], 1e-9 * (1 + trace), excess.reshape(n_levels, 1))
        for i in range(n_seen):
            statistic, excess[i] = statistic + excess[i] * excess[i], 0.0
            df += variance[i, i] > 0 if pooled else i > 0
            for j in range(n_seen):
                variance[i, j] = 0.0
        for i in range(n_levels):
            place[i] = n_seen = 0
        if _is_settled(statistic, df + left * (n_levels - 1), surprise):
            return inf, df
    return statistic, df


def log_rank(
    codes: np.ndarray, n_levels: int, risk_sets: RiskSets, pooled: bool, surprise: float = inf
) -> StratifiedTest:
    """The stratified log-rank test.

    Pooled, it is the usual one: a statistic from the summed excesses and variances. Otherwise it is the
    paper's: each stratum's own statistic, with its levels less one as degrees of freedom, summed.
    """
    room = np.zeros((2, n_levels), int), np.zeros((n_levels + 2, n_levels))
    return partial(_log_rank, codes, risk_sets.event, risk_sets.moment, pooled, surprise, *room)
