"""The fitted hazard of one kind of event, and the risks that several such hazards give together."""

from collections.abc import Sequence

import numpy as np

from sabn_lib.models.new_patients import UsedColumns
from sabn_lib.search import Regression, Terms

LOG_RATIO_LIMIT = 300  # the product of two such ratios still fits in a float
N_STEPS = 200  # of time, over which competing hazards are taken to keep their proportion
CHUNK_CELLS = 50_000  # of patients by times, so that the working arrays stay in the processor's cache
# Gauss and Hermite's three points, which average over a normal spread; the mean comes first.
NODES, NODE_WEIGHTS = np.array([0, -np.sqrt(3), np.sqrt(3)]), np.array([4, 1, 1]) / 6


class CauseHazard:
    """A Cox model's coefficients by period, and its baseline hazard. It holds no patient's features."""

    def __init__(self, regression: Regression, terms: Terms) -> None:
        coded, coefficients = regression.coded, regression.coefficients(terms)
        likelihood = regression.likelihood(terms)
        rows = likelihood.columns
        used, completions = np.unique(rows), range(len(regression.fit(terms)))
        self._columns = UsedColumns(coded.design, used, (regression.matrix(k, terms) for k in completions))
        self.times = coded.sample.time[coded.sample.event][::-1]
        baselines = []
        for completion in completions:
            matrix = regression.matrix(completion, terms)
            likelihood.evaluate(matrix, coefficients, differentiate=False)
            baselines.append(likelihood.baseline[::-1])
        self._typical = np.median(baselines[0])  # taken out, so that no outlier overflows the steps
        self._cumulative = np.r_[
            0, np.exp(np.minimum(baselines - self._typical, LOG_RATIO_LIMIT)).mean(axis=0).cumsum()
        ]
        # Periods run from the earliest; each but the last ends with the last event in it.
        periods, acting = likelihood.periods[::-1], [slice(span.stop) for span in likelihood.spans[::-1]]
        self._effects = np.array(
            [np.bincount(rows[own], coefficients[own], len(matrix))[used] for own in acting]
        )
        self.changes = self.times[np.cumsum([len(period.events) for period in periods])[:-1] - 1]
        pairs = np.array([period.events[:, 1].sum(dtype=int) + 1 for period in periods])
        self._pair_shares = pairs / pairs.sum()

    def log_ratios(self, values: Sequence[np.ndarray], blank: np.ndarray) -> np.ndarray:
        """Log hazard ratios by node, period and patient. ``blank`` is features by patients.

        A blank's columns are taken as normal given the patient's other columns, as they were in training.
        There is one node if nothing is blank, and otherwise the three of ``NODES``.
        """
        columns, unknowns = self._columns.fill(values, blank)
        ratios = (self._effects @ columns)[None].repeat(len(NODES) if unknowns else 1, axis=0)
        for unknown in unknowns:
            effects = self._effects[:, unknown.columns]
            left = effects @ unknown.covariance @ effects[0]
            spread = left / np.sqrt(left[0]) if left[0] > 1e-12 else 0 * left
            ratios[:, :, unknown.patients] += np.outer(NODES, spread)[:, :, None]
        return ratios

    def score(self, log_ratios: np.ndarray) -> np.ndarray:
        """One number for ranking: each period counts by its share of the pairs that a C-index compares."""
        return self._pair_shares @ log_ratios[0]

    def steps(self, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The baseline hazard of each interval that ends at these times, and its period."""
        cumulative = self._cumulative[np.searchsorted(self.times, grid, "right")]
        return np.diff(cumulative, prepend=0), np.searchsorted(self.changes, grid)

    def ratios(self, log_ratios: np.ndarray) -> np.ndarray:
        """What each patient multiplies those steps by."""
        return np.exp(np.clip(log_ratios + self._typical, -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT))


def incidence(
    causes: Sequence[CauseHazard], log_ratios: Sequence[np.ndarray], times: np.ndarray
) -> np.ndarray:
    """Each patient's (row's) chance that the first cause comes first, by each of these rising times."""
    knots = [times, *(cause.changes for cause in causes)]
    if len(causes) > 1:
        knots += [cause.times[:: len(cause.times) // N_STEPS + 1] for cause in causes]
    grid = np.unique(np.concatenate(knots))
    grid = grid[grid <= times[-1]]
    steps = [cause.steps(grid) for cause in causes]
    # The event's own hazard is averaged over the nodes; a competing one is taken at the mean.
    ratios = [
        cause.ratios(logs if cause is causes[0] else logs[:1])
        for cause, logs in zip(causes, log_ratios, strict=True)
    ]
    weights = NODE_WEIGHTS if len(ratios[0]) > 1 else np.ones(1)
    wanted, risks = np.searchsorted(grid, times), np.empty((ratios[0].shape[2], len(times)))
    size = max(1, CHUNK_CELLS // (len(grid) * len(weights)))
    for patients in (slice(start, start + size) for start in range(0, len(risks), size)):
        # By node, interval and patient.
        own, *others = (
            step[:, None] * ratio[:, period, patients]
            for (step, period), ratio in zip(steps, ratios, strict=True)
        )
        total = sum(others, own)
        risk = -np.expm1(-total.cumsum(axis=1))
        if others:
            risk = (np.diff(risk, axis=1, prepend=0) * own / np.maximum(total, 1e-300)).cumsum(axis=1)
        risks[patients] = np.tensordot(weights, risk[:, wanted], 1).T
    return np.minimum(risks, 1, out=risks)
