"""From new patients' table to model columns. Their outcome is never needed, even for a blank."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sabn_lib.encoding import Design, Missing
from sabn_lib.errors import InputError
from sabn_lib.scores import add_gram, products, symmetric
from sabn_lib.search import TrainingSet

MOST_UNSEEN = 0.25  # as a share of new patients; more than this is no rare level, but another spelling


class Reader:
    """Reads some features as training did. If ``strict``, it refuses a column of unfamiliar labels."""

    def __init__(
        self, training: TrainingSet, features: list[Hashable], missing: Missing, strict: bool
    ) -> None:
        self._encoder, self._features = training.encoder(missing), features
        self._infers_blanks = missing in ("impute", "drop")
        self._expected_levels = {
            name: {*self._encoder.levels_[name], *getattr(training.X[name].dtype, "categories", ())}
            for name in features
            if strict and name in self._encoder.levels_
        }

    def read(self, X: pd.DataFrame) -> tuple[list[np.ndarray], np.ndarray]:
        """Each feature's values, and which are still to be inferred: features by patients."""
        values, blank = [], np.zeros((len(self._features), len(X)), bool)
        for feature, name in enumerate(self._features):
            column, rows = self._encoder.read(name, X[name])
            if rows.size and name in self._expected_levels:
                self._refuse_other_spellings(X[name])
            values.append(column)
            blank[feature, rows] = self._infers_blanks
        return values, blank

    def _refuse_other_spellings(self, column: pd.Series) -> None:
        known = column.dropna()
        unseen = known[~known.isin(self._expected_levels[column.name])]
        if len(unseen) > MOST_UNSEEN * len(known):
            raise InputError(
                f"Column {column.name!r} has levels unseen in training: {list(unseen.unique())[:5]}. "
                f"Recode them as one of {self._encoder.levels_[column.name][:10]}, or leave them blank."
            )


class Unknown(NamedTuple):
    """Patients who lack the same columns, and those columns' covariance given the rest."""

    patients: np.ndarray
    columns: np.ndarray
    covariance: np.ndarray


class UsedColumns:
    """Some rows of a design, with their mean and covariance over the training matrix's completions."""

    def __init__(self, design: Design, used: np.ndarray, matrices: Iterable[np.ndarray]) -> None:
        self._design, self._used = design, used
        means, moments = [], np.zeros((len(used), len(used)))
        for matrix in matrices:
            share = np.full(matrix.shape[1], 1 / matrix.shape[1])
            means.append(products(matrix, used, share))
            add_gram(matrix, used, used, share, moments, high=np.arange(len(used)) + 1)
        self._mean = np.mean(means, axis=0)
        self._covariance = symmetric(moments) / len(means) - np.outer(self._mean, self._mean)

    def fill(self, values: Sequence[np.ndarray], blank: np.ndarray) -> tuple[np.ndarray, list[Unknown]]:
        """The columns, with each blank at its expected value given the patient's other columns."""
        columns, unknowns = self._design.matrix(values, blank.shape[1])[self._used], []
        incomplete = np.flatnonzero(blank.any(axis=0))
        if not incomplete.size:
            return columns, []
        owner = np.searchsorted(self._design.starts, self._used, "right") - 1
        patterns, pattern_of = np.unique(blank[:, incomplete], axis=1, return_inverse=True)
        by_pattern = np.split(
            incomplete[np.argsort(pattern_of, kind="stable")], np.bincount(pattern_of).cumsum()[:-1]
        )
        for pattern, patients in zip(patterns.T, by_pattern, strict=True):
            lacked, known = np.flatnonzero(pattern[owner]), np.flatnonzero(~pattern[owner])
            cross = self._covariance[np.ix_(known, lacked)]
            # The small ridge steadies columns that nearly repeat each other, as a spline's do.
            slopes = np.linalg.solve(
                self._covariance[np.ix_(known, known)] + 1e-3 * np.eye(len(known)), cross
            )
            present = columns[np.ix_(known, patients)] - self._mean[known, None]
            columns[np.ix_(lacked, patients)] = self._mean[lacked, None] + slopes.T @ present
            unknowns.append(
                Unknown(patients, lacked, self._covariance[np.ix_(lacked, lacked)] - cross.T @ slopes)
            )
        return columns, unknowns
