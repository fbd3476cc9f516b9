"""BDeu and K2 scores of one node given its parents."""

from math import lgamma, log

import numpy as np

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.strata import split_strata

K2, PGMPY_K2 = 0.0, -1.0  # in place of an equivalent sample size
SHORT_PRODUCT = 12


@compiled(inner=True)
def _log_rising_factorials(counts: np.ndarray, prior: float) -> tuple[float, int]:
    """The sum of log Gamma(prior + count) - log Gamma(prior), and how many counts are above zero."""
    base, total, product, n_observed = lgamma(prior), 0.0, 1.0, 0
    for count in counts:
        n_observed += count > 0
        if count > SHORT_PRODUCT:
            total += lgamma(prior + count) - base
        elif count > 0:  # a few multiplications beat a log-gamma
            for k in range(count):
                product *= prior + k
            if not 1e-100 < product < 1e100:
                total, product = total + log(product), 1.0
    return total + log(product), n_observed


@compiled()
def _fill_scores(
    codes: np.ndarray,
    n_levels: np.ndarray,
    node: int,
    is_parent: np.ndarray,
    may_join: np.ndarray,
    size: float,
    by_row: np.ndarray,
    tables: np.ndarray,
    scores: np.ndarray,
) -> None:
    stratum, cell, stratum_of, is_k2 = by_row[0], by_row[1], by_row[2], size <= K2
    n_strata, n_cells, n_possible = 0, 0, 1.0
    for visit in range(2 * len(codes)):  # first those that keep every parent, and so share their cells
        other = visit % len(codes)
        is_due = is_parent[other] if visit >= len(codes) else (may_join[other] or other == node)
        if not is_due:
            continue
        # A cell is an observed pair of a parent stratum and a level of the node.
        if is_parent[other] or not n_cells:
            n_strata, n_possible = 1, 1.0
            for i in range(len(stratum)):
                stratum[i] = 0
            for parent in range(len(codes)):
                if is_parent[parent] and parent != other:
                    n_strata = split_strata(
                        stratum, np.int64(n_strata), codes[parent], n_levels[parent], stratum, tables[0]
                    )
                    n_possible *= n_levels[parent]
            n_cells = split_strata(stratum, np.int64(n_strata), codes[node], n_levels[node], cell, tables[0])
            for i in range(len(cell)):
                stratum_of[cell[i]] = stratum[i]
        joins = np.uint32(may_join[other])
        width, extra = np.uint32(n_levels[other] if joins else 1), codes[other]
        counts, totals = tables[0, : n_cells * width], tables[1, : n_strata * width]
        for at in range(len(counts)):
            counts[at] = tables[1, at] = 0
        for i in range(len(cell)):
            counts[cell[i] * width + extra[i] * joins] += 1
        for own in range(n_cells):
            for level in range(width):
                totals[stratum_of[own] * width + level] += counts[own * width + level]
        prior = 1.0 if is_k2 else size / (n_possible * width * n_levels[node])
        within, n_observed = _log_rising_factorials(totals, prior * n_levels[node])
        scores[other] = _log_rising_factorials(counts, prior)[0] - within
        if size == PGMPY_K2:
            scores[other] += (n_possible * width - n_observed) * lgamma(float(n_levels[node]))


class FamilyScores:
    """Log marginal likelihoods of the rows of ``codes``: nodes by patients.

    An equivalent sample size of ``K2`` gives that score. ``PGMPY_K2`` gives it as pgmpy 1.1.2 does, wrongly
    adding log Gamma(levels) for each parent configuration that is never observed.
    """

    def __init__(self, codes: np.ndarray, n_levels: np.ndarray, equivalent_sample_size: float) -> None:
        self._codes, self._n_levels, self._size = codes, n_levels, float(equivalent_sample_size)
        n = codes.shape[1]  # only the part of a table that is used takes up memory
        self._room = np.empty((3, n), np.uint32), np.empty((2, n * n_levels.max(initial=1)), np.uint32)

    def around(self, node: int, is_parent: np.ndarray, may_join: np.ndarray) -> np.ndarray:
        """The node's score without each parent, with each that may join, and at ``node`` as it stands."""
        scores = np.full(len(is_parent), -np.inf)
        _fill_scores(self._codes, self._n_levels, node, is_parent, may_join, self._size, *self._room, scores)
        return scores
