"""95% intervals for restricted means and their differences, pooled over any imputations.

``moments`` is an array by completion, quantity and setting. Its first three quantities are the mean, its
variance, and the variance of its difference from the first setting's.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from sabn_lib.scores import pool, wilson_interval

COLUMNS = ["rmst", "low", "high", "diff", "diff_low", "diff_high"]
EVEN_SPREAD = 2 / 3  # the variance of the share of time lost over its mean, for rare events at any time


def _pooled(moments: np.ndarray) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    means = moments[:, 0]
    return pool(means, moments[:, 1]), pool(means - means[:, :1], moments[:, 2])


def _table(*columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(np.transpose(columns), columns=COLUMNS)


def wald_intervals(moments: np.ndarray, tau: float) -> pd.DataFrame:
    """Symmetric intervals: for a mean, on the logit of its share of ``tau``."""
    (mean, error, df), (diff, diff_error, diff_df) = _pooled(moments)
    share = np.clip(mean / tau, 1e-12, 1 - 1e-12)
    margin = stdtrit(df, 0.975) * error / (tau * share * (1 - share))
    low, high = (tau * expit(logit(share) + side * margin) for side in (-1, 1))
    diff_low, diff_high = (diff + side * stdtrit(diff_df, 0.975) * diff_error for side in (-1, 1))
    return _table(tau * share, low, high, diff, np.maximum(diff_low, -tau), np.minimum(diff_high, tau))


def score_intervals(moments: np.ndarray, tau: float) -> pd.DataFrame:
    """Wilson's interval for each mean's share of ``tau``, and Newcombe's for each difference.

    ``moments`` has two more quantities: the effective number of patients seen, and the degrees of freedom
    of the variance. In large samples these are Wald's intervals. In small ones they lean away from 0 and
    ``tau``, and a group without events still gets a width.
    """
    (mean, error, imputed_df), (_, diff_error, _) = _pooled(moments)
    n_seen, df = moments[:, 3:].mean(axis=0)
    share = np.clip(mean / tau, 0, 1)
    # The variance is taken as spread x share x (1 - share). One imagined event steadies the spread.
    imagined = EVEN_SPREAD / np.maximum(n_seen, 1e-6)
    spread = ((error / tau) ** 2 + imagined**2) / (share * (1 - share) + imagined)
    pull = spread * stdtrit(1 / (1 / np.maximum(df, 1) + 1 / imputed_df), 0.975) ** 2
    low, high = wilson_interval(share, pull)

    covariance, scale = (error**2 + error[0] ** 2 - diff_error**2) / 2, error * error[0]
    correlation = np.clip(covariance / np.maximum(scale, (1e-6 * tau) ** 2), -1, 1)

    def reach(own: np.ndarray, reference: float) -> np.ndarray:
        squared = (own - reference) ** 2 + 2 * (1 - correlation) * own * reference
        return np.r_[0, np.sqrt(squared[1:])]

    diff, below, above = share - share[0], share - low, high - share
    return tau * _table(share, low, high, diff, diff - reach(below, above[0]), diff + reach(above, below[0]))
