"""What binarizing will cost a study, worked out from its design."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from sabn_lib.encoding import check_survival, competing_events
from sabn_lib.errors import InputError

STEPS = 2000


class DesignCost(NamedTuple):
    """What a yes-or-no outcome does to a study.

    Attributes
    ----------
    dropped : float
        The share of patients who are censored before the horizon.
    risk_if_dropped, risk_if_event_free : float
        The risk that the study finds if it leaves them out, or counts them as event-free.
    patients_needed : float
        How many patients a logistic model that drops them needs for each that a Cox model needs, to detect a
        small hazard ratio that lasts through follow-up.
    """

    dropped: float
    risk_if_dropped: float
    risk_if_event_free: float
    patients_needed: float


def design_cost(
    risk: float, horizon: float, accrual: float, follow_up: float, lost: float = 0.0
) -> DesignCost:
    """The cost of binarizing a study with a constant hazard, steady recruitment and no competing event.

    Parameters
    ----------
    risk : float
        The true chance of the event by the horizon.
    horizon, accrual, follow_up : float
        In one unit: when the yes-or-no question is asked, how long recruitment lasts, and how long the study
        goes on after that.
    lost : float
        The share of patients lost to follow-up in each unit of time.
    """
    given = risk, horizon, accrual, follow_up, lost
    if not all(isinstance(each, Real) and 0 <= each < np.inf for each in given):
        raise InputError("The risk, the three lengths of time and the share lost must be numbers, 0 or more.")
    if not 0 < risk < 1 or lost >= 1:
        raise InputError("The risk must be above 0 and under 1, and the share lost under 1.")
    if horizon == 0 or not (horizon <= follow_up or horizon < accrual + follow_up):
        raise InputError("The horizon must be above 0, and come before the study ends.")
    rate = -np.log1p(-risk) / horizon

    def followed(time: np.ndarray | float) -> np.ndarray | float:
        still_open = np.clip((accrual + follow_up - time) / accrual, 0, 1) if accrual else 1.0
        return still_open * (1 - lost) ** time

    def seen_events(end: float) -> tuple[float, float]:
        """The share of patients whose event is seen by ``end``, and the mean time of those events."""
        chance = -np.expm1(-rate * end)
        times = -np.log1p(-chance * (np.arange(STEPS) + 0.5) / STEPS) / rate  # equally likely
        return chance * np.mean(followed(times)), np.average(times, weights=followed(times))

    cases, mean_time = seen_events(horizon)
    controls = (1 - risk) * followed(horizon)
    log_odds_per_log_hazard = 1 + rate * (horizon - mean_time)
    information = cases * controls / (cases + controls) * log_odds_per_log_hazard**2
    needed = seen_events(accrual + follow_up)[0] / information
    return DesignCost(*map(float, (max(1 - cases - controls, 0), cases / (cases + controls), cases, needed)))


def horizon_dropping(y: np.ndarray, share: float, fewest: int = 30, within: float = 0.05) -> float | None:
    """The horizon at which binarizing drops nearest to this share of the patients.

    It is ``None`` if that misses the share by more than ``within``, or leaves under ``fewest`` events before
    it or patients followed beyond it. It lies midway between two recorded times, so that none ties with it.
    """
    event, time = check_survival(y)
    moments, moment_of = np.unique(time, return_inverse=True)
    dropped = np.cumsum(np.bincount(moment_of, ~event & ~competing_events(y))) / len(y)
    last = np.argmin(np.abs(dropped - share))
    horizon = float(moments[last : last + 2].mean())
    has_enough = min((event & (time < horizon)).sum(), (time > horizon).sum()) >= fewest
    return horizon if has_enough and abs(dropped[last] - share) <= within else None
