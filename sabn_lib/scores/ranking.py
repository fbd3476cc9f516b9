"""Harrell's concordance index, by scikit-survival's conventions, in n log n time."""

import numpy as np

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.risk_sets import RiskSets, risk_order, survival_risk_sets

TIED_RISK = 1e-8


@compiled(inner=True)
def _count_below(tree: np.ndarray, position: int) -> int:
    total = 0
    while position > 0:
        total += tree[position]
        position &= position - 1
    return total


@compiled()
def _concordances(
    tie_start: np.ndarray,
    place: np.ndarray,
    below: np.ndarray,
    up_to: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    tree: np.ndarray,
    results: np.ndarray,
) -> None:
    for resample in range(len(counts)):
        count = counts[resample]
        for position in range(len(tree)):
            tree[position] = 0
        entered = outlived = pairs = doubled = 0
        for k in range(len(rows)):
            while entered < tie_start[k]:
                position = place[entered] + 1 if count[entered] else len(tree)
                while position < len(tree):
                    tree[position] += count[entered]
                    position += position & -position
                outlived += count[entered]
                entered += 1
            pairs += count[rows[k]] * outlived
            doubled += count[rows[k]] * (_count_below(tree, below[k]) + _count_below(tree, up_to[k]))
        results[resample] = doubled / (2 * pairs)


def ordered_concordance(
    risk_sets: RiskSets, risk: np.ndarray, counts: np.ndarray | None = None
) -> np.ndarray:
    """The index of each row of ``counts`` (by default, everyone once) for patients already in risk order."""
    if not np.isfinite(risk).all():
        raise ValueError("Risk scores must be finite.")
    distinct, place = np.unique(risk, return_inverse=True)
    rows = np.flatnonzero(risk_sets.event)
    below = np.searchsorted(distinct, distinct - TIED_RISK)[place[rows]]
    up_to = np.searchsorted(distinct, distinct + TIED_RISK, side="right")[place[rows]]
    counts = np.ascontiguousarray(np.ones((1, len(risk))) if counts is None else counts, np.int32)
    tree, results = np.empty(len(distinct) + 1, int), np.empty(len(counts))  # a Fenwick tree over risks
    _concordances(risk_sets.tie_start, place, below, up_to, rows, counts, tree, results)
    return results


def resampled_concordance(
    event: np.ndarray, time: np.ndarray, risk: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Harrell's C in each resample; ``counts[resample, patient]`` is how often the patient was drawn.

    A death is compared with everyone followed longer, and with those censored at the same time. Tied risks
    count a half. A resample with no such pair gives NaN.
    """
    event, time, risk = np.asarray(event, bool), np.asarray(time, float), np.asarray(risk, float)
    order = risk_order(event, time)
    return ordered_concordance(survival_risk_sets(event[order], time[order]), risk[order], counts[:, order])


def concordance(event: np.ndarray, time: np.ndarray, risk: np.ndarray) -> float:
    """Harrell's C: the share of comparable pairs in which the patient with the higher risk died first."""
    return float(resampled_concordance(event, time, risk, np.ones((1, len(time)), np.int32))[0])
