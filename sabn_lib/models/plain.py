"""The Cox model as R fits it, for estimating effects: every level apart, and no form chosen unasked."""

from collections.abc import Collection, Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sabn_lib.encoding import MIN_EVENTS, Missing, require_columns
from sabn_lib.errors import InputError
from sabn_lib.models.asked import Curves, Periods, asked_terms, is_auto, named_in
from sabn_lib.models.inference import Inference, Overlaps
from sabn_lib.scores import pooled_wald
from sabn_lib.search import CodedSample, FormRegression, Regression, Term, Terms, TrainingSet, usable_features

EFFECT_COMPLETIONS = 20


def level_code(name: Hashable, levels: list[Any], level: Any) -> int:
    """The place of a level that a user named."""
    if level not in levels:
        raise InputError(f"{name!r} has no level {level!r}. Its levels are {levels}.")
    return levels.index(level)


class PlainModel:
    """One Cox model of all the usable columns of ``X``, in their order.

    Attributes
    ----------
    left_out : dict
        Why each unusable feature is out of the model.
    features : dict
        The number, in ``coded``, of each feature that is in it.
    """

    coded: CodedSample
    terms: Terms
    left_out: dict[Hashable, str]
    features: dict[Hashable, int]
    periods: Mapping[Hashable, float]
    regression: Regression
    overlaps: Overlaps
    inference: Inference

    def __init__(
        self,
        X: pd.DataFrame,
        y: np.ndarray,
        missing: Missing,
        keep: Collection[Hashable],
        random_state: int | None,
        penalizer: float = 0.0,
        curves: Curves = (),
        periods: Periods = None,
        reference: Mapping[Hashable, Any] | None = None,
    ) -> None:
        if not isinstance(penalizer, Real) or not 0 <= penalizer < np.inf:
            raise InputError(f"The penalizer must be a number from zero up, not {penalizer!r}.")
        curved, self.periods = named_in(curves, periods)
        for option, names in {
            "curves": curved,
            "periods": self.periods,
            "reference": reference or (),
        }.items():
            require_columns(X, names, option)
        usable, self.left_out = usable_features(X, y, keep, min_events=1)
        sample = TrainingSet(usable, y, EFFECT_COMPLETIONS).sample(missing, random_state).select(list(usable))
        codes = {
            feature: level_code(name, levels, reference[name])
            for feature, (name, levels) in enumerate(zip(sample.names, sample.levels, strict=True))
            if reference and name in reference and levels is not None
        }
        self.coded = CodedSample(sample, curves=is_auto(curves) or bool(curved), reference=codes)
        self.regression = Regression(self.coded, penalizer, independent=True)
        terms = asked_terms(self.coded, curved, self.periods)
        self._check_events(sum(len(self.regression.rows(term.feature, term.curved)) for term in terms))
        if is_auto(curves) or is_auto(periods):
            bending, changing = (range(len(terms) if is_auto(form) else 0) for form in (curves, periods))
            terms = FormRegression(self.coded, penalizer).choose_forms(terms, bending, changing)
        self.overlaps = Overlaps(self.regression, terms)
        self.left_out |= {sample.names[feature]: why for feature, why in self.overlaps.determined.items()}
        self.terms = tuple(term for term in terms if term.feature not in self.overlaps.determined)
        if not self.terms:
            raise InputError(f"X has no column to estimate an effect for. Left out: {self.left_out}.")
        self.features = {sample.names[term.feature]: term.feature for term in self.terms}
        self.inference = Inference(self.regression, self.terms, self.overlaps)

    def _check_events(self, n_columns: int) -> None:
        n_events, needed = self.coded.risk_sets.size, max(min(MIN_EVENTS, 3 * n_columns), n_columns + 1)
        if n_events < needed:
            raise InputError(
                f"Too few events: {n_events}. A model with {n_columns} coefficients needs at least "
                f"{needed}. Use fewer features, or merge rare levels."
            )

    def test(self, term: Term) -> tuple[int, float]:
        """The degrees of freedom and chi-square of the likelihood-ratio test that drops one whole feature.

        After imputation it is Wald's test, which needs no refit on every completion.
        """
        regression, inference = self.regression, self.inference
        rest = tuple(other for other in self.terms if other != term)
        df = len(inference.rows) - len(regression.columns(rest))
        if inference.notes:
            regression.fit_afresh(rest)  # as some coefficients are far off
        elif len(inference.estimates) > 1:
            own = inference.positions(self.coded.design.rows(term.feature))
            covariance = inference.covariances.mean(axis=0)
            return df, pooled_wald(inference.estimates[:, own], covariance[np.ix_(own, own)])
        return df, regression.likelihood_ratio(self.terms, rest, df)
