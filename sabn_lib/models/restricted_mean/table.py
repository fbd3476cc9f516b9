"""The table of restricted means: its options, checks and notes."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from sabn_lib.encoding import Missing, as_frame, as_names, check_survival, require_columns
from sabn_lib.errors import InputError
from sabn_lib.models.restricted_mean.cox import CoxMeans
from sabn_lib.models.restricted_mean.exposure import EXPOSURE, Settings, choose_settings
from sabn_lib.models.restricted_mean.robust import RobustMeans
from sabn_lib.search import Sample

EXTRAPOLATED = "Extrapolated: nobody at this level was followed to the horizon."
NO_EVENTS = "Nobody at this level had the event before the horizon."


def rmst(
    X: pd.DataFrame,
    y: np.ndarray,
    exposure: Hashable,
    tau: float,
    *,
    adjust: Iterable[Hashable] | None = None,
    at: Iterable[Any] | None = None,
    reference: Any = None,
    method: Literal["robust", "cox"] = "robust",
    missing: Missing = "impute",
    keep: Iterable[Hashable] = (),
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Mean event-free time up to ``tau`` at each level of an exposure, adjusted for other features.

    Each row estimates the mean that the whole cohort would have had with its exposure set to that level
    and its other features unchanged. With nothing to adjust for, a level's mean is the area under its
    Kaplan-Meier curve, or with competing events above its Aalen-Johansen curve, as in R's ``survfit``.

    Parameters
    ----------
    X : pandas.DataFrame
        A row per patient. Numeric columns are continuous, and the others categorical.
    y : structured array
        From ``make_outcome``.
    exposure : column name
        The feature to set. A number with at most five values, such as a 0/1 arm, counts as a category.
        Patients whose exposure is blank are left out, unless ``missing="level"`` gives them a level.
    tau : float
        The horizon, in the unit of the times: after the first event, and within the longest follow-up.
    adjust : iterable of column names, optional
        The adjustment set. By default it is all the other columns; ``[]`` adjusts for nothing.
    at : iterable, optional
        The levels or values to report. By default, all the levels of a category, or a number's 10th,
        25th, 50th, 75th and 90th percentiles.
    reference : level or value, optional
        What to compare with, which becomes the first row. By default it is the first of ``at``.
    method : {"robust", "cox"}, default "robust"
        The default assumes no proportional hazards for the exposure. For a category it is doubly robust:
        right if the model of the outcome is, or if those of the exposure and of censoring both are. For a
        number it is a smooth curve, which needs the outcome's model to be right but for the exposure's part.
        ``"cox"`` is the paper's estimate, from the one model of ``hazard_ratios``, in which every number is
        a line. It is more precise if that model is right, can have the wrong sign if hazards cross, and
        refuses competing events.
    missing, keep, random_state
        As for ``hazard_ratios``. By default, blanks in the adjustment set are imputed and the results pooled.

    Returns
    -------
    pandas.DataFrame
        A row per level (the index).

        ``rmst``, ``low``, ``high``
            ``tau`` less the mean time lost to the event, and its 95% interval, in the unit of the times.
            An event at time t loses ``tau - t``. **A competing event loses nothing**, so where there are
            any, this is not time alive: it includes the time after them.
        ``diff``, ``diff_low``, ``diff_high``
            The difference in ``rmst`` from the first row, and its 95% interval. Above zero, less time is
            lost to the event, which may be because a competing one comes first more often.
        ``lost``
            Only with competing events: ``tau - rmst``, the area under the cumulative incidence. Its interval
            runs from ``tau - high`` to ``tau - low``.
        ``note``
            Why a level has no estimate, or that it rests on extrapolation, on poor overlap or on no events.

        ``attrs`` holds ``tau``; the ``method`` ("kaplan-meier", "aalen-johansen", "doubly robust",
        "regression" or "cox"); the ``measure`` in words; the numbers of ``patients`` and ``imputations``;
        the columns ``adjusted_for``; and the reason for each one ``left_out``.

    Raises
    ------
    InputError
        If ``tau`` or a value in ``at`` is outside the data, if the exposure cannot vary while the adjustment
        set is held fixed, or if a column is one that ``hazard_ratios`` refuses.

    Notes
    -----
    The default's models are Cox's for the event, any competing event and censoring, each with its own
    baseline hazard at every level, and a multinomial logistic one for the exposure. Numbers enter them as
    splines where the events allow. Its intervals are Wilson's and Newcombe's, which keep their level in small
    groups, and so are wider there than R's mean plus or minus two standard errors. Those of ``"cox"`` come
    from the delta method. Time and memory grow in line with the cohort.

    These are adjusted estimates. A difference is the effect of changing the exposure only if all of
    these hold:

    - The adjustment set has every common cause of the exposure and survival, and nothing that the exposure
      affects. A Markov blanket need not be such a set.
    - Every kind of patient could have had each level, and setting a level means one definite intervention.
    - Censoring is unrelated to prognosis, given the features.

    Examples
    --------
    >>> from sabn_lib import load_cohort, rmst
    >>> cohort = load_cohort("gbsg2")
    >>> table = rmst(cohort.X, cohort.y, exposure="horTh", tau=60)
    """
    if method not in ("robust", "cox"):
        raise InputError(f'method must be "robust" or "cox", not {method!r}.')
    X = _chosen_columns(as_frame(X), exposure, adjust)
    check_survival(y, len(X))
    known = X[exposure].notna().to_numpy()
    has_level_for_missing = missing == "level" and X[exposure].dtype.kind not in "iuf"
    if known.any() and not known.all() and not has_level_for_missing:
        X, y = X[known], y[known]
    means = (CoxMeans if method == "cox" else RobustMeans)(X, y, missing, as_names(keep), random_state)
    sample = means.sample
    _check_tau(sample.event, sample.time, tau)
    settings = choose_settings(sample, at, reference)
    name, table = means.table(settings, tau)
    table.index = pd.Index(settings.labels, name=exposure, tupleize_cols=False)
    if settings.are_groups:
        _note_follow_up(table, sample, settings, tau)
    if competes := sample.competing.any():
        table.insert(table.columns.get_loc("note"), "lost", tau - table["rmst"])
    table.attrs = {
        "tau": tau,
        "method": name,
        "measure": "time not lost to the event" if competes else "event-free time",
        "patients": len(sample.time),
        "imputations": sample.n_completions if sample.gaps else 0,
        "adjusted_for": [name for name in sample.names[1:] if name not in means.left_out],
        "left_out": means.left_out,
    }
    return table


def _chosen_columns(X: pd.DataFrame, exposure: Hashable, adjust: Iterable[Hashable] | None) -> pd.DataFrame:
    """The exposure and then the adjustment set."""
    others = X.columns if adjust is None else [adjust] if isinstance(adjust, str) else list(adjust)
    require_columns(X, [exposure], "exposure")
    require_columns(X, others, "adjust")
    return X[list(dict.fromkeys([exposure, *others]))]


def _check_tau(event: np.ndarray, time: np.ndarray, tau: float) -> None:
    if not isinstance(tau, Real) or np.isnan(float(tau)):
        raise InputError(f"tau must be a number in the unit of the times, not {tau!r}.")
    first, last = time[event].min(), time.max()
    if not first < tau <= last:
        cause = "is beyond the longest follow-up" if tau > last else "has no event before it"
        raise InputError(f"The horizon tau={tau:g} {cause}. Use one above {first:g} and up to {last:g}.")


def _note_follow_up(table: pd.DataFrame, sample: Sample, settings: Settings, tau: float) -> None:
    """Flag the estimates of groups that were not followed to the horizon, or had no event before it."""
    for note, telling in (NO_EVENTS, sample.event & (sample.time < tau)), (EXTRAPOLATED, sample.time >= tau):
        lacking = ~np.isin(settings.values, sample.values[EXPOSURE][telling]) & table["rmst"].notna()
        table.loc[lacking, "note"] = (f"{note} " + table.loc[lacking, "note"]).str.strip()
