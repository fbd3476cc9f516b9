"""Predicted risks judged across their range: the calibration curve and the decision curve."""

from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from sabn_lib.errors import InputError
from sabn_lib.evaluation.assessment import check_risk, check_status
from sabn_lib.evaluation.status import Estimate, Status, label_codes

EVENTS_PER_GROUP = 10
FEWEST_GROUPS, MOST_GROUPS = 3, 10
SAME_LOG_ODDS = 0.05  # about one point of risk


def _merge_alike(group: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Join neighbouring groups of nearly the same risk.

    Held-out risks of identical patients differ only by who was left to train on, which is the opposite of
    their own outcome. Telling them apart would draw a miscalibration that is not there.
    """
    merged, first, lowest = group.copy(), 0, -np.inf
    for each in np.unique(group):
        log_odds = logit(risk[group == each].mean())
        if log_odds > lowest + SAME_LOG_ODDS:
            first, lowest = each, log_odds
        merged[group == each] = first
    return merged


def calibration_curve(
    y: np.ndarray, risk: ArrayLike, horizon: float, n_groups: int | None = None
) -> pd.DataFrame:
    """Observed against predicted risk, in groups of about equal size from the lowest risks to the highest.

    Censoring is estimated within each group, so it may depend on the predicted risk.

    Parameters
    ----------
    y, risk, horizon
        As in :func:`~sabn_lib.assess`.
    n_groups : int, optional
        By default a group for every ten events by the horizon, from three to ten. Groups of nearly equal
        risk are joined, which can leave fewer.

    Returns
    -------
    DataFrame
        For each group, its ``patients``, their mean ``predicted`` risk, and the ``observed`` one with its 95%
        interval, ``low`` to ``high``. Those three are NaN if its follow-up ends before the horizon.
    """
    n_cases, risk = check_status(y, horizon).case.sum(), check_risk(risk, len(y))
    if n_groups is None:
        n_groups = int(np.clip(n_cases // EVENTS_PER_GROUP, FEWEST_GROUPS, MOST_GROUPS))
    elif not isinstance(n_groups, Integral) or n_groups < 1:
        raise InputError(f"n_groups must be a whole number, at least 1, not {n_groups!r}.")
    group = (pd.Series(risk).rank().to_numpy() - 0.5) * n_groups // len(y)
    group = _merge_alike(group, risk)
    rows = [
        (members.sum(), risk[members].mean(), *Status(y[members], horizon).observed_risk())
        for members in group == np.unique(group)[:, None]
    ]
    groups = pd.RangeIndex(1, len(rows) + 1, name="group")
    return pd.DataFrame(rows, groups, ["patients", "predicted", "observed", "low", "high"])


def _net_benefit(
    y: np.ndarray, treated: np.ndarray, horizon: float, threshold: float, strata: np.ndarray | None
) -> Estimate:
    gain = np.zeros(len(y))
    if treated.any():
        status = Status(y.compress(treated), horizon, None if strata is None else strata[treated])
        risk, influence = status.mean(status.case)
        gain[treated] = (risk + influence - threshold) / (1 - threshold) if status.is_complete else np.nan
    return Estimate(float(gain.mean()), gain - gain.mean())


def decision_curve(
    y: np.ndarray,
    risk: ArrayLike,
    horizon: float,
    thresholds: ArrayLike | None = None,
    *,
    strata: ArrayLike | None = None,
) -> pd.DataFrame:
    """The net benefit of treating every patient whose risk reaches a threshold.

    Net benefit is the share of all patients who are treated and would have the event, less the share treated
    needlessly times the threshold's odds. Treating nobody scores zero. The risk among the treated is their
    own Kaplan-Meier or Aalen-Johansen estimate, so censoring may differ between them and the rest.

    Parameters
    ----------
    y, risk, horizon, strata
        As in :func:`~sabn_lib.assess`.
    thresholds : numbers, at least 0 and under 1, optional
        By default 1% to 99%.

    Returns
    -------
    DataFrame
        For each threshold, the share ``treated``, the ``net_benefit`` with its 95% interval, ``low`` to
        ``high``, and the net benefit of ``treat_all``. The middle three are NaN where the follow-up of the
        treated runs out before the horizon.
    """
    observed, risk = check_status(y, horizon, strata).observed_risk()[0], check_risk(risk, len(y))
    cuts = np.arange(1, 100) / 100 if thresholds is None else np.ravel(thresholds)
    if cuts.dtype.kind not in "iuf" or not ((cuts >= 0) & (cuts < 1)).all():
        raise InputError(f"Thresholds must be chances, at least 0 and under 1, not {thresholds!r}.")
    codes = None if strata is None else label_codes(strata, len(y))
    rows = [
        (np.mean(risk >= cut), *_net_benefit(y, risk >= cut, horizon, cut, codes).interval()) for cut in cuts
    ]
    curve = pd.DataFrame(rows, pd.Index(cuts, name="threshold"), ["treated", "net_benefit", "low", "high"])
    return curve.assign(treat_all=(observed - cuts) / (1 - cuts))
