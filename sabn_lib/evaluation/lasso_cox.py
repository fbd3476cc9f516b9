"""LASSO-Cox as a feature selector."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data
from sksurv.linear_model import CoxnetSurvivalAnalysis

from sabn_lib.encoding import (
    Basis,
    Design,
    Encoder,
    Fill,
    as_frame,
    check_survival,
    make_outcome,
    merge_rare_levels,
    takes_any_column,
)
from sabn_lib.errors import InputError
from sabn_lib.scores import concordance

TOLERANCE = 1e-5  # enough to tell which coefficients are zero


class LassoCox(SelectorMixin, BaseEstimator):
    """Select the features that keep a coefficient in a Cox model with a LASSO penalty.

    The model is fitted along a path of ever smaller penalties, on standardised numbers and dummies. A
    category is selected once any of its levels is. Competing events count as censoring.

    Parameters
    ----------
    size : int, optional
        Stop where the path first holds this many features, or as many as it ever does. By default, stop at
        the best cross-validated C-index.
    n_folds : int
        The folds of that cross-validation.
    n_penalties : int
        The steps of the path.
    smallest_penalty : float
        Where the path ends, as a share of the penalty that leaves no feature.
    pool : bool
        Whether rare levels are pooled and compared with the commonest, as in the default search. If not,
        each level is compared with the first, and the solver can overflow on one with a patient or two.
    missing : {"fill", "level"}
        As in ``Encoder``.
    random_state : int
        Seeds the folds.

    Attributes
    ----------
    path_ : DataFrame
        Whether each feature (column) is selected at each penalty (row).
    penalty_ : float
        The penalty chosen.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "size": [Interval(Integral, 1, None, closed="left"), None],
        "n_folds": [Interval(Integral, 2, None, closed="left")],
        "n_penalties": [Interval(Integral, 2, None, closed="left")],
        "smallest_penalty": [Interval(Real, 0, 1, closed="neither")],
        "pool": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        size: int | None = None,
        *,
        n_folds: int = 5,
        n_penalties: int = 100,
        smallest_penalty: float = 0.01,
        pool: bool = True,
        missing: Fill = "fill",
        random_state: int | None = 0,
    ) -> None:
        self.size = size
        self.n_folds = n_folds
        self.n_penalties = n_penalties
        self.smallest_penalty = smallest_penalty
        self.pool = pool
        self.missing = missing
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Follow the path, and choose a penalty on it."""
        self._validate_params()
        validate_data(self, X, skip_check_array=True)
        X = as_frame(X)
        event, time = check_survival(y, len(X))
        y = make_outcome(time, event)
        design, columns = self._design(X, y)
        path = CoxnetSurvivalAnalysis(
            l1_ratio=1.0, n_alphas=self.n_penalties, alpha_min_ratio=self.smallest_penalty, tol=TOLERANCE
        ).fit(columns, y)
        selected = {name: path.coef_[design.rows(at)].any(axis=0) for at, name in enumerate(X)}
        self.path_ = pd.DataFrame(selected, index=pd.Index(path.alphas_, name="penalty"))
        if self.size is None:
            self.penalty_ = self._cross_validate(columns, y, path.alphas_)
        else:
            self.penalty_ = float(self.path_.sum(axis=1).clip(upper=self.size).idxmax())
        return self

    def _design(self, X: pd.DataFrame, y: np.ndarray) -> tuple[Design, np.ndarray]:
        encoder, bases = Encoder(missing=self.missing).fit(X, y), []
        arrays = encoder.arrays(X)
        for name, values in arrays.items():
            groups = None
            if levels := encoder.levels_.get(name):
                pooled = merge_rare_levels(values, y["event"].mean(), y["time"], len(levels))
                groups = pooled if self.pool else np.arange(len(levels))
            bases.append(Basis(groups, knots=np.empty(0)))
        design, matrix = Design.learn(bases, list(arrays.values()), len(X))
        if not len(matrix):
            raise InputError("LASSO has nothing to select: no feature varies once rare levels are pooled.")
        return design, matrix.T

    def _cross_validate(self, columns: np.ndarray, y: np.ndarray, penalties: np.ndarray) -> float:
        if (events := y["event"].sum()) < self.n_folds:
            raise InputError(f"{self.n_folds} folds need at least as many events, but there are {events}.")
        folds, scores = StratifiedKFold(self.n_folds, shuffle=True, random_state=self.random_state), []
        for train, test in folds.split(columns, y["event"]):
            fold = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=penalties, tol=TOLERANCE)
            risks = columns[test] @ fold.fit(columns[train], y[train]).coef_
            scores.append([concordance(y["event"][test], y["time"][test], risk) for risk in risks.T])
        reached = min(map(len, scores))  # a fold's path may stop early
        return float(penalties[np.nanmean([row[:reached] for row in scores], axis=0).argmax()])

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.path_.loc[self.penalty_].to_numpy()

    def __sklearn_tags__(self) -> Tags:
        return takes_any_column(super().__sklearn_tags__())
