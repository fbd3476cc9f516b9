"""The paper's ensemble, with the conventions under which its results were produced."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sabn_lib.encoding import CutRule, mixture_cuts
from sabn_lib.errors import InputError
from sabn_lib.scores import K2, PGMPY_K2, Solver, log_p_value, maximize, ordered_concordance
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.engine import Recipe, Voters, Votes
from sabn_lib.search.graphs import Edge
from sabn_lib.search.hill_climbing import hill_climb
from sabn_lib.search.pc import pc
from sabn_lib.search.regression import Regression
from sabn_lib.search.sample import Sample
from sabn_lib.search.stepwise import Stepwise, Term, Terms, Test

MOST_PARENTS = 5
PENALTY = 0.01
LOG_RANK_ALPHA = 0.01
STAY_ALPHA = 0.10
FEWEST_RANKED = 5
K2_SCORES = {"textbook": K2, "pgmpy": PGMPY_K2}


@dataclass(frozen=True)
class Paper(Recipe):
    """The paper's recipe: two of three learners make an edge, and two of three voters a blanket member.

    Parameters
    ----------
    cut_rule : callable
        Gives the cuts of a continuous feature from its training values.
    alpha : float
        The p-value below which forward Cox selection admits a feature.
    equivalent_sample_size : float
        BDeu's prior strength.
    solver : callable
        Fits the Cox models; see ``sabn_lib.scores.solver.maximize`` for the signature.
    binned : bool
        Whether continuous features enter even the Cox models as bins.
    k2 : {"textbook", "pgmpy"}
        The authors take K2 from pgmpy, whose version 1.1.2 credits parent configurations that never occur.
    pc_order : sequence of column names, optional
        The PC search tests two features given the neighbors of either. With an order, it tries only those of
        the earlier one, as the authors' code does. ``AUTHORS_ORDER`` has their order for each cohort.
    """

    cut_rule: CutRule = mixture_cuts
    alpha: float = 0.05
    equivalent_sample_size: float = 10
    solver: Solver = maximize
    binned: bool = False
    k2: Literal["textbook", "pgmpy"] = "textbook"
    pc_order: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k2 not in list(K2_SCORES):
            raise InputError(f'k2 must be "textbook" or "pgmpy", not {self.k2!r}.')
        if self.pc_order is not None:  # a recipe must be hashable
            object.__setattr__(self, "pc_order", tuple(self.pc_order))

    def voters(self, sample: Sample) -> Voters:
        return _Ensemble(sample, self)


@dataclass(frozen=True)
class PlainStepwise(Paper):
    """The paper's stepwise voter by itself: stepwise Cox, or stepwise logistic for a binary outcome."""

    def voters(self, sample: Sample) -> Voters:
        return _StepwiseAlone(sample, self)


def top(scores: Sequence[float] | np.ndarray, count: int) -> set[int]:
    """The features with the highest scores; a tie goes to the first."""
    return set(np.argsort(-np.asarray(scores), kind="stable")[:count].tolist())


class _StepwiseAlone(Voters):
    def __init__(self, sample: Sample, recipe: Paper) -> None:
        self.recipe, self.coded = recipe, CodedSample(sample, binned=recipe.binned)
        regression = Regression(self.coded, PENALTY, recipe.solver)
        self.stepwise = Stepwise(regression.test, self.coded.target, forced=self.coded.forced)
        self.trail = self.stepwise.trail
        self.forward = self.stepwise.forward(lambda _: recipe.alpha)
        self.kept = self.stepwise.backward_once(self.forward, STAY_ALPHA)

    def graphs(self) -> dict[str, list[Edge]]:
        return {"stepwise": self.coded.into_outcome(self.kept)}

    def evidence(self) -> dict[str, Sequence[Any]]:
        features = range(self.coded.target)
        step = {term.feature: position + 1 for position, term in enumerate(self.forward)}
        last_test = {test.term.feature: test for tests in self.trail.values() for test in tests}
        return {
            "entered_at": [step.get(feature, np.nan) for feature in features],
            "entry_p": [
                np.exp(last_test[feature].log_p) if feature in last_test else np.nan for feature in features
            ],
        }


class _Ensemble(_StepwiseAlone):
    def _log_rank_test(self, feature: int, given: Terms) -> Test:
        tests, features = self.coded.tests, tuple(sorted(term.feature for term in given))
        statistic, df = tests.between(feature, self.coded.target)(*tests.rows(features))
        return Test(Term(feature), statistic, df, log_p_value(statistic, df))

    def _pc_order(self) -> list[int] | None:
        order, names = self.recipe.pc_order, self.coded.sample.names
        if order is None:
            return None
        if absent := [name for name in names if name not in order]:
            raise InputError(f"pc_order must list every feature, but lacks {absent}.")
        return sorted(range(len(names)), key=lambda feature: order.index(names[feature]))

    def graphs(self) -> dict[str, list[Edge]]:
        coded = self.coded
        bdeu = hill_climb(
            coded.codes, coded.n_levels, self.recipe.equivalent_sample_size, MOST_PARENTS, coded.tiers
        )
        k2 = hill_climb(coded.codes, coded.n_levels, K2_SCORES[self.recipe.k2], MOST_PARENTS, coded.tiers)
        by_log_rank = Stepwise(self._log_rank_test, coded.target, forced=coded.forced).forward(
            lambda _: LOG_RANK_ALPHA, most=MOST_PARENTS
        )
        return {
            "SA-HC/Cox": bdeu + coded.into_outcome(self.forward[:MOST_PARENTS]),
            "SA-HC/LR": k2 + coded.into_outcome(by_log_rank),
            "SA-PC/LR": pc(coded.tests.separator, coded.target, order=self._pc_order()),
        }

    @cached_property
    def c_index(self) -> list[float]:
        """Each feature's C-index alone. A category's risk is "not the first level", as in the paper."""
        coded = self.coded
        risks = (
            values if continuous else (codes > 0).astype(float)
            for values, codes, continuous in zip(
                coded.sample.values, coded.codes, coded.continuous, strict=True
            )
        )
        return [float(ordered_concordance(coded.risk_sets, risk)[0]) for risk in risks]

    def other_votes(self, graph_blanket: set[int]) -> Votes:
        count = max(len(graph_blanket), len(self.kept), FEWEST_RANKED)
        return {
            "stepwise": {term.feature for term in self.kept},
            "concordance": top([abs(c - 0.5) for c in self.c_index], count),
        }

    def evidence(self) -> dict[str, Sequence[Any]]:
        return {**super().evidence(), "c_index": self.c_index}
