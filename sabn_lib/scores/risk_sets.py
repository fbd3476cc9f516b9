"""Who is at risk at each event: an outcome in the form that every inner loop takes."""

from typing import NamedTuple

import numpy as np


class RiskSets(NamedTuple):
    """Patients in risk order (see ``risk_order``), so that each risk set is a prefix of the rows.

    A binary outcome is the case of one risk set. The log-rank test is then the Cochran-Mantel-Haenszel test
    and concordance is the area under the ROC curve; only the likelihood differs, Cox's or the logistic.
    """

    timed: bool
    event: np.ndarray  # 1.0 or 0.0 for each row
    weight: np.ndarray  # for each row; read by the logistic likelihood alone
    moment: np.ndarray  # for each row, the rank of its time
    events: np.ndarray  # for each event: its row, the first row of those it ties with, and the row after them
    gone: np.ndarray  # for each event, the share of its ties that Efron's rule takes to have left

    @property
    def tie_start(self) -> np.ndarray:
        """For each event, how many patients outlasted it."""
        return self.events[:, 1].astype(int)

    @property
    def size(self) -> int:
        """What bounds the information: the events, or the smaller class of a binary outcome."""
        n_events = len(self.events)
        return n_events if self.timed else min(n_events, len(self.event) - n_events)


def _ranks(ordered: np.ndarray) -> np.ndarray:
    ranks = np.zeros(len(ordered), np.int64)
    np.cumsum(ordered[1:] != ordered[:-1], out=ranks[1:])
    return ranks


def risk_order(event: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Rows from the longest time to the shortest, the censored first within a tie."""
    # The same as np.lexsort, whose stable sorts take over twice as long as these two.
    order, n = np.argsort(-time), max(len(time), 1)
    return np.sort((2 * _ranks(time[order]) + event[order].astype(bool)) * n + order) % n


def _ties(rows: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    events = np.empty((len(rows), 3), np.uint32)  # unsigned, so that no loop checks for a negative index
    events[:, 0], events[:, 1], events[:, 2] = rows, start, end
    return events, (rows - start) / (end - start)


def survival_risk_sets(event: np.ndarray, time: np.ndarray) -> RiskSets:
    """The outcome of rows that are already in risk order."""
    moment = _ranks(time)
    rows = np.flatnonzero(event)
    moments = moment[rows]
    end = np.bincount(moment).cumsum()[moments]  # events come last among equal times
    start = end - np.bincount(moments)[moments]
    return RiskSets(True, event.astype(float), np.ones(len(time)), moment, *_ties(rows, start, end))


def binary_risk_sets(died: np.ndarray, weight: np.ndarray) -> RiskSets:
    """The outcome of a logistic model. A log-rank test or a concordance needs the survivors first.

    Unequal weights make a score vary more than the information says. They are rescaled by that ratio under
    the null model (a first-order Rao-Scott correction), so that likelihood ratios keep their chi-square
    law.
    """
    spread = weight * (died - np.average(died, weights=weight)) ** 2
    scale = spread.sum() / (weight * spread).sum() if spread.any() else 1.0
    n, n_events = len(died), int(died.sum())
    ties = _ties(np.flatnonzero(died), np.full(n_events, n - n_events), np.full(n_events, n))
    return RiskSets(False, died.astype(float), weight * scale, np.zeros(n, int), *ties)
