"""A rough test, which needs no fit, of whether an effect changes during follow-up."""

import numpy as np

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.likelihood import PIVOT_TOLERANCE
from sabn_lib.scores.linear import whiten
from sabn_lib.scores.risk_sets import RiskSets


@compiled()
def _sum_residuals(
    design: np.ndarray,
    columns: np.ndarray,
    events: np.ndarray,
    means: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    for j in range(len(columns)):
        values, expected, done, running = design[columns[j]], means[j], np.uint64(0), 0.0
        for c in range(len(counts)):
            for k in range(done, np.uint64(counts[c])):
                running += values[events[k, 0]] - expected[k]
            sums[j, c], done = running, np.uint64(counts[c])


def residual_sums(
    design: np.ndarray, columns: np.ndarray, risk_sets: RiskSets, means: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Each column's Schoenfeld residuals, summed over the latest ``counts[c]`` events."""
    _sum_residuals(
        design, columns, risk_sets.events, means, counts, sums := np.empty((len(columns), len(counts)))
    )
    return sums


def drift_statistics(
    sums: np.ndarray, counts: np.ndarray, null: np.ndarray, columns: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    """A chi-square for each block of ``columns``, and each count but the last, which is of all the events.

    Every event is taken to carry the same share of the ``null`` information.
    """
    share = counts[:-1] / counts[-1]
    gaps = sums[:, :-1] - share * sums[:, -1:]
    partners = np.minimum(np.arange(depth.max() + 1) - depth[:, None], 0) + np.arange(len(depth))[:, None]
    whiten(null[columns[:, None], columns[partners]], depth, PIVOT_TOLERANCE * counts[-1], gaps)
    return np.add.reduceat(gaps * gaps, (depth == 0).nonzero()[0]) / (share * (1 - share))
