"""Any table of features, as a pandas DataFrame."""

from collections.abc import Hashable, Iterable
from typing import Any

import narwhals
import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from sabn_lib.errors import InputError


def is_continuous(column: pd.Series) -> bool:
    """Numeric columns are continuous; text, category and true/false columns are categorical."""
    return column.dtype.kind in "iuf"


def _has_names(X: Any) -> bool:
    return narwhals.dependencies.is_into_dataframe(X)


def _from_array(X: Any) -> pd.DataFrame:
    if issparse(X):
        raise InputError("X is sparse, which is not supported. Convert it with X.toarray().")
    array = np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2:
        raise InputError(
            "X must be a table. Reshape your data to a row per patient and a column per feature."
        )
    if not array.shape[1]:  # a table may have none, as after an empty blanket
        raise InputError(f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: a feature is a real number or a label.")
    return pd.DataFrame(array).infer_objects().add_prefix("x")


def _from_arrow(column: pd.Series) -> pd.Series:
    """A column in pandas' usual types. A dictionary's order is an accident, unless marked ordered."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.array.__arrow_array__().to_pandas().set_axis(column.index)
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
        return column.cat.reorder_categories(sorted(column.cat.categories, key=alphabetical))
    return column


def alphabetical(level: Hashable) -> tuple[str, str]:
    """The key that sorts levels, whatever their case or type."""
    return str(level).casefold(), str(level)


def as_frame(X: Any) -> pd.DataFrame:
    """``X`` as a DataFrame with distinct column names. An array's columns are named x0, x1 and so on."""
    is_foreign = not isinstance(X, pd.DataFrame)
    if is_foreign:
        X = narwhals.from_native(X, eager_only=True).to_pandas() if _has_names(X) else _from_array(X)
    if X.columns.nlevels > 1:
        raise InputError("X has several levels of column names. Give each column a single name.")
    if X.columns.has_duplicates:
        raise InputError(f"Column names must differ; repeated: {list(X.columns[X.columns.duplicated()])}.")
    foreign_types = (pd.ArrowDtype, pd.CategoricalDtype) if is_foreign else pd.ArrowDtype
    if arrow := [name for name, kind in X.dtypes.items() if isinstance(kind, foreign_types)]:
        X = X.copy(deep=False)
        for name in arrow:
            X[name] = _from_arrow(X[name])
    return X


def as_names(names: Iterable[Hashable]) -> set[Hashable]:
    """Column names, of which a single one may come without a list."""
    return {names} if isinstance(names, str) else set(names)


def require_columns(X: pd.DataFrame, names: Iterable[Hashable], option: str) -> None:
    """Refuse an option that names a column which ``X`` lacks."""
    if absent := [name for name in names if not isinstance(name, Hashable) or name not in X]:
        raise InputError(
            f"X has no column {absent[0]!r}, which {option} names. It has {list(X.columns[:40])}."
        )


def remember_columns(estimator: BaseEstimator, X: Any) -> pd.DataFrame:
    """``as_frame(X)``, noting its columns on an estimator that is being fitted, as scikit-learn expects."""
    X = as_frame(X)
    if len(X) < 2:
        raise InputError(f"X has {len(X)} sample(s), and nothing can be learned from under two patients.")
    estimator.feature_names_in_, estimator.n_features_in_ = X.columns.to_numpy(object), X.shape[1]
    return X


def like_training(estimator: BaseEstimator, X: Any, needed: Iterable[Hashable]) -> pd.DataFrame:
    """``X`` for a fitted estimator. A table's columns go by name, and an array's by position."""
    frame, names = as_frame(X), estimator.feature_names_in_
    fitted_on_array = len(names) and all(name == f"x{at}" for at, name in enumerate(names))
    if not _has_names(X) or (fitted_on_array and frame.columns.intersection(names).empty):
        if frame.shape[1] != len(names):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(estimator).__name__} is expecting {len(names)} "
                "features as input."
            )
        frame = frame.set_axis(names, axis=1)
    if absent := [name for name in needed if name not in frame]:
        raise InputError(f"X lacks columns that {type(estimator).__name__} needs: {absent}.")
    return frame


def takes_any_column(tags: Tags, needs_outcome: bool = True) -> Tags:
    """Tell scikit-learn that an estimator takes labels and blanks, and returns tables."""
    tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
    tags.target_tags.required = needs_outcome
    if tags.transformer_tags:
        tags.transformer_tags.preserves_dtype = []
    return tags
