"""A classifier fitted to "the event by the horizon, yes or no"."""

from collections.abc import Collection, Hashable
from inspect import Parameter, signature
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sabn_lib.encoding import (
    MIN_CLASS,
    Missing,
    binarize,
    censoring_weights,
    check_horizon,
    check_survival,
    like_training,
    remember_columns,
    require_columns,
    takes_any_column,
)
from sabn_lib.errors import InputError
from sabn_lib.models.asked import Curves, named_in
from sabn_lib.models.columns import LearnerColumns
from sabn_lib.models.risk_model import choose_features
from sabn_lib.scores import concordance
from sabn_lib.search import TrainingSet


class Binarized(BaseEstimator):
    """A classifier of "the event by the horizon", which takes and predicts what :class:`RiskModel` does.

    An event exactly at the horizon is a yes, and a competing event is a no. The classifier gets standardised
    numbers and dummies, with rare levels merged, so it needs no preprocessing of its own.

    Parameters
    ----------
    classifier : scikit-learn classifier
        Any with ``predict_proba``.
    horizon : float
        In the unit of the times.
    censored : {"drop", "event_free", "weight"}
        What becomes of patients censored before the horizon. Dropping them overstates the risks, and counting
        them as event-free understates them. ``"weight"`` drops them and weights the rest by one over the
        Kaplan-Meier chance of staying under follow-up, which is right if censoring is unrelated to the
        features. A classifier that takes no weights gets patients repeated in proportion instead.
    selector : selector or list of column names, optional
        As in :class:`RiskModel`. If it chooses nothing, everyone gets the same risk.
    curves : "auto" or collection of column names
        The numbers that enter as curves; ``()`` for none. By default, those that a logistic model finds bent.
    missing : {"impute", "drop", "level", "fill"}
        Under the first, a blank takes its expected value given the patient's other features. So does a new
        patient's under the second, which learns from complete patients only.
    keep, random_state
        As in :class:`RiskModel`. The classifier keeps its own seed.

    Attributes
    ----------
    classifier_ : classifier
        The fitted copy.
    features_, selector_, left_out_
        As in :class:`RiskModel`.

    Examples
    --------
    >>> model = Binarized(LogisticRegression(), horizon=60, censored="weight").fit(X, y)
    >>> risk = model.predict_risk(X_new)
    """

    def __init__(
        self,
        classifier: Any,
        horizon: float,
        censored: Literal["drop", "event_free", "weight"] = "drop",
        selector: Any = None,
        *,
        curves: Curves = "auto",
        missing: Missing = "impute",
        keep: Collection[Hashable] = (),
        random_state: int | None = 0,
    ) -> None:
        self.classifier = classifier
        self.horizon = horizon
        self.censored = censored
        self.selector = selector
        self.curves = curves
        self.missing = missing
        self.keep = keep
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Choose the features, binarize the outcome from ``make_outcome``, and fit the classifier."""
        X = remember_columns(self, X)
        require_columns(X, named_in(self.curves, None)[0], "curves")
        self.selector_, features, self.left_out_ = choose_features(self.selector, X, y, self.keep)
        return self._fit(TrainingSet(X[features], y), features, strict=True)

    def fit_screened(self, training: TrainingSet, features: Collection[Hashable]) -> Self:
        """As ``RiskModel.fit_screened``: fit these features of a training set that other models share."""
        remember_columns(self, training.X)
        return self._fit(training, [name for name in training.X if name in features], strict=False)

    def _weights(self, y: np.ndarray) -> np.ndarray:
        match self.censored:
            case "drop":
                return binarize(y, self.horizon)[0].astype(float)
            case "event_free":
                return np.ones(len(y))
            case "weight":
                return censoring_weights(y, self.horizon)
        raise InputError(f'censored must be "drop", "event_free" or "weight", not {self.censored!r}.')

    def _fit(self, training: TrainingSet, features: list[Hashable], strict: bool) -> Self:
        if not hasattr(self.classifier, "predict_proba"):
            raise InputError(
                f"{self.classifier!r} has no predict_proba, so it gives no risks. Pass a scikit-learn "
                "classifier, inside CalibratedClassifierCV if it only gives scores."
            )
        event, time = check_survival(training.y)
        check_horizon(training.y, self.horizon, MIN_CLASS)
        happened, weights = event & (time <= self.horizon), self._weights(training.y)
        sample = training.sample(self.missing, self.random_state, (happened, weights)).select(features)
        if sample.event.all():
            raise InputError(f"Nobody is known to be event-free at the horizon {self.horizon:g}.")
        self._columns = LearnerColumns(training, sample, self.missing, self.curves, strict)
        used = (weights > 0) & self._columns.to_learn_from(training.X)
        matrix = self._columns.transform(training.X[used])
        classifier = clone(self.classifier) if matrix.size else DummyClassifier()
        self.classifier_ = _fit_weighted(classifier, matrix, happened[used].astype(int), weights[used])
        self.features_ = features
        return self

    def predict_risk(self, X: pd.DataFrame, horizon: float | None = None) -> np.ndarray:
        """Each patient's chance of the event by the model's own horizon, the only one that it knows."""
        check_is_fitted(self, "features_")
        if horizon is not None and horizon != self.horizon:
            raise InputError(
                f"This model was binarized at {self.horizon:g}, so it cannot give the risk at {horizon!r}. "
                "Fit another, or use RiskModel, which serves every horizon."
            )
        matrix = self._columns.transform(like_training(self, X, self.features_))
        return self.classifier_.predict_proba(matrix)[:, 1]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """A score that ranks patients, as in scikit-survival: the risk itself."""
        return self.predict_risk(X)

    def score(self, X: pd.DataFrame, y: np.ndarray) -> float:
        """Harrell's C-index on all these patients, censored ones included."""
        risk = self.predict_risk(X)
        return concordance(*check_survival(y, len(risk)), risk)

    def __sklearn_tags__(self) -> Tags:
        return takes_any_column(super().__sklearn_tags__())


def _weight_keyword(classifier: Any) -> str | None:
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        return (keyword := _weight_keyword(last)) and f"{name}__{keyword}"
    parameters = signature(classifier.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    passes_on = any(each.kind is Parameter.VAR_KEYWORD for each in parameters.values())  # as searches do
    return _weight_keyword(classifier.estimator) if passes_on and hasattr(classifier, "estimator") else None


def _fit_weighted(classifier: Any, matrix: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Any:
    if (weights == 1).all():
        return classifier.fit(matrix, labels)
    if keyword := _weight_keyword(classifier):
        return classifier.fit(matrix, labels, **{keyword: weights})
    order = np.lexsort((weights, labels))  # so that rounding evens out within each class
    rows = np.sort(np.repeat(order, np.diff(np.round(np.cumsum(weights[order])), prepend=0).astype(int)))
    return classifier.fit(matrix[rows], labels[rows])
