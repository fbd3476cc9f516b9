"""One sample, in each of the forms that learners and models ask for. Each is made once, when first needed."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from sabn_lib.encoding import Basis, Design, bin_codes, merge_rare_levels, spline_knots
from sabn_lib.scores import put_patients
from sabn_lib.search.conditional import ConditionalTests
from sabn_lib.search.graphs import Edge
from sabn_lib.search.sample import Sample
from sabn_lib.search.stepwise import Term, Terms

NO_KNOTS = np.empty(0)


class CodedSample:
    """Nodes are numbered as the sample's features, and the outcome is node ``target``, after the last.

    Parameters
    ----------
    merge_rare : bool
        Whether to pool rare levels, and make the commonest the reference.
    binned : bool
        Whether numbers enter the models as their bins.
    curves : bool
        Whether numbers get a spline's bends, for the terms that ask for them.
    reference : dict
        By feature, the code of the level to compare the others with, when none are pooled.
    """

    def __init__(
        self,
        sample: Sample,
        merge_rare: bool = False,
        binned: bool = False,
        curves: bool = False,
        reference: Mapping[int, int] | None = None,
    ) -> None:
        self.sample, self.risk_sets, self.target = sample, sample.risk_sets(), len(sample.names)
        self.continuous = [levels is None and not binned for levels in sample.levels]
        self.forced = tuple(Term(f) for f, name in enumerate(sample.names) if name in sample.forced)
        self.tiers = np.array([*(sample.tiers.get(name, 0) for name in sample.names), 0])
        self._merge_rare, self._curves, self._reference = merge_rare, curves, reference or {}
        self._groupings: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._shown = {f: 0 for f, name in enumerate(sample.names) if name in sample.gaps}
        self._blocks: dict[tuple[int, int], np.ndarray] = {}

    def grouping(self, feature: int) -> tuple[np.ndarray, np.ndarray]:
        """Each patient's level or bin, and the group of each: numbered over those that occur here."""
        if feature not in self._groupings:
            sample = self.sample
            values, levels = sample.values[feature], sample.levels[feature]
            if levels is None:
                values = bin_codes(values, sample.cuts[sample.names[feature]])
            occurs = np.bincount(values, minlength=len(levels or ())) > 0
            if levels is not None and self._merge_rare:
                groups = merge_rare_levels(
                    values, self.risk_sets.size / len(values), sample.time, len(levels)
                )
            else:
                groups = np.maximum(np.cumsum(occurs) - 1, 0)
                if feature in self._reference:
                    chosen = groups[self._reference[feature]]
                    groups = np.where(groups == chosen, 0, groups + (groups < chosen))
            self._groupings[feature] = values, groups
        return self._groupings[feature]

    @cached_property
    def codes(self) -> np.ndarray:
        """Every feature's level or bin: features by patients."""
        codes = np.empty((self.target, len(self.sample.time)), np.uint16)
        for feature, row in enumerate(codes):
            values, groups = self.grouping(feature)
            row[:] = groups[values]
            if self.continuous[feature]:
                del self._groupings[feature]  # as large as the feature, and never read again
        return codes

    @cached_property
    def n_levels(self) -> np.ndarray:
        """How many levels or bins each feature has here."""
        return self.codes.max(axis=1).astype(int) + 1

    @cached_property
    def _learned(self) -> tuple[Design, np.ndarray]:
        bases, columns = [], []
        for feature, values in enumerate(self.sample.values):
            if self.continuous[feature]:
                bases.append(Basis(None, spline_knots(values) if self._curves else NO_KNOTS))
            else:
                values, groups = self.grouping(feature)
                bases.append(Basis(groups, NO_KNOTS))
            columns.append(values)
        return Design.learn(bases, columns, len(self.sample.time))

    @property
    def design(self) -> Design:
        """The rules that make every feature's model columns."""
        return self._learned[0]

    def matrix(self, completion: int = 0, features: Iterable[int] | None = None) -> np.ndarray:
        """The model columns, with one completion's imputed values in these features (by default, all).

        There is one array, which the next call overwrites: a copy for each would not fit in memory.
        """
        design, matrix = self._learned
        for feature in self._shown.keys() & (self._shown if features is None else features):
            if self._shown[feature] != completion:
                gap = self.sample.gaps[self.sample.names[feature]]
                if (feature, completion) not in self._blocks:
                    self._blocks[feature, completion] = design.block(feature, gap.values[completion])
                put_patients(matrix[design.rows(feature)], gap.rows, self._blocks[feature, completion])
                self._shown[feature] = completion
        return matrix

    def n_completions(self, features: Iterable[int]) -> int:
        """How many versions of these features there are."""
        return 1 if not self._shown or self._shown.keys().isdisjoint(features) else self.sample.n_completions

    @cached_property
    def tests(self) -> ConditionalTests:
        """Conditional tests on the codes."""
        return ConditionalTests(self.codes, self.n_levels, self.risk_sets)

    def into_outcome(self, terms: Terms) -> list[Edge]:
        """An edge into the outcome from each of these features."""
        return [(term.feature, self.target) for term in terms]
