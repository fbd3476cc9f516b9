"""The Cox model that predicts."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sabn_lib.encoding import (
    Missing,
    as_names,
    check_survival,
    like_training,
    remember_columns,
    require_columns,
    takes_any_column,
)
from sabn_lib.errors import InputError
from sabn_lib.models.asked import Curves, Periods, asked_terms, is_auto, named_in
from sabn_lib.models.cause import CauseHazard, incidence
from sabn_lib.models.inference import Inference, Overlaps
from sabn_lib.models.new_patients import Reader
from sabn_lib.models.ratios import Ratios
from sabn_lib.scores import concordance
from sabn_lib.search import (
    SABN,
    BinaryBN,
    CodedSample,
    Form,
    FormRegression,
    Sample,
    Terms,
    TrainingSet,
    fit_selector,
    form_of,
    is_fixed,
    kept_by,
    shrinkage,
    usable_features,
)


class RiskModel(BaseEstimator):
    """A Cox model that predicts each patient's risk, from a table as it is.

    Numeric columns are continuous and the others categorical. Rare levels are merged. A number is a line or a
    curve, and any effect may change once during follow-up: as the search found, if the selector is
    :class:`SABN`, and otherwise where the training patients show it. With competing events, a second Cox
    model of the same features gives their hazard, and every risk is a cumulative incidence.

    Parameters
    ----------
    selector : selector or list of column names, optional
        Chooses the features: :class:`SABN`, :class:`BinaryBN`, a scikit-learn selector or pipeline, or a
        fixed list. By default every usable column is one. If none is chosen, everyone gets the cohort's risk.
    curves : "auto" or collection of column names
        The numbers that enter as curves; ``()`` for none.
    periods : "auto" or dict
        By feature, the time at which its effect changes; ``None`` for proportional hazards.
    merge_rare : bool
        Whether to merge rare levels, as the search does.
    ridge : float
        The penalty on standardised coefficients, as scikit-survival's ``alpha``. The default is slight, and
        keeps duplicate and separating columns finite.
    missing : {"impute", "drop", "level", "fill"}
        As in ``hazard_ratios``. Under the first two, a new patient's risk is averaged over what their other
        features say of a blank, or of a level that training never saw.
    keep : collection of column names
        Columns to use even though they look like identifiers, or seem to give away the outcome.
    random_state : int
        Seeds the imputation.

    Attributes
    ----------
    features_ : list
        The columns used, in the order of ``X``. New patients need only these.
    forms_ : dict
        The ``shape`` of each one's effect, and any time that it ``changes_at``.
    selector_ : selector
        The fitted selector.
    left_out_ : dict
        The unusable columns, each with the reason.
    unique_times_ : ndarray
        The distinct training times, at which survival curves are given.

    Examples
    --------
    >>> from sabn_lib import SABN, RiskModel, load_cohort
    >>> cohort = load_cohort("gbsg2")
    >>> model = RiskModel(SABN()).fit(*cohort.train)
    >>> risk = model.predict_risk(cohort.test[0], horizon=60)
    """

    features_: list[Hashable]
    unique_times_: np.ndarray
    _reader: Reader
    _causes: list[CauseHazard]

    def __init__(
        self,
        selector: Any = None,
        *,
        curves: Curves = "auto",
        periods: Periods = "auto",
        merge_rare: bool = True,
        ridge: float = 1.0,
        missing: Missing = "impute",
        keep: Collection[Hashable] = (),
        random_state: int | None = 0,
    ) -> None:
        self.selector = selector
        self.curves = curves
        self.periods = periods
        self.merge_rare = merge_rare
        self.ridge = ridge
        self.missing = missing
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Choose the features and their forms, and fit the model."""
        X = remember_columns(self, X)
        for option, names in zip(["curves", "periods"], named_in(self.curves, self.periods), strict=True):
            require_columns(X, names, option)
        self.selector_, features, self.left_out_ = choose_features(self.selector, X, y, self.keep)
        found = {} if isinstance(self.selector_, BinaryBN) else getattr(self.selector_, "forms_", {})
        regression, terms = self._fit(TrainingSet(X[features], y), features, found)
        overlaps = Overlaps(regression, terms)
        periods = named_in(self.curves, self.periods)[1]
        self._ratios = Ratios(
            regression.coded, terms, Inference(regression, terms, overlaps), overlaps, periods
        )
        self._tests = {name: self._ratios.wald_test(term) for name, term in zip(features, terms, strict=True)}
        self._n_missing = {name: int(X[name].isna().sum()) for name in features}
        return self

    def fit_screened(self, training: TrainingSet, features: Collection[Hashable]) -> Self:
        """Fit these features of a training set that other models share, for prediction only.

        The selector is not used. A level that training never saw is never refused.
        """
        remember_columns(self, training.X)
        self._fit(training, [name for name in training.X if name in features], {}, strict=False)
        return self

    def _fit(
        self,
        training: TrainingSet,
        features: list[Hashable],
        found: Mapping[Hashable, Form],
        strict: bool = True,
    ) -> tuple[FormRegression, Terms]:
        if not isinstance(self.ridge, Real) or not 0 <= self.ridge < np.inf:
            raise InputError(f"ridge must be a number from zero up, not {self.ridge!r}.")
        sample = training.sample(self.missing, self.random_state).select(features)
        curves, periods = named_in(self.curves, self.periods)
        if is_auto(self.curves):
            curves = {name for name, form in found.items() if form.shape == "curve"}
        if is_auto(self.periods):
            periods = {name: form.changes_at for name, form in found.items() if form.changes_at is not None}
        undecided = [feature for feature, name in enumerate(features) if name not in found]
        regression, terms = self._regress(sample, self.ridge, curves, periods, undecided)
        self._causes = [CauseHazard(regression, terms)]
        if n_competing := sample.competing.sum():  # which may be too few for so many columns
            ridge = max(self.ridge, shrinkage(len(regression.columns(terms)), n_competing))
            rival = self._regress(sample.for_competing(), ridge, (), {}, range(len(features)))
            self._causes.append(CauseHazard(*rival))
        self._reader = Reader(training, features, self.missing, strict)
        self.unique_times_ = np.unique(sample.time)
        self.forms_ = {
            name: form_of(term, regression.coded) for name, term in zip(features, terms, strict=True)
        }
        self.features_ = features
        return regression, terms

    def _regress(
        self,
        sample: Sample,
        ridge: float,
        curves: Collection[Hashable],
        periods: Mapping[Hashable, float],
        undecided: Collection[int],
    ) -> tuple[FormRegression, Terms]:
        coded = CodedSample(sample, self.merge_rare, curves=is_auto(self.curves) or bool(curves))
        regression = FormRegression(coded, ridge / len(sample.time))
        bending, changing = (undecided if is_auto(form) else () for form in (self.curves, self.periods))
        return regression, regression.choose_forms(asked_terms(coded, curves, periods), bending, changing)

    def _log_ratios(self, X: pd.DataFrame) -> list[np.ndarray]:
        check_is_fitted(self)
        values, blank = self._reader.read(like_training(self, X, self.features_))
        return [cause.log_ratios(values, blank) for cause in self._causes]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """A score that ranks patients, higher for sooner: the log hazard ratio, averaged over any periods."""
        log_ratios = self._log_ratios(X)[0]
        return self._causes[0].score(log_ratios)

    def predict_risk(self, X: pd.DataFrame, horizon: float) -> np.ndarray:
        """Each patient's chance of the event by the horizon, one exactly then included."""
        log_ratios = self._log_ratios(X)
        if not isinstance(horizon, Real) or not 0 <= horizon <= self.unique_times_[-1]:
            raise InputError(
                f"The horizon must be a number from 0 to {self.unique_times_[-1]:g}, the longest "
                f"follow-up in "
                f"training, not {horizon!r}."
            )
        return incidence(self._causes, log_ratios, np.array([horizon], float))[:, 0]

    def predict_survival_function(self, X: pd.DataFrame, return_array: bool = False) -> np.ndarray:
        """Each patient's chance of not yet having had the event, which is one minus their risk.

        As in scikit-survival, it is an array of step functions or, with ``return_array``, their values at
        ``unique_times_``.
        """
        log_ratios = self._log_ratios(X)
        survival = 1 - incidence(self._causes, log_ratios, self.unique_times_)
        if return_array:
            return survival
        from sksurv.functions import StepFunction  # slow to import

        # scikit-survival's functions repeat their first value back to time zero.
        start = np.flatnonzero(self.unique_times_[:1] > 0)
        times = np.insert(self.unique_times_, start, 0)
        return np.array([StepFunction(times, np.insert(curve, start, 1)) for curve in survival])

    def score(self, X: pd.DataFrame, y: np.ndarray) -> float:
        """Harrell's C-index on these patients. A competing event ends follow-up, as censoring does."""
        scores = self.predict(X)
        return concordance(*check_survival(y, len(scores)), scores)

    def hazard_ratios(
        self,
        reference: Mapping[Hashable, Any] | None = None,
        at: Mapping[Hashable, Iterable[float]] | None = None,
    ) -> pd.DataFrame:
        """This model's effects, with its curves, periods and merged levels, laid out as in ``hazard_ratios``.

        Each whole feature is judged by Wald's test. No interval allows for the choice of features and forms.
        """
        check_is_fitted(self)
        return self._ratios.table(self._tests, self._n_missing, {}, reference, at)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "features_")

    def __sklearn_tags__(self) -> Tags:
        return takes_any_column(super().__sklearn_tags__())


def choose_features(
    selector: Any, X: pd.DataFrame, y: np.ndarray, keep: Collection[Hashable]
) -> tuple[Any, list[Hashable], dict[Hashable, str]]:
    """Screen a table and run a selector on it: the fitted selector, its features, and what was left out."""
    if X.columns.empty:  # as after an empty blanket in a pipeline
        check_survival(y, len(X))
        return None, [], {}
    kept = as_names(keep) | kept_by(selector)
    if is_fixed(selector):
        _, features, left_out = choose_features(None, X[fit_selector(selector, X, y)[1]], y, kept)
        return selector, features, left_out
    if isinstance(selector, SABN):  # which screens for itself
        fitted, features = fit_selector(clone(selector).set_params(keep=kept) if keep else selector, X, y)
        return fitted, features, fitted.left_out_
    usable, left_out = usable_features(X, y, kept)
    fitted, features = (None, list(usable)) if selector is None else fit_selector(selector, usable, y)
    return fitted, features, left_out
