"""The paper's binary baseline: a Bayesian network in which the outcome is one more discrete node."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from typing import Any

import numpy as np
from scipy.special import rel_entr

from sabn_lib.encoding import CutRule, mixture_cuts
from sabn_lib.errors import InputError
from sabn_lib.scores import chi_square, group_rows, log_p_value
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.engine import Recipe, Voters, Votes
from sabn_lib.search.graphs import Edge
from sabn_lib.search.hill_climbing import hill_climb
from sabn_lib.search.paper import MOST_PARENTS, top
from sabn_lib.search.sample import Sample

ALPHA = 0.05
FEWEST_RANKED = 3


@dataclass(frozen=True)
class PaperBaseline(Recipe):
    """Two of: the blanket in a BDeu hill climb, a marginal chi-square test, and the most mutual information.

    With ``graph_only``, the first of these decides alone.
    """

    cut_rule: CutRule = mixture_cuts
    equivalent_sample_size: float = 10
    most_parents: int = MOST_PARENTS
    graph_only: bool = False

    def voters(self, sample: Sample) -> Voters:
        if sample.weight is None or np.ptp(sample.weight):
            raise InputError('The paper\'s baseline counts patients, so it needs BinaryBN(censored="drop").')
        return _Baseline(sample, self)


class _Baseline(Voters):
    def __init__(self, sample: Sample, recipe: PaperBaseline) -> None:
        self.recipe, self.coded, self.trail = recipe, CodedSample(sample), {}
        self.died = sample.event.astype(self.coded.codes.dtype)
        everyone = group_rows(np.zeros(len(self.died), np.uint32), 1)
        self.marginal_p, self.mutual_information = [], []
        for codes, n_levels in zip(self.coded.codes, self.coded.n_levels, strict=True):
            self.marginal_p.append(exp(log_p_value(*chi_square(codes, n_levels, self.died, 2)(*everyone))))
            joint = np.bincount(2 * codes + self.died, minlength=2 * n_levels).reshape(-1, 2) / len(codes)
            self.mutual_information.append(rel_entr(joint, np.outer(joint.sum(1), joint.sum(0))).sum())

    def graphs(self) -> dict[str, list[Edge]]:
        codes, n_levels = np.vstack([self.coded.codes, self.died]), np.append(self.coded.n_levels, 2)
        return {
            "HC/BDeu": hill_climb(
                codes,
                n_levels,
                self.recipe.equivalent_sample_size,
                self.recipe.most_parents,
                self.coded.tiers,
            )
        }

    def other_votes(self, graph_blanket: set[int]) -> Votes:
        if self.recipe.graph_only:
            return {}
        return {
            "chi_square": {feature for feature, p in enumerate(self.marginal_p) if p < ALPHA},
            "information": top(self.mutual_information, max(len(graph_blanket), FEWEST_RANKED)),
        }

    def evidence(self) -> dict[str, Sequence[Any]]:
        return {"marginal_p": self.marginal_p, "mutual_information": self.mutual_information}
