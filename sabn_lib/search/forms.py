"""Choose a feature's form (a line or a curve; one effect or two periods), and pay for the choice."""

from collections.abc import Collection, Iterable
from functools import cached_property
from math import exp, log
from typing import Literal, NamedTuple

import numpy as np

from sabn_lib.scores import Likelihood, drift_statistics, log_p_value, products, residual_sums
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.regression import Regression
from sabn_lib.search.stepwise import Term, Terms, Test

# How often chance alone earns a curve, or two periods. Each costs a little power on plain effects.
BEND_LEVEL, CHANGE_LEVEL = 0.05, 0.05
BEND_COST, CHANGE_COST = -2 * log(BEND_LEVEL), -2 * log(CHANGE_LEVEL)  # as chi-squares on two degrees
LATER_PERCENTS = np.array([10, 20, 30, 40, 50, 60, 70, 80, 90, 95])  # of events, after an effect may change
EVENTS_PER_COLUMN = 10  # needed in each period
PROMISING = 0.6  # the share of CHANGE_COST that a rough test must reach to earn a fit
SCREENED_COMPLETIONS = 3


class Form(NamedTuple):
    """How a feature enters a model. Its effect may differ up to the time ``changes_at`` and after it."""

    shape: Literal["line", "curve", "levels"]
    changes_at: float | None = None

    def __str__(self) -> str:
        return self.shape if self.changes_at is None else f"{self.shape} by period"


def form_of(term: Term, coded: CodedSample) -> Form:
    """A term in words, and in the unit of the times."""
    changes_at = float(coded.sample.time[coded.risk_sets.tie_start[term.early]]) if term.early else None
    return Form(
        ("curve" if term.curved else "line") if coded.continuous[term.feature] else "levels", changes_at
    )


def paid_log_p(plain: float, df: int, bend: float | None = None, change: float | None = None) -> float:
    """The log p-value of a feature's effect, allowing for the choice of its form.

    The statistic is the plain one, plus whatever each richer form gains beyond its cost. With no effect a
    gain is chi-square on two degrees of freedom, which has no memory. So the null law is a mixture: each form
    that was tried adds two degrees of freedom as often as chance earns it. ``None`` means not tried.
    """
    statistic, (none, one, both) = plain, (1.0, 0.0, 0.0)
    for gain, level, cost in (bend, BEND_LEVEL, BEND_COST), (change, CHANGE_LEVEL, CHANGE_COST):
        if gain is not None:
            statistic += max(gain - cost, 0.0)
            none, one, both = none * (1 - level), one * (1 - level) + none * level, one * level
    if none == 1 or statistic <= 0:
        return log_p_value(statistic, df)
    middle = log_p_value(statistic, df + 2)
    narrow = exp(log_p_value(statistic, df) - middle) if df else 0.0
    wide = exp(log_p_value(statistic, df + 4) - middle) if both else 0.0
    return middle + log(none * narrow + one + both * wide)


def _in_blocks(blocks: Collection[range]) -> tuple[np.ndarray, np.ndarray]:
    """All the rows, and the place of each in its block."""
    rows = [row for block in blocks for row in block]
    return np.array(rows, int), np.array([place for block in blocks for place in range(len(block))], int)


class FormRegression(Regression):
    """Tests with degrees of freedom from rank, in which a feature takes the form that it needs."""

    def __init__(self, coded: CodedSample, penalty: float = 0.0) -> None:
        super().__init__(coded, penalty)
        self._tests: dict[tuple[int, frozenset[Term]], Test] = {}
        self._screens: dict[frozenset[Term], dict[int, float]] = {}
        self._inflations: dict[int, float] = {}
        self._outside_scores: dict[frozenset[Term], dict[int, list[float]]] = {}
        ties = self.risk_sets.tie_start
        self._n_events = len(ties)
        # Counted from the latest event, and never inside a tie.
        changes = np.unique(np.searchsorted(ties, ties[len(ties) * LATER_PERCENTS // 100]))
        self._changes = changes[changes > 0] if self.risk_sets.timed else changes[:0]
        self._counts = np.append(self._changes, len(ties))
        smaller_period = np.minimum(self._changes, len(ties) - self._changes)
        widths = np.array([len(self.rows(feature)) for feature in range(coded.target)], int)
        self._may_change = (smaller_period >= EVENTS_PER_COLUMN * widths[:, None]) & (widths[:, None] > 0)
        self.try_periods(True)

    def try_periods(self, wanted: bool) -> None:
        """Say whether later tests should try effects that change. The fits made so far still serve."""
        self._n_changes = (wanted * self._may_change.sum(axis=1)).tolist()
        self._tests.clear()
        self._screens.clear()

    def _excess(self, feature: int) -> float:
        """By what share a feature's likelihood ratio exceeds chi-square when few events bear on it.

        For a category this is Williams' factor, which grows with small levels, plus its columns per patient.
        A number gets the factor of the two-level category with the same kurtosis.
        """
        if feature not in self._inflations:
            rows, n = self.rows(feature), len(self.risk_sets.event)
            if not rows:
                return 0.0
            if self.coded.continuous[feature]:
                squares = self.coded.matrix(0, [feature])[rows[0]] ** 2
                sparseness = (squares * squares).mean() + 2
            else:
                shares = self.design.centre[self.design.rows(feature)]
                sparseness = ((1 / shares).sum() + 1 / (1 - shares.sum()) - 1) / len(rows)
            self._inflations[feature] = float(sparseness / (6 * self.risk_sets.size) + len(rows) / n)
        return self._inflations[feature]

    def _completions(self, terms: Terms, others: Iterable[int]) -> Iterable[tuple[np.ndarray, Likelihood]]:
        """The matrix and the fitted likelihood in a few completions: enough for a rough test."""
        fits, likelihood = self.fit(terms), self.likelihood(terms)
        features = [*(term.feature for term in terms), *others]
        for completion in range(min(self.coded.n_completions(features), SCREENED_COMPLETIONS)):
            matrix = self.coded.matrix(completion, features)
            likelihood.evaluate(matrix, fits[completion % len(fits)].coefficients)
            yield matrix, likelihood

    def _scores(self, given: Terms, blocks: dict[int, range]) -> dict[int, list[float]]:
        """The squared score of each row in each block, given the model. NaN marks one that adds nothing."""
        outside = _in_blocks(blocks.values())
        found = [likelihood.score_tests(*outside) for _, likelihood in self._completions(given, blocks)]
        squares = iter(np.square(sum(found) / len(found)).tolist())
        return {feature: [next(squares) for _ in block] for feature, block in blocks.items()}

    @cached_property
    def _widths(self) -> list[int]:
        return [self.rank((Term(feature),)) for feature in range(self.coded.target)]

    def _gain(self, feature: int, statistic: float) -> float:
        """A change's evidence as a chi-square on two degrees, after Bonferroni's price for its timing."""
        return -2 * (log_p_value(statistic, self._widths[feature]) + log(self._n_changes[feature]))

    def _drifts(self, given: Terms, features: Iterable[int]) -> dict[int, tuple[int, float]]:
        """When each feature's effect seems likeliest to change, and roughly what that would gain."""
        features = [feature for feature in features if self._n_changes[feature]]
        if not features:
            return {}
        rows, depth = _in_blocks([self.rows(feature) for feature in features])
        sums = [
            residual_sums(matrix, rows, self.risk_sets, likelihood.means(rows), self._counts)
            for matrix, likelihood in self._completions(given, features)
        ]
        found = drift_statistics(
            np.divide(sum(sums), len(sums)), self._counts, self.null_information, rows, depth
        )
        found *= self._may_change[features]
        best = zip(
            features, self._changes[found.argmax(axis=1)].tolist(), found.max(axis=1).tolist(), strict=True
        )
        return {feature: (early, self._gain(feature, statistic)) for feature, early, statistic in best}

    def _change(self, term: Term, given: Terms, early: int) -> float:
        """The likelihood ratio for giving the term another effect on the events from ``early`` on."""
        feature, changed = term.feature, term._replace(early=early)
        scarcity = self._n_events / min(early, self._n_events - early)
        ratio = self.likelihood_ratio((*given, changed), (*given, term), self._widths[feature])
        return ratio / (1 + scarcity * self._excess(feature))

    def test(self, feature: int, given: Terms) -> Test:
        """What the feature adds to the given model, in the form that suits it."""
        key = feature, frozenset(given)
        if key in self._tests:
            return self._tests[key]
        term, curve, inflation = Term(feature), Term(feature, curved=True), 1 + self._excess(feature)
        df = plain_df = self.rank((*given, term)) - self.rank(given)
        statistic = plain = self.likelihood_ratio((*given, term), given, df) / inflation
        bend = change = None
        if bend_df := self.rank((*given, curve)) - self.rank((*given, term)):
            bend = self.likelihood_ratio((*given, curve), (*given, term), bend_df) / inflation
            if bend > BEND_COST:
                term, statistic, df = curve, statistic + bend, df + bend_df
        if self._n_changes[feature]:
            change, (early, guess) = 0.0, self._drifts((*given, term), [feature])[feature]
            if guess > PROMISING * CHANGE_COST:
                change = self._gain(feature, ratio := self._change(term, given, early))
                if change > CHANGE_COST:
                    term, statistic, df = (
                        term._replace(early=early),
                        statistic + ratio,
                        df + self._widths[feature],
                    )
        self._tests[key] = Test(term, statistic, df, paid_log_p(plain, plain_df, bend, change))
        return self._tests[key]

    @cached_property
    def _candidates(self) -> list[int]:
        """The features that repeat no earlier one. Between two copies, a fit's last digits would choose."""
        matrix, firsts = self.coded.matrix(), dict[tuple[float, ...], int]()
        marks = np.abs(products(matrix, np.arange(len(matrix)), np.cos(np.arange(matrix.shape[1]) ** 2)))
        rounded = marks.round(9).tolist()
        for feature in range(self.coded.target):
            firsts.setdefault(tuple(sorted(rounded[row] for row in self.rows(feature))), feature)
        return list(firsts.values())

    def screen(self, given: Terms) -> dict[int, float]:
        """Each outside feature's log p-value by score tests, which need no further fit."""
        key = frozenset(given)
        if key not in self._screens:
            inside = {term.feature for term in given}
            blocks = {f: self.rows(f, curved=True) for f in self._candidates if f not in inside}
            drifts, guesses = self._drifts(given, blocks), {}
            if key not in self._outside_scores:
                self._outside_scores[key] = self._scores(given, blocks)
            for feature, own in self._outside_scores[key].items():
                n_plain = len(self.rows(feature))
                plain, bend = ([s for s in part if s >= 0] for part in (own[:n_plain], own[n_plain:]))
                change = drifts[feature][1] if feature in drifts else None
                guesses[feature] = paid_log_p(sum(plain), len(plain), sum(bend) if bend else None, change)
            self._screens[key] = guesses
        return self._screens[key]

    def choose_forms(self, terms: Terms, may_bend: Collection[int], may_change: Collection[int]) -> Terms:
        """These terms, with a curve or two periods for each of those features that needs it.

        The costs are those of ``test``. Score tests judge all the curves at once, so many features are cheap.
        """
        bends = {f: block for f in may_bend if (block := self.rows(f, curved=True)[len(self.rows(f)) :])}
        if bends:
            gains = {f: np.nansum(squares) for f, squares in self._scores(terms, bends).items()}
            curved = tuple(
                t._replace(curved=True) if gains.get(t.feature, 0) > BEND_COST else t for t in terms
            )
            self.fit(curved, near=terms)
            terms = curved
        drifts = self._drifts(terms, may_change)
        for feature, (early, guess) in sorted(drifts.items(), key=lambda drift: -drift[1][1]):
            if guess > PROMISING * CHANGE_COST:
                term = next(term for term in terms if term.feature == feature)
                others = tuple(other for other in terms if other != term)
                if self._gain(feature, self._change(term, others, early)) > CHANGE_COST:
                    terms = tuple(sorted((*others, term._replace(early=early))))
        return terms
