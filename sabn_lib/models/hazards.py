"""Adjusted hazard ratios, and the check that they are constant over time."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from sabn_lib.encoding import Missing, as_frame, share_lasting
from sabn_lib.errors import InputError
from sabn_lib.models.asked import Curves, Periods
from sabn_lib.models.inference import q_values
from sabn_lib.models.plain import PlainModel
from sabn_lib.models.ratios import Ratios
from sabn_lib.scores import evaluate, pooled_wald, symmetric


def hazard_ratios(
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    reference: Mapping[Hashable, Any] | None = None,
    curves: Curves = (),
    at: Mapping[Hashable, Iterable[float]] | None = None,
    periods: Periods = None,
    penalizer: float = 0.0,
    missing: Missing = "impute",
    keep: Collection[Hashable] = (),
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Hazard ratios from one Cox model of all the columns of ``X``, with a test of each whole feature.

    Parameters
    ----------
    X : pandas.DataFrame
        A row per patient. A numeric column is continuous, and its ratio is per unit. Any other is
        categorical, and each level is compared with the first: the first of a pandas categorical's own
        order, otherwise the alphabetically first.
    y : structured array
        From ``make_outcome``. With competing events the ratios are cause-specific: they compare the rate of
        the event among patients who have had neither.
    reference : dict, optional
        By feature, the level or value to compare with.
    curves : collection of column names, or "auto"
        The numbers that enter as curves, or those whose bends are significant. A curve is reported at its
        5th, 25th, 75th and 95th percentiles, against its median.
    at : dict, optional
        By number, the values to report instead.
    periods : dict or "auto", optional
        By feature, a time at which its ratio may change, as in ``{"arm": 12}``; or wherever one clearly does.
    penalizer : float, default 0
        A ridge penalty on the standardised coefficients, on the scale of lifelines' ``penalizer``. Any
        value above zero pulls ratios towards 1, and the intervals no longer hold their level.
    missing : {"impute", "drop", "level", "fill"}, default "impute"
        Impute blanks several times from the other features and the outcome, and pool the results; or drop
        the patients who have any; or make a blank category a level called "missing"; or give it the commonest
        level, as the paper did. Under the last two a blank number takes the median, and ratios can be biased.
    keep : iterable of column names
        Columns to use although they look like an identifier or seem to give away the outcome.
    random_state : int
        Seeds the imputation.

    Returns
    -------
    pandas.DataFrame
        A row per number and per level other than the reference, in the order of ``X``.

        ``feature``, ``level``, ``reference``
            What is compared. The last two are ``None`` for a ratio per unit.
        ``start``, ``end``
            The period that the row covers. These are present only if some ratio changes.
        ``hr``, ``low``, ``high``, ``p``
            The hazard ratio, with Wald's 95% interval and p-value.
        ``feature_df``, ``feature_p``, ``feature_q``
            The likelihood-ratio test that drops the whole feature, and its Benjamini-Hochberg q-value
            among the features. Judge a feature by these: unlike ``p``, they ignore the choice of reference.
            After imputation the test is Wald's.
        ``missing``
            How many of the feature's values were missing.
        ``note``
            Why a row has no estimate: its column is unusable (an identifier, free text or constant),
            other columns determine it, or the estimate is infinite. Of two duplicates the first is kept.

    Raises
    ------
    InputError
        If a column gives away the outcome or mixes numbers with text, a time is negative or missing, or
        events are too few: three per coefficient up to ten, and always more than the coefficients.

    See Also
    --------
    proportional_hazards : Check that each ratio is constant over time.
    rmst : Effects in units of time.
    RiskModel : A model that predicts, and keeps the forms that a search found.

    Notes
    -----
    Ties follow Efron, and a patient with time zero is at risk at that instant, as in R's ``coxph``.

    These are adjusted estimates. One is causal only if the other columns include every common cause of
    that feature and survival, and nothing that the feature itself affects; if the model's form is right;
    and if censoring is unrelated to prognosis given the columns. One set of columns seldom meets this for
    all its members at once. Intervals and p-values take the columns as given, so they are too optimistic
    for features that were selected on the same patients.

    Examples
    --------
    >>> from sabn_lib import hazard_ratios, load_cohort
    >>> cohort = load_cohort("gbsg2")
    >>> table = hazard_ratios(cohort.X, cohort.y)
    """
    X = as_frame(X)
    model = PlainModel(X, y, missing, keep, random_state, penalizer, curves, periods, reference)
    tests = dict(zip(model.features, map(model.test, model.terms), strict=True))
    ratios = Ratios(model.coded, model.terms, model.inference, model.overlaps, model.periods)
    n_missing = {name: int(pd.isna(column.array).sum()) for name, column in X.items()}
    return ratios.table(tests, n_missing, model.left_out, reference, at)


def proportional_hazards(
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    time_scale: Literal["km", "rank"] = "km",
    missing: Missing = "impute",
    keep: Collection[Hashable] = (),
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Test whether each feature's hazard ratios drift over time, in the model of ``hazard_ratios``.

    Parameters
    ----------
    X, y, missing, keep, random_state
        As for ``hazard_ratios``.
    time_scale : {"km", "rank"}, default "km"
        The scale on which a drift is taken to be linear: the Kaplan-Meier share of patients who have had
        the event, or the rank of the time.

    Returns
    -------
    pandas.DataFrame
        A row per feature (the index), with the chi-square ``statistic``, its ``df``, ``p``, the
        Benjamini-Hochberg ``q`` among the features, and a ``note`` where there is no test.

    Raises
    ------
    InputError
        As for ``hazard_ratios``.

    Notes
    -----
    This is the score test for adding the product of the feature and time, over all of a feature's levels
    at once, as in ``cox.zph`` of R's survival 3. lifelines approximates it one dummy at a time, so its
    numbers differ. The other features' ratios are held constant, so a drift in one feature also shows in
    those that are correlated with it.

    A small q means that the hazard ratio is an average over follow-up. A large one does not prove a constant
    ratio: the test needs many events, and misses an effect that rises and then falls.
    """
    if time_scale not in ("km", "rank"):
        raise InputError(f'time_scale must be "km" or "rank", not {time_scale!r}.')
    X = as_frame(X)
    model = PlainModel(X, y, missing, keep, random_state)
    clock = _clock(model.coded.sample.event, model.coded.sample.time, time_scale)
    drifts = [_drift(model, completion, clock) for completion in range(len(model.inference.estimates))]
    scores, variance = np.array([score for score, _ in drifts]), np.mean([each for _, each in drifts], axis=0)
    rows = []
    for name in X.columns:
        if name in model.left_out:
            rows.append({"df": 0, "note": f"Left out: {model.left_out[name]}."})
            continue
        positions = model.inference.positions(model.coded.design.rows(model.features[name]))
        values, vectors = np.linalg.eigh(variance[np.ix_(positions, positions)])
        informative = values > 1e-7 * len(clock)
        if not informative.any():
            rows.append(
                {"df": 0, "note": "No test: too few distinct event times with all its levels at risk."}
            )
            continue
        statistic = pooled_wald(scores[:, positions] @ vectors[:, informative], np.diag(values[informative]))
        df = int(informative.sum())
        rows.append({"statistic": statistic, "df": df, "p": stats.chi2.sf(statistic, df), "note": ""})
    table = pd.DataFrame(rows, X.columns.rename("feature"), ["statistic", "df", "p", "q", "note"])
    return table.assign(q=q_values(table.p))


def _drift(model: PlainModel, completion: int, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score for each column times the clock, and its variance."""
    inference, risk_sets = model.inference, model.coded.risk_sets
    matrix = model.regression.matrix(completion, model.terms)
    likelihood = evaluate(matrix, inference.rows, risk_sets, inference.estimates[completion])
    residuals = matrix.compress(model.coded.sample.event, axis=1)[inference.rows] - likelihood.means()
    cross, square = (symmetric(likelihood.information(clock**power)) for power in (1, 2))
    used_up = cross @ inference.covariances[completion] @ cross  # by fitting the constant ratios
    return residuals @ clock, square - used_up


def _clock(event: np.ndarray, time: np.ndarray, time_scale: str) -> np.ndarray:
    """Each event's time on the chosen scale, centred, and between -1 and 1."""
    if time_scale == "rank":
        clock = stats.rankdata(time)[event] / len(time)
    else:
        clock = 1 - share_lasting(time, event, time[event])
    clock -= clock.mean()
    return clock / np.ptp(clock) if np.ptp(clock) else np.zeros(len(clock))
