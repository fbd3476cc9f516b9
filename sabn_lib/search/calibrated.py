"""The default recipe: tests that hold their level, and a false-discovery rate held across features."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log
from typing import Any, ClassVar

import numpy as np

from sabn_lib.encoding import CutRule, Missing, bin_codes, rank_cuts
from sabn_lib.scores import group_rows, log_p_value, log_rank
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.engine import Recipe, Voters
from sabn_lib.search.forms import FormRegression, form_of
from sabn_lib.search.graphs import Edge
from sabn_lib.search.hill_climbing import hill_climb
from sabn_lib.search.paper import MOST_PARENTS
from sabn_lib.search.sample import Sample
from sabn_lib.search.stepwise import Stepwise, Term, Terms, Test

# Features enter on a looser threshold than they must stay on, as one may stand out only once another is in.
LOOK_AHEAD = 3
RISK_STRATA = 10
USUAL_ALPHA = 0.05


@dataclass(frozen=True)
class Calibrated(Recipe):
    """The default recipe. Survival's parents are its blanket, and hill climbing links the features.

    Parameters
    ----------
    cut_rule : callable
        Gives the cuts of a continuous feature. Bins shape the edges among features, never the blanket.
    alpha : float
        The false-discovery rate aimed at, which is also the chance of any selection when nothing matters.
    equivalent_sample_size : float
        BDeu's prior strength.
    periods : bool
        Whether to try effects that change over follow-up.
    """

    cut_rule: CutRule = rank_cuts
    alpha: float = USUAL_ALPHA
    equivalent_sample_size: float = 10
    periods: bool = True
    bootstraps: ClassVar[bool] = False
    missing: ClassVar[Missing] = "impute"

    def voters(self, sample: Sample) -> Voters:
        return _Selection(sample, self)


class _Selection(Voters):
    parents: Terms

    def __init__(self, sample: Sample, recipe: Calibrated) -> None:
        self.recipe, self.coded = recipe, CodedSample(sample, merge_rare=True, curves=True)
        coded, self.regression = self.coded, FormRegression(self.coded)
        self.n_candidates = np.count_nonzero(np.diff(coded.design.starts)) - len(coded.forced)
        self.stepwise = Stepwise(self.regression.test, coded.target, self.regression.screen, coded.forced)
        self.trail = self.stepwise.trail
        self._model = self._select()
        self.parents = tuple(self._test(term.feature).term for term in self._model)

    def _others(self, feature: int) -> Terms:
        return tuple(term for term in self._model if term.feature != feature)

    def _test(self, feature: int) -> Test:
        return self.regression.test(feature, self._others(feature))

    def threshold(self, size: int) -> float:
        """The p-value that every member of a blanket of this size must beat.

        It is Benjamini and Gavrilov's false-discovery threshold, under a ceiling that falls as events
        accrue (at the default alpha, the BIC's price of one coefficient), so that false parents die out in
        large cohorts.
        """
        alpha = self.recipe.alpha
        ceiling = alpha * min(1, exp(log_p_value(log(self.coded.risk_sets.size), 1)) / USUAL_ALPHA)
        return min(ceiling, size * alpha / max(self.n_candidates + 1 - size * (1 - alpha), 1))

    def _select(self) -> Terms:
        # A strong feature that is still outside makes the others' effects seem to fade, so periods wait.
        self.regression.try_periods(False)
        model = self.stepwise.swap(self.coded.forced)  # which gives each its form
        model = self.stepwise.forward(self.threshold, model)
        self.regression.try_periods(self.recipe.periods)
        visited: set[frozenset] = set()
        while (features := frozenset(term.feature for term in model)) not in visited:
            visited.add(features)
            model = self.stepwise.forward(lambda size: self.threshold(LOOK_AHEAD * size), model)
            model = self.stepwise.prune(self.threshold, self.stepwise.swap(model))
        # A swap can push out a feature that still passes, and a cycle can end just there.
        return self.stepwise.prune(self.threshold, self.stepwise.forward(self.threshold, model))

    def graphs(self) -> dict[str, list[Edge]]:
        coded = self.coded
        among = hill_climb(
            coded.codes, coded.n_levels, self.recipe.equivalent_sample_size, MOST_PARENTS, coded.tiers
        )
        return {"calibrated": among + coded.into_outcome(self.parents)}

    def evidence(self) -> dict[str, Sequence[Any]]:
        coded, risk_sets = self.coded, self.coded.risk_sets
        rows: list[dict[str, Any]] = []
        strata: dict[Terms, tuple[np.ndarray, np.ndarray]] = {}
        for feature in range(coded.target):
            others, test = self._others(feature), self._test(feature)
            if others not in strata:
                risk = self.regression.risk(others).round(9)
                strata[others] = group_rows(
                    bin_codes(risk, rank_cuts(risk, RISK_STRATA)).astype(np.uint32), RISK_STRATA
                )
            codes, n_levels = coded.codes[feature], coded.n_levels[feature]
            pooled = log_rank(codes, n_levels, risk_sets, True)(*strata[others])
            form, is_forced = form_of(test.term, coded), Term(feature) in coded.forced
            rows.append(
                {
                    "form": str(form),
                    "changes_at": np.nan if form.changes_at is None else form.changes_at,
                    "statistic": max(test.statistic, 0.0),
                    "df": test.df,
                    "p": exp(test.log_p),
                    "threshold": np.nan
                    if is_forced
                    else self.threshold(len(self.stepwise.chosen(others)) + 1),
                    "log_rank_p": exp(log_p_value(*pooled)),
                }
            )
        return {column: [row[column] for row in rows] for column in rows[0]}
