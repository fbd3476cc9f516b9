"""Fill missing values and make dummies, by rules learned on training rows."""

from collections.abc import Hashable
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sabn_lib.encoding.frames import (
    alphabetical,
    as_frame,
    is_continuous,
    like_training,
    remember_columns,
    takes_any_column,
)
from sabn_lib.encoding.outcome import check_survival, list_rows
from sabn_lib.errors import InputError

MISSING_LEVEL = "missing"
Fill = Literal["level", "fill"]
Missing = Literal["impute", "drop", "level", "fill"]
BLANK, UNSEEN = -1, -2  # in place of a level's code


def rank_levels(codes: np.ndarray, n_levels: int, time: np.ndarray | None) -> np.ndarray:
    """Level codes from commonest to rarest. Total follow-up breaks a tie, so that level names do not."""
    follow_up = np.zeros(n_levels) if time is None else np.bincount(codes, time, n_levels)
    return np.lexsort((-follow_up, -np.bincount(codes, minlength=n_levels)))


def _numbers(column: pd.Series) -> np.ndarray:
    if not is_continuous(column) and column.notna().any():
        raise InputError(
            f"Column {column.name!r} held numbers in training but is now of type {column.dtype}."
        )
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if (infinite := np.isinf(values).nonzero()[0]).size:
        raise InputError(
            f"Column {column.name!r} is infinite in rows {list_rows(infinite)} (counted from 0)."
        )
    return values


def _as_categorical(column: pd.Series) -> pd.Categorical:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)


def _median(values: np.ndarray) -> float:
    """Of the known values, or else zero. Sorting them is quicker than ``np.nanmedian``."""
    ordered, n_known = np.sort(values), len(values) - np.count_nonzero(np.isnan(values))
    return float(ordered[(n_known - 1) // 2] + ordered[n_known // 2]) / 2 if n_known else 0.0


class Encoder(TransformerMixin, BaseEstimator):
    """Turn a table of features into the numbers that a survival model takes.

    A number stays as it is, and a missing one takes the training median. A category becomes a dummy for each
    level but the first: the first of a pandas categorical's own order, otherwise the alphabetically first.

    Parameters
    ----------
    missing : {"level", "fill"}
        Whether a missing category is a level called "missing", or takes the commonest training level, as it
        also does if training had none missing. Either serves prediction only: to estimate an effect, give the
        blanks to ``hazard_ratios`` or ``RiskModel``, which impute them.
    unseen : {"error", "fill"}
        Whether a level that training never saw is refused by name, or takes the commonest training level.

    Attributes
    ----------
    fill_ : dict
        The value that stands in for a missing one, by feature.
    levels_ : dict
        The training levels of each categorical feature, the reference first.
    terms_ : list of (feature, level)
        What each output column is. The level of a number is ``None``.
    """

    NO_FEATURES = "no features"  # the name of the one column of zeros

    def __init__(self, missing: Fill = "level", unseen: Literal["error", "fill"] = "error") -> None:
        self.missing = missing
        self.unseen = unseen

    def fit(self, X: pd.DataFrame, y: np.ndarray | None = None) -> Self:
        """Learn levels and fill values. ``y`` only breaks a tie for the commonest level."""
        if self.missing not in ("fill", "level") or self.unseen not in ("error", "fill"):
            raise InputError('missing must be "fill" or "level", and unseen must be "error" or "fill".')
        X = remember_columns(self, X)
        time = None if y is None else check_survival(y, len(X), min_events=0, tie=False)[1]
        self.fill_: dict[Hashable, Any] = {}
        self.levels_: dict[Hashable, list[Any]] = {}
        self.terms_: list[tuple[Hashable, Any]] = []
        for name, column in X.items():
            if is_continuous(column):
                self.fill_[name] = _median(_numbers(column))
                self.terms_.append((name, None))
            else:
                self._learn_levels(name, self._categories(column), time)
                self.terms_ += [(name, level) for level in self.levels_[name][1:]]
        return self

    def _categories(self, column: pd.Series) -> pd.Categorical:
        values = _as_categorical(column)
        keeps_order = isinstance(column.dtype, pd.CategoricalDtype)
        if self.missing == "level" and values.isna().any():
            values = values.set_categories(values.categories.union([MISSING_LEVEL], sort=False))
            values, keeps_order = values.fillna(MISSING_LEVEL), values.ordered
        return (
            values if keeps_order else values.reorder_categories(sorted(values.categories, key=alphabetical))
        )

    def _learn_levels(self, name: Hashable, values: pd.Categorical, time: np.ndarray | None) -> None:
        known = values.codes >= 0
        codes, levels = values.codes[known], values.categories
        if not known.any():
            self.levels_[name], self.fill_[name] = [MISSING_LEVEL], MISSING_LEVEL
            return
        self.levels_[name] = list(compress(levels, np.bincount(codes)))
        self.fill_[name] = levels[rank_levels(codes, len(levels), None if time is None else time[known])[0]]

    def _codes(self, name: Hashable, column: pd.Series) -> np.ndarray:
        values = _as_categorical(column)
        position = {level: code for code, level in enumerate(self.levels_[name])}
        for_missing = position.get(MISSING_LEVEL, BLANK) if self.missing == "level" else BLANK
        return np.array([*(position.get(level, UNSEEN) for level in values.categories), for_missing])[
            values.codes
        ]

    def read(self, name: Hashable, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """One feature with nothing missing, as in ``arrays``, and the rows that had to be filled."""
        if name not in self.levels_:
            values = _numbers(column)
            blank = np.flatnonzero(np.isnan(values))
            return np.nan_to_num(values, nan=self.fill_[name]) if blank.size else values, blank
        codes = self._codes(name, column)
        blank = np.flatnonzero(codes < 0)
        if self.unseen == "error" and (codes[blank] == UNSEEN).any():
            raise InputError(
                f"Column {name!r} has levels unseen in training: "
                f"{list(column[codes == UNSEEN].unique())[:5]}. "
                'Recode them, or use Encoder(unseen="fill") to count them as the commonest level.'
            )
        codes[blank] = self.levels_[name].index(self.fill_[name])
        return codes, blank

    def arrays(self, X: pd.DataFrame) -> dict[Hashable, np.ndarray]:
        """Each feature with nothing missing: floats for a number, positions in ``levels_`` for a category."""
        check_is_fitted(self)
        X = like_training(self, X, self.fill_)
        return {name: self.read(name, X[name])[0] for name in self.fill_}

    def fill(self, X: pd.DataFrame) -> pd.DataFrame:
        """``X`` with nothing missing, its categories as pandas categoricals over the training levels."""
        columns = {
            name: pd.Categorical.from_codes(values, self.levels_[name]) if name in self.levels_ else values
            for name, values in self.arrays(X).items()
        }
        return pd.DataFrame(columns, index=as_frame(X).index)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Numbers and dummies, named ``feature`` and ``feature=level``.

        With no features, as after an empty blanket, one column of zeros lets a model predict one risk for
        all.
        """
        arrays, index = self.arrays(X), as_frame(X).index
        matrix = np.zeros((len(index), max(len(self.terms_), 1)), order="F")
        for position, (name, level) in enumerate(self.terms_):
            matrix[:, position] = (
                arrays[name] if level is None else arrays[name] == self.levels_[name].index(level)
            )
        return pd.DataFrame(matrix, index=index, columns=self.get_feature_names_out())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that ``transform`` returns."""
        check_is_fitted(self)
        names = [str(name) if level is None else f"{name}={level}" for name, level in self.terms_]
        return np.array(names or [self.NO_FEATURES], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        return takes_any_column(super().__sklearn_tags__(), needs_outcome=False)
