"""Cox's partial likelihood, with Efron's ties, over one stretch of the events.

Sums over those at risk are held relative to the largest predictor so far, so that no outlier can overflow
them: a running sum is multiplied by a row's decay before that row's risk is added.
"""

from math import exp, log

import numpy as np

from sabn_lib.scores.compiling import compiled
from sabn_lib.scores.linear import four_rows
from sabn_lib.scores.risk_sets import RiskSets

RISK, DECAY, PEAK, SUMS, CURVATURE, RESIDUAL = range(6)  # the working arrays by patient
# By event. Its risk set's mean mixes the running sums at the start and at the end of its ties.
START_SHARE, END_SHARE, AT_RISK = range(3)
MEANS_BLOCK = 4096


@compiled()
def _subtract_peaks(predictor: np.ndarray, by_row: np.ndarray) -> None:
    risk, decay, peak = by_row[RISK], by_row[DECAY], by_row[PEAK]
    peak[0] = highest = predictor[0]
    for i in range(len(risk) - 1):
        decay[i] = 1.0
        if predictor[i] > highest:
            decay[i], highest = exp(highest - predictor[i]), predictor[i]
        risk[i], peak[i + 1] = predictor[i] - highest, highest
    decay[-1] = 1.0


@compiled()
def _log_likelihood(
    predictor: np.ndarray, events: np.ndarray, gone: np.ndarray, by_row: np.ndarray, by_event: np.ndarray
) -> float:
    risk, decay, peak, total = by_row[RISK], by_row[DECAY], by_row[PEAK], by_row[SUMS]
    total[0] = running = 0.0
    for i in range(len(risk) - 1):
        total[i + 1] = running = running * decay[i] + risk[i]
    value, product = 0.0, 1.0
    for k in range(len(gone)):
        row, start, end = events[k, 0], events[k, 1], events[k, 2]
        rescaled = gone[k] if peak[start] == peak[end] else gone[k] * exp(peak[start] - peak[end])
        by_event[AT_RISK, k] = at_risk = rescaled * total[start] + (1 - gone[k]) * total[end]
        by_event[START_SHARE, k], by_event[END_SHARE, k] = rescaled / at_risk, (1 - gone[k]) / at_risk
        value, product = value + predictor[row] - peak[end], product * at_risk
        if k % 32 == 31:  # so many factors cannot overflow, and one logarithm serves them all
            value, product = value - log(product), 1.0
    return value - log(product)


@compiled()
def _expect_events(events: np.ndarray, by_row: np.ndarray, by_event: np.ndarray) -> None:
    """Each patient's share of every event at which they were at risk, summed; and their residual."""
    risk, decay, hazard = by_row[RISK], by_row[DECAY], by_row[SUMS]
    expected, residual, running = by_row[CURVATURE], by_row[RESIDUAL], 0.0
    for i in range(len(hazard)):
        hazard[i] = 0.0
    for k in range(len(events)):
        hazard[events[k, 1]] += by_event[START_SHARE, k]
        hazard[events[k, 2]] += by_event[END_SHARE, k]
    for after in range(len(risk) - 1, 0, -1):
        row, following = np.uint64(after - 1), np.uint64(after)
        running = running * decay[following] + hazard[following]
        expected[row], residual[row] = risk[row] * running, -risk[row] * running
    for k in range(len(events)):
        residual[events[k, 0]] += 1


@compiled()
def _fill_means(
    design: np.ndarray,
    columns: np.ndarray,
    events: np.ndarray,
    by_row: np.ndarray,
    by_event: np.ndarray,
    total: np.ndarray,
    carried: np.ndarray,
    means: np.ndarray,
    offset: int,
) -> None:
    n, last, top, first = by_row.shape[1] - 1, len(columns) - 1, 0, 0
    while top < n:  # a block of rows at a time, which stays in the processor's cache and splits no tie
        bottom, stop = min(top + MEANS_BLOCK, n), first
        while stop < len(events) and events[stop, 1] < bottom:
            bottom, stop = max(bottom, events[stop, 2]), stop + 1
        risk, decay, ties = by_row[RISK, top:bottom], by_row[DECAY, top:], events[first:stop]
        befores, afters, at = by_event[START_SHARE, first:], by_event[END_SHARE, first:], offset + first
        # A running sum waits on its last step, but four can wait together.
        for j in range(0, len(columns), 4):
            x0, x1, x2, x3 = four_rows(design, columns, j)
            x0, x1, x2, x3 = x0[top:], x1[top:], x2[top:], x3[top:]
            s0, s1, s2, s3 = carried[j], carried[j + 1], carried[j + 2], carried[j + 3]
            total[0, 0], total[0, 1], total[0, 2], total[0, 3] = s0, s1, s2, s3
            for i in range(len(risk)):
                share, kept = risk[i], decay[i]
                s0, s1 = s0 * kept + share * x0[i], s1 * kept + share * x1[i]
                s2, s3 = s2 * kept + share * x2[i], s3 * kept + share * x3[i]
                total[i + 1, 0], total[i + 1, 1], total[i + 1, 2], total[i + 1, 3] = s0, s1, s2, s3
            carried[j], carried[j + 1], carried[j + 2], carried[j + 3] = s0, s1, s2, s3
            m0, m1 = means[j, at:], means[min(j + 1, last), at:]
            m2, m3 = means[min(j + 2, last), at:], means[min(j + 3, last), at:]
            for k in range(len(ties)):
                start, end = total[np.uint64(ties[k, 1] - top)], total[np.uint64(ties[k, 2] - top)]
                before, after = befores[k], afters[k]
                m0[k], m1[k] = before * start[0] + after * end[0], before * start[1] + after * end[1]
                m2[k], m3[k] = before * start[2] + after * end[2], before * start[3] + after * end[3]
        top, first = bottom, stop


class CoxPeriod:
    """The events ``first:last``, counted from the latest, and the patients at risk at any of them.

    Attributes
    ----------
    residual, curvature : ndarray
        By patient, after ``differentiate``: observed less expected events, and the expected events.
    """

    def __init__(self, risk_sets: RiskSets, first: int, last: int) -> None:
        self._first, self.events, self._gone = first, risk_sets.events[first:last], risk_sets.gone[first:last]
        self._by_row = np.empty((6, int(self.events[-1, 2]) + 1))
        self._by_event = np.empty((3, last - first))
        self._risk = self._by_row[RISK, :-1]
        self.curvature, self.residual = self._by_row[CURVATURE, :-1], self._by_row[RESIDUAL, :-1]

    def evaluate(self, predictor: np.ndarray) -> float:
        """The log-likelihood. The other methods then describe it at this predictor."""
        _subtract_peaks(predictor, self._by_row)
        np.exp(self._risk, self._risk)  # several times faster than in a compiled loop
        return _log_likelihood(predictor, self.events, self._gone, self._by_row, self._by_event)

    def differentiate(self, weights: np.ndarray | None = None) -> None:
        """Set ``residual`` and ``curvature``. With ``weights`` on the events, only the second holds."""
        _expect_events(
            self.events, self._by_row, self._by_event if weights is None else self._by_event * weights
        )

    @property
    def baseline(self) -> np.ndarray:
        """At each event, the log hazard of a patient whose predictor is zero."""
        return -self._by_row[PEAK, self.events[:, 2]] - np.log(self._by_event[AT_RISK])

    def fill_means(self, design: np.ndarray, columns: np.ndarray, means: np.ndarray) -> None:
        """Write each column's risk-weighted mean, among those at risk, under this period's events."""
        room = np.empty((self._by_row.shape[1], 4)), np.zeros(len(columns) + 3)
        _fill_means(design, columns, self.events, self._by_row, self._by_event, *room, means, self._first)
