"""Cox, or logistic, models of one sample's features, and the likelihood ratios between them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from sabn_lib.scores import (
    Fit,
    Likelihood,
    Newton,
    Solver,
    independent_columns,
    linear_predictor,
    log_p_value,
    maximize,
    null_information,
    pooled_likelihood_ratio,
    without_columns,
)
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.stepwise import Term, Terms, Test

TEST_TOLERANCE = 1e-9  # of log-likelihood, per event: ample for a test or a prediction
IMPUTED_TOLERANCE = 0.003  # of log-likelihood: far below what differs from one completion to the next
REMEMBERED = 6  # models whose information is kept for their neighbours
Column = tuple[int, int]  # the first event that it acts on, as in `Likelihood`, and its row of the design


def as_arrays(columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """The arguments ``columns`` and ``first`` of a ``Likelihood``."""
    return np.array([row for _, row in columns], int), np.array([first for first, _ in columns], int)


class Regression:
    """Fits each set of terms once, on every completion of the data.

    ``penalty`` is on the scale of lifelines' ``penalizer``. With ``independent``, a column that earlier ones
    determine is left out of a model; otherwise such columns share their effect.
    """

    def __init__(
        self, coded: CodedSample, penalty: float = 0.0, solver: Solver = maximize, independent: bool = False
    ) -> None:
        self.coded, self.design, self.risk_sets = coded, coded.design, coded.risk_sets
        self._penalty, self._solver, self.independent = penalty, solver, independent
        self.ridge = penalty * len(self.risk_sets.event)
        spans = zip(starmap(range, pairwise(self.design.starts)), coded.continuous, strict=True)
        self._rows = [(rows[:1] if is_number else rows, rows) for rows, is_number in spans]
        self._throughout = [(0, row) for row in range(self.design.starts[-1])]
        self._columns: dict[Terms, tuple[Column, ...]] = {}
        self._fits: dict[tuple[Column, ...], list[Fit]] = {}
        self._inverses: dict[tuple[Column, ...], np.ndarray] = {}
        self._ranks: dict[tuple[Column, ...], int] = {}
        self._pooled: dict[tuple[Column, ...], float] = {}

    def rows(self, feature: int, curved: bool = False) -> range:
        """The feature's rows of the design: a number's line alone, unless it is curved."""
        return self._rows[feature][curved]

    def columns(self, terms: Terms) -> tuple[Column, ...]:
        """The model's columns in increasing order, which puts those that act throughout first."""
        if terms not in self._columns:
            rows = [row for term in sorted(terms) for row in self._rows[term.feature][term.curved]]
            if self.independent:
                rows = self.independent_rows(rows)
            early = [(t.early, row) for t in terms if t.early for row in self.rows(t.feature) if row in rows]
            self._columns[terms] = (*map(self._throughout.__getitem__, rows), *sorted(early))
        return self._columns[terms]

    @cached_property
    def null_information(self) -> np.ndarray:
        """The lower triangle of the information among all the design's rows, when none has an effect."""
        return null_information(self.coded.matrix(), self.risk_sets)

    @cached_property
    def _has_full_rank(self) -> bool:
        """Whether no row is determined by others, as is usual. No model then needs its own check."""
        n_rows = self.design.starts[-1]
        return n_rows < self.risk_sets.size and len(self._independent(range(n_rows))) == n_rows

    def _independent(self, rows: Sequence[int]) -> list[int]:
        return independent_columns(self.null_information, np.array(rows, int), self.risk_sets).tolist()

    def independent_rows(self, rows: Sequence[int]) -> list[int]:
        """These rows of the design, in increasing order, less those that earlier ones determine."""
        return list(rows) if self._has_full_rank else self._independent(rows)

    def rank(self, terms: Terms) -> int:
        """How many of the model's columns that act throughout the outcome can tell apart."""
        key = self.columns(terms)
        if key not in self._ranks:
            self._ranks[key] = len(self.independent_rows([row for first, row in key if not first]))
        return self._ranks[key]

    def matrix(self, completion: int, terms: Terms) -> np.ndarray:
        """The design's matrix, as one completion has these terms."""
        return self.coded.matrix(completion, (term.feature for term in terms))

    def likelihood(self, terms: Terms) -> Likelihood:
        """The model's likelihood, not yet evaluated."""
        rows, first = as_arrays(self.columns(terms))
        return Likelihood(rows, self.risk_sets, first)

    def remember(self, terms: Terms, inverse: np.ndarray) -> None:
        """Keep a fitted model's ``Newton.inverse``, to speed the fit of any part of it."""
        self._inverses[self.columns(terms)] = inverse
        if len(self._inverses) > REMEMBERED:
            del self._inverses[next(iter(self._inverses))]

    def _begin(self, terms: Terms, near: Terms) -> tuple[Newton, np.ndarray]:
        """A solver, and a start for each completion, from the closest of ``near`` and the latest fits."""
        key, likelihood = self.columns(terms), self.likelihood(terms)
        newton, wanted = Newton(likelihood, self.ridge), set(key)
        known = [*self._inverses, *({self.columns(near)} & self._fits.keys())]
        if not known:
            if self.independent and len(likelihood.periods) == 1:  # whose rank has needed this already
                newton.use(self.null_information[np.ix_(likelihood.columns, likelihood.columns)])
            return newton, np.zeros((1, len(key)))
        closest = min(known, key=lambda other: (-len(wanted.intersection(other)), len(other)))
        place = {column: at for at, column in enumerate(closest)}
        kept = [place.pop(column, -1) for column in key]
        # The last is where a new column starts.
        coefficients = np.zeros((len(self._fits[closest]), len(closest) + 1))
        coefficients[:, :-1] = [fit.coefficients for fit in self._fits[closest]]
        if closest in self._inverses:
            self._inverses[closest] = inverse = self._inverses.pop(closest)  # now the last to be forgotten
            if -1 not in kept:
                newton.inverse, starts = without_columns(inverse, coefficients, kept, list(place.values()))
                return newton, starts
        return newton, coefficients.take(kept, axis=1)

    def fit(
        self, terms: Terms, near: Terms = (), for_test: bool = False, guess: np.ndarray | None = None
    ) -> list[Fit]:
        """The model on each completion. An ``independent`` one is fitted closely, unless only for a test."""
        key = self.columns(terms)
        if key in self._fits:
            return self._fits[key]
        count = self.coded.n_completions(term.feature for term in terms)
        if self._solver is not maximize:
            problem = as_arrays(key)[0], self.risk_sets, self._penalty, np.zeros(len(key))
            self._fits[key] = [self._solver(self.matrix(k, terms), *problem) for k in range(count)]
            return self._fits[key]
        tolerance = IMPUTED_TOLERANCE if count > 1 else TEST_TOLERANCE * self.risk_sets.size
        if self.independent and not for_test:
            tolerance = 0.0
        if guess is None:
            newton, starts = self._begin(terms, near)
        else:
            newton, starts = Newton(self.likelihood(terms), self.ridge), guess[None]
        fits, usual_move = [], np.zeros(len(key))  # the completions move alike from their starts
        for k in range(count):
            start = starts[k % len(starts)] + usual_move
            fits.append(newton.maximize(self.matrix(k, terms), start, tolerance))
            usual_move += (fits[k].coefficients - start) / (k + 1)
        self._fits[key] = fits
        self.remember(terms, newton.inverse)
        return fits

    def fit_afresh(self, terms: Terms) -> None:
        """Fit a model from zero, and not from its neighbours."""
        self._inverses.clear()
        self.fit(terms)

    def coefficients(self, terms: Terms) -> np.ndarray:
        """The model's coefficients, averaged over the completions."""
        fits = self.fit(terms)
        return fits[0].coefficients if len(fits) == 1 else np.mean([fit.coefficients for fit in fits], axis=0)

    def risk(self, terms: Terms) -> np.ndarray:
        """Each patient's linear predictor at the start of follow-up."""
        rows = as_arrays(self.columns(terms))[0]
        return linear_predictor(self.coded.matrix(), rows, self.fit(terms)[0].coefficients)

    def _at_average(self, terms: Terms) -> float:
        """The log-likelihood at the averaged coefficients, itself averaged over the completions."""
        key, fits = self.columns(terms), self.fit(terms)
        if len(fits) == 1:
            return fits[0].log_likelihood
        if key not in self._pooled:
            average, likelihood = self.coefficients(terms), self.likelihood(terms)
            total = sum(likelihood.evaluate(self.matrix(k, terms), average, False) for k in range(len(fits)))
            self._pooled[key] = total / len(fits) - self.ridge * average @ average / 2
        return self._pooled[key]

    def likelihood_ratio(self, larger: Terms, smaller: Terms, df: int) -> float:
        """The chi-square statistic between two nested models. It allows for any imputation."""
        small = self.fit(smaller, near=larger, for_test=True)
        large = self.fit(larger, near=smaller)
        if len(large) == 1:
            return 2 * (large[0].log_likelihood - small[0].log_likelihood)
        best = [sum(fit.log_likelihood for fit in fits) / len(fits) for fits in (large, small)]
        at_average = 2 * (self._at_average(larger) - self._at_average(smaller))
        return pooled_likelihood_ratio(2 * (best[0] - best[1]), at_average, df, len(large))

    def _guess(self, term: Term, given: Terms) -> np.ndarray | None:
        """In forward selection, a candidate moves the coefficients much as it did a step earlier."""
        start = np.zeros(len(self._throughout))
        for model, sign in (given, 1), ((*given[:-1], term), 1), (given[:-1], -1):
            if self.coded.sample.gaps or (key := self.columns(model)) not in self._fits:
                return None
            start[[row for _, row in key]] += sign * self._fits[key][0].coefficients
        return start[[row for _, row in self.columns((*given, term))]]

    def test(self, feature: int, given: Terms) -> Test:
        """The paper's test of what a feature adds: a degree of freedom for every column."""
        term, df = Term(feature), len(self.rows(feature))
        if (guess := self._guess(term, given)) is not None:
            self.fit((*given, term), guess=guess)
        statistic = self.likelihood_ratio((*given, term), given, df)
        return Test(term, statistic, df, log_p_value(statistic, df))
