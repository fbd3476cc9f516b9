"""How right predicted risks are, allowing for censoring and competing events."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from sabn_lib.encoding import check_survival, list_rows
from sabn_lib.errors import InputError
from sabn_lib.evaluation.status import Estimate, Status
from sabn_lib.scores import Likelihood, Newton, binary_risk_sets

RANGES = {"predicted": (0, 1), "brier": (0, 1), "ipa": (-np.inf, 1), "auc": (0, 1)}
SAME_LOGIT = 1e-9


def check_risk(risk: ArrayLike, n_patients: int, name: str = "risk") -> np.ndarray:
    """``risk`` as an array, if it holds a chance for each patient."""
    if np.shape(risk) != (n_patients,):
        raise InputError(
            f"{name} needs one value for each of the {n_patients:,} patients, but has shape {np.shape(risk)}."
        )
    values = pd.to_numeric(pd.Series(np.asarray(risk)), errors="coerce").to_numpy(float, na_value=np.nan)
    if (blank := np.flatnonzero(np.isnan(values))).size:
        raise InputError(f"{name} is missing or not a number in rows {list_rows(blank)} (counted from 0).")
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"{name} must be a chance from 0 to 1, but runs from {values.min():g} to {values.max():g}. "
            "Divide percentages by 100, and use predict_risk, not predict."
        )
    return values


def check_status(y: np.ndarray, horizon: float, strata: ArrayLike | None = None) -> Status:
    """The patients' status at a horizon, if risks can be judged there."""
    event, time = check_survival(y)
    if not isinstance(horizon, Real) or not np.isfinite(horizon):
        raise InputError(f"The horizon must be a number in the unit of the times, not {horizon!r}.")
    if horizon > time.max():
        raise InputError(f"The horizon {horizon:g} is beyond the longest follow-up, {time.max():g}.")
    if horizon < time[event].min():
        raise InputError(f"The horizon {horizon:g} comes before the first event, at {time[event].min():g}.")
    status = Status(y, horizon, strata)
    if not status.is_complete:
        raise InputError(
            f"In one of the strata, follow-up runs out before the horizon {horizon:g}, so nobody can stand "
            "in for its censored patients. Merge strata, or use an earlier horizon."
        )
    if status.case[status.weights > 0].all():
        raise InputError(f"Nobody is known to be event-free at the horizon {horizon:g}. Use an earlier one.")
    return status


def _slope(status: Status, risk: np.ndarray) -> Estimate:
    """The coefficient of the predicted log odds, in a weighted logistic regression of the event on them."""
    undefined = Estimate(np.nan, np.full(len(risk), np.nan))
    inside, known = risk[(risk > 0) & (risk < 1)], status.weights > 0
    if not inside.size:
        return undefined
    log_odds = logit(np.clip(risk, inside.min(), inside.max()))  # 0 and 1 have none, so take the nearest
    cases, controls = log_odds[status.case], log_odds[known & ~status.case]
    if min(controls.max() - cases.min(), cases.max() - controls.min()) < SAME_LOGIT:
        return undefined  # the risks are all equal, or they part the patients perfectly
    design = np.column_stack([np.ones(len(risk)), (log_odds - log_odds.mean()) / log_odds.std()])
    likelihood = Likelihood(np.array([0]), binary_risk_sets(status.case[known], status.weights[known]))
    slope = Newton(likelihood, 0.0).maximize(known_odds := design[known, 1][None], np.zeros(1)).coefficients
    likelihood.evaluate(known_odds, slope)
    coefficients = np.append(likelihood.baseline, slope)
    fitted = expit(design @ coefficients)
    information = (design.T * status.weights * fitted * (1 - fitted)) @ design / len(risk)
    influence = status.influence(design @ np.linalg.inv(information)[1] * (status.case - fitted))
    return Estimate(coefficients[1] / log_odds.std(), influence / log_odds.std())


def _auc(status: Status, risk: np.ndarray) -> Estimate:
    """The chance that a case had a higher risk than a control. A tie counts a half."""
    place = np.unique(risk, return_inverse=True)[1]
    cases, controls = (np.bincount(place, status.weights * side) for side in (status.case, ~status.case))
    beats = (np.cumsum(controls) - controls / 2) / controls.sum()
    is_beaten = 1 - (np.cumsum(cases) - cases / 2) / cases.sum()
    auc = float(cases @ beats / cases.sum())
    as_case, as_control = (beats[place] - auc) / cases.sum(), (is_beaten[place] - auc) / controls.sum()
    return Estimate(auc, status.influence(len(risk) * np.where(status.case, as_case, as_control)))


def estimates(status: Status, risk: np.ndarray) -> dict[str, Estimate]:
    """Each row of ``assess``, by name."""
    observed, brier = status.mean(status.case), status.mean((status.case - risk) ** 2)
    null_brier = observed.value * (1 - observed.value)
    null_influence, share_left = (1 - 2 * observed.value) * observed.influence, brier.value / null_brier
    return {
        "observed": observed,
        "predicted": Estimate(float(risk.mean()), risk - risk.mean()),
        "slope": _slope(status, risk),
        "brier": brier,
        "ipa": Estimate(1 - share_left, (share_left * null_influence - brier.influence) / null_brier),
        "auc": _auc(status, risk),
    }


def assess(
    y: np.ndarray,
    risk: ArrayLike,
    horizon: float,
    *,
    strata: ArrayLike | None = None,
    versus: ArrayLike | None = None,
) -> pd.DataFrame:
    """Judge predicted risks against what happened, on patients that the model was not fitted to.

    Nobody is dropped: those followed to the horizon are weighted to stand in for those censored before it.
    The 95% intervals come from influence functions, and describe this model, not its refitting. The book's
    page "Judging predicted risks" has the definitions, and the checks against R.

    Parameters
    ----------
    y : structured array
        The outcome, from ``make_outcome``. A competing event counts as not having the event.
    risk : array of numbers from 0 to 1
        Each patient's predicted chance of the event by the horizon, one exactly at it included.
    horizon : float
        In the unit of the times.
    strata : array of labels, optional
        Groups within which censoring is estimated. Without them it must be unrelated to prognosis. If
        sicker patients are lost sooner, or later, pass such groups as ``pd.qcut(risk, 5)``.
    versus : array of numbers from 0 to 1, optional
        A second model's risks. Each row is then ``risk``'s value less this one's, with a paired interval.

    Returns
    -------
    DataFrame
        The columns ``estimate``, ``low`` and ``high``, for these rows:

        - ``observed``: the share who had the event by the horizon (Kaplan-Meier or Aalen-Johansen).
        - ``predicted``: the mean risk, which should equal it.
        - ``slope``: the calibration slope. 1 is right; under 1, the risks are too extreme. It is NaN if
          they are all equal, or part the patients perfectly.
        - ``brier``: the mean squared error of the risks.
        - ``ipa``: the scaled Brier score. 1 is perfect; 0 is no better than one risk for everyone.
        - ``auc``: the chance that a patient with the event had a higher risk than one without.

    Examples
    --------
    >>> assess(y_test, model.predict_risk(X_test, horizon=60), horizon=60)
    """
    status = check_status(y, horizon, strata)
    ours = estimates(status, check_risk(risk, len(y)))
    if versus is None:
        rows = {name: each.interval(*RANGES.get(name, ())) for name, each in ours.items()}
        rows["observed"] = status.observed_risk()
    else:
        theirs = estimates(status, check_risk(versus, len(y), "versus"))
        rows = {
            name: Estimate(value - theirs[name].value, influence - theirs[name].influence).interval()
            for name, (value, influence) in ours.items()
        }
    return pd.DataFrame(list(rows.values()), list(rows), ["estimate", "low", "high"])
