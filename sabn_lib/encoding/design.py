"""The one design: dummies for a category; a line, and perhaps bends, for a number."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from sabn_lib.encoding.encoder import rank_levels

KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
MIN_EXPECTED_EVENTS = 3
MIN_PATIENTS = 10
MOST_LEVELS = 60


def merge_rare_levels(codes: np.ndarray, event_share: float, time: np.ndarray, n_levels: int) -> np.ndarray:
    """A new code for each level, 0 for the commonest, with the rare ones pooled.

    A level is rare if it has under ten patients, would have under three events at the cohort's rate, or is
    not among the 60 commonest. A pool of under ten patients joins the commonest level.
    """
    ranked = rank_levels(codes, n_levels, time)
    counts = np.bincount(codes, minlength=n_levels)[ranked]
    is_common = (counts >= MIN_PATIENTS) & (counts * event_share >= MIN_EXPECTED_EVENTS)
    n_common = min(int(is_common.sum()), MOST_LEVELS)
    merged = np.empty(n_levels, int)
    merged[ranked[:n_common]] = np.arange(n_common)
    merged[ranked[n_common:]] = n_common if counts[n_common:].sum() >= MIN_PATIENTS else 0
    return merged


def spline_knots(values: np.ndarray) -> np.ndarray:
    """Up to four observed values, at Harrell's quantiles."""
    ordered = np.sort(values)
    return np.array(sorted({ordered[round(share * (len(values) - 1))] for share in KNOT_QUANTILES}))


def bends(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The columns that, with the line, span the natural cubic splines on three or more knots."""
    beyond = np.maximum(values - knots[:, None], 0)
    beyond *= 1 / (knots[-1] - knots[0])
    ramps = beyond * beyond * beyond
    slopes = (ramps[:-1] - ramps[-1]) / (knots[-1] - knots[:-1, None])
    return slopes[:-1] - slopes[-1]


class Basis(NamedTuple):
    """How one feature becomes model columns."""

    groups: np.ndarray | None  # for each level of a category, its dummy from 1, or 0 for the reference
    knots: np.ndarray  # of a number; fewer than three give only a line

    @property
    def width(self) -> int:
        """How many columns it makes."""
        return max(len(self.knots) - 1, 1) if self.groups is None else int(self.groups.max())

    def expand(self, values: np.ndarray, columns: np.ndarray) -> None:
        """Write its columns, before standardising."""
        if self.groups is not None:
            np.equal(self.groups[values], np.arange(1, len(columns) + 1)[:, None], out=columns)
            return
        columns[0] = values
        if len(columns) > 1:
            columns[1:] = bends(values, self.knots)


class Design(NamedTuple):
    """Turns features into standardised model columns, each a row of a matrix. It holds no patient's values.

    Feature i has the rows ``starts[i]:starts[i + 1]``, of which a number's line is the first.
    """

    bases: list[Basis]
    varies: list[np.ndarray]  # which columns of each basis were not constant in training, and so are used
    starts: list[int]
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, bases: list[Basis], values: Sequence[np.ndarray], n_rows: int) -> tuple[Self, np.ndarray]:
        """The design that gives these patients' columns mean 0 and sample variance 1, and their matrix."""
        spans = [slice(*ends) for ends in pairwise(accumulate((basis.width for basis in bases), initial=0))]
        matrix = np.empty((spans[-1].stop if spans else 0, n_rows))
        for basis, feature, span in zip(bases, values, spans, strict=True):
            basis.expand(feature, matrix[span])
        varies = matrix.min(axis=1) < matrix.max(axis=1)
        if not varies.all():
            for at, row in enumerate(np.flatnonzero(varies)):  # in place, as a copy might not fit in memory
                matrix[at] = matrix[row]
            matrix = matrix[: varies.sum()]
        centre = matrix.sum(axis=1) / n_rows
        matrix -= centre[:, None]
        scale = np.sqrt(np.einsum("ij,ij->i", matrix, matrix) / (n_rows - 1))
        matrix /= scale[:, None]
        n_used = varies.cumsum().tolist()
        starts = [0, *(n_used[span.stop - 1] if span.stop else 0 for span in spans)]
        return cls(bases, [varies[span] for span in spans], starts, centre, scale), matrix

    def rows(self, feature: int) -> slice:
        """Where the feature's columns are in a matrix."""
        return slice(self.starts[feature], self.starts[feature + 1])

    def is_number(self, feature: int) -> bool:
        """Whether the feature enters as a line or a curve, and not as levels."""
        return self.bases[feature].groups is None

    def block(self, feature: int, values: np.ndarray) -> np.ndarray:
        """One feature's rows of the matrix, for any patients."""
        varies, rows = self.varies[feature], self.rows(feature)
        self.bases[feature].expand(values, block := np.empty((len(varies), len(values))))
        return (block[varies] - self.centre[rows, None]) / self.scale[rows, None]

    def matrix(self, values: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
        """The matrix of any patients."""
        matrix = np.empty((self.starts[-1], n_rows))
        for feature, column in enumerate(values):
            matrix[self.rows(feature)] = self.block(feature, column)
        return matrix
