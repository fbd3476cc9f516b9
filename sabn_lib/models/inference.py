"""How sure a Cox model's coefficients are, and which of them estimate nothing."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import stats

from sabn_lib.scores import symmetric
from sabn_lib.search import Regression, Terms, as_arrays

# At a finite maximum Newton's next step is nil. Where there is none, it moves some log hazards by about one.
DRIFT = 0.1
SEPARATION = "No finite estimate: the events fall on one side only (separation), as when a level has none."


class Overlaps:
    """The columns of a model that the data cannot tell apart.

    A Cox model sees only the variation within risk sets, so patients censored before any event add none.

    Attributes
    ----------
    determined : dict
        By feature number, why earlier features leave nothing of it to estimate.
    partners : dict
        By row of the design, the other features that its coefficient cannot be told from.
    """

    def __init__(self, regression: Regression, terms: Terms) -> None:
        owner = {row: t.feature for t in sorted(terms) for row in regression.rows(t.feature, t.curved)}
        names, basis = regression.coded.sample.names, regression.independent_rows(list(owner))
        gram = symmetric(regression.null_information)
        self.determined: dict[int, str] = {}
        self.partners: dict[int, list[Hashable]] = {}
        for term in terms:
            own = regression.rows(term.feature, term.curved)
            surplus = [row for row in own if row not in basis]
            if own and not surplus:
                continue
            involved = (
                np.abs(np.linalg.solve(gram[np.ix_(basis, basis)], gram[np.ix_(basis, surplus)])) > 1e-6
            )
            groups = [
                [row, *np.compress(others, basis)] for row, others in zip(surplus, involved.T, strict=True)
            ]
            if len(surplus) == len(own):
                sources = sorted({owner[row] for group in groups for row in group[1:]})
                by = ", ".join(str(names[feature]) for feature in sources)
                self.determined[term.feature] = (
                    f"determined by {by}" if by else "constant among those at risk"
                )
                if regression.independent:
                    continue  # it is out of the model, so it troubles no other
            for group in groups:
                for row in group:
                    others = [names[owner[other]] for other in group if owner[other] != owner[row]]
                    self.partners[row] = list(dict.fromkeys([*self.partners.get(row, []), *others]))


class Inference:
    """A model's coefficients on each completion, with their covariance. It holds no patient's row.

    Attributes
    ----------
    rows, first : ndarray
        For each coefficient, its row of the design and the first event that it acts on.
    estimates, covariances, next_steps : ndarray
        By completion: the coefficients, their covariance, and where Newton's method would move them.
    notes : dict
        By position, why a coefficient is no estimate of anything.
    """

    def __init__(self, regression: Regression, terms: Terms, overlaps: Overlaps) -> None:
        self.rows, self.first = as_arrays(regression.columns(terms))
        risk_sets, size = regression.risk_sets, len(self.rows)
        ridge, likelihood = regression.ridge, regression.likelihood(terms)
        self.estimates = np.array([fit.coefficients for fit in regression.fit(terms)])
        self.covariances, self.next_steps = (
            np.empty((len(self.estimates), size, size)),
            np.empty_like(self.estimates),
        )
        self.notes: dict[int, str] = {}
        for k, estimate in enumerate(self.estimates):
            matrix = regression.matrix(k, terms)
            likelihood.evaluate(matrix, estimate)
            gradient, lower = likelihood.gradient(), likelihood.information()
            values, vectors = np.linalg.eigh(lower + ridge * np.eye(size))
            # Separation flattens the likelihood, so that rounding can leave a curvature at or below zero.
            inverse = (vectors / np.sqrt(np.maximum(values, 1e-14 * risk_sets.size))).T
            regression.remember(terms, inverse)
            self.covariances[k] = inverse.T @ inverse
            self.next_steps[k] = self.covariances[k] @ (gradient - ridge * estimate)
            self.notes |= dict.fromkeys(self._unbounded(k, matrix), SEPARATION)
        for position, row in enumerate(self.rows):
            if row in overlaps.partners:
                self.notes[position] = overlap_note(overlaps.partners[row])

    def _unbounded(self, completion: int, matrix: np.ndarray) -> list[int]:
        # The second term catches a likelihood so flat that even its slope has rounded to zero.
        errors = np.sqrt(self.covariances[completion].diagonal())
        movement = np.maximum(np.abs(self.next_steps[completion]), 1e-6 * errors)
        widest = 2 * np.sqrt(matrix.shape[1])  # the range of a standardised column
        suspects = [
            at
            for at in np.flatnonzero(movement * widest > DRIFT)
            if movement[at] * np.ptp(matrix[self.rows[at]]) > DRIFT
        ]
        spreads = {int(at): stats.iqr(matrix[self.rows[at]]) for at in suspects}  # less outliers
        return [at for at, spread in spreads.items() if not spread or movement[at] * spread > DRIFT]

    def positions(self, rows: slice) -> np.ndarray:
        """Which coefficients belong to these rows of the design."""
        return np.flatnonzero((rows.start <= self.rows) & (self.rows < rows.stop))


def overlap_note(partners: list[Hashable]) -> str:
    """Why a column that others determine has no estimate."""
    if partners:
        return f"No estimate: cannot be told apart from {', '.join(map(str, partners))}."
    return "No estimate: this level or the reference has nobody at risk at any event."


def q_values(p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's adjusted p-values. A missing p-value is no test, and stays missing."""
    q = p.to_numpy(float, copy=True, na_value=np.nan)
    tested = np.argsort(q)[: np.count_nonzero(~np.isnan(q))][::-1]
    q[tested] = np.minimum.accumulate(q[tested] * len(tested) / np.arange(len(tested), 0, -1))
    return pd.Series(q, p.index, name=p.name)
