"""The two kinds of interval for a mean over cohorts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from sabn_lib.errors import InputError
from sabn_lib.evaluation.bootstrap import Interval
from sabn_lib.evaluation.splits import corrected_mean


def within_cohorts(estimates: Iterable[tuple[float, ...]]) -> Interval:
    """The mean of these very cohorts, from each one's ``(estimate, low, high)``.

    The cohorts are independent, so their margins add in squares. How much cohorts differ is left out.
    """
    estimate, low, high = np.array([each[:3] for each in estimates]).T
    mean, margin = float(estimate.mean()), float(np.linalg.norm((high - low) / 2) / len(estimate))
    return Interval(mean, mean - margin, mean + margin)


def across_cohorts(estimates: ArrayLike) -> Interval:
    """The mean of cohorts like these, with a 95% t interval from how much their estimates differ."""
    values = np.asarray(estimates, float)
    if len(values) < 2:
        raise InputError("An interval across cohorts needs at least two cohorts.")
    return Interval(*corrected_mean(values, test_share=0)[:3])  # cohorts share no patients
