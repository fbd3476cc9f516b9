"""A fitted Cox model as a table of hazard ratios."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr, stdtrit

from sabn_lib.errors import InputError
from sabn_lib.models.inference import Inference, Overlaps, overlap_note, q_values
from sabn_lib.models.plain import level_code
from sabn_lib.scores import pool, pooled_wald
from sabn_lib.search import CodedSample, Term, Terms, form_of

POOLED = "(rarer levels)"
PERCENTILES = np.array([0, 5, 25, 50, 75, 95, 100])  # a number's range, and where its curve is reported
LOG_OF_LARGEST_FLOAT = np.log(np.finfo(float).max)


class _Effect(NamedTuple):
    """What a table needs to know of one feature."""

    term: Term
    changes_at: float | None
    levels: list[Any] | None
    shown: dict[int, Any]  # for a category, a code of each group and its name
    percentiles: np.ndarray  # of a number


class Ratios:
    """Compares levels, or values, of each feature in a fitted model. It holds no patient's row."""

    def __init__(
        self,
        coded: CodedSample,
        terms: Terms,
        inference: Inference,
        overlaps: Overlaps,
        periods: Mapping[Hashable, float],
    ) -> None:
        self._design, self._inference, self._partners = coded.design, inference, overlaps.partners
        self._within, self._end = inference.covariances.mean(axis=0), float(coded.sample.time[0])
        self._effects = {
            coded.sample.names[term.feature]: self._describe(coded, term, periods) for term in terms
        }

    @staticmethod
    def _describe(coded: CodedSample, term: Term, periods: Mapping[Hashable, float]) -> _Effect:
        sample, feature = coded.sample, term.feature
        changes_at = periods.get(sample.names[feature], form_of(term, coded).changes_at)
        values, levels = sample.values[feature], sample.levels[feature]
        if levels is None:
            places = ((len(values) - 1) * PERCENTILES / 100).round().astype(int)
            return _Effect(term, changes_at, None, {}, np.sort(values)[places])
        counts, groups, shown = np.bincount(values, minlength=len(levels)), coded.grouping(feature)[1], {}
        for group in range(groups.max() + 1):
            members = np.flatnonzero((groups == group) & (counts > 0))
            code = int(members[counts[members].argmax()])
            shown[code] = levels[code] if len(members) == 1 or group == 0 else POOLED
        return _Effect(
            term,
            changes_at,
            levels,
            dict(sorted(shown.items(), key=lambda s: (s[1] is POOLED, s[0]))),
            np.empty(0),
        )

    def wald_test(self, term: Term) -> tuple[int, float]:
        """The degrees of freedom and chi-square of Wald's test of one whole feature."""
        own = self._inference.positions(self._design.rows(term.feature))
        return len(own), pooled_wald(
            self._inference.estimates[:, own], self._within[np.ix_(own, own)]
        ) if len(own) else 0.0

    def _comparisons(self, name: Hashable, reference: Any, at: Any) -> Iterator[tuple[Any, Any, np.ndarray]]:
        """Each row's level and reference, and the difference between their columns."""
        effect = self._effects[name]
        feature = effect.term.feature
        if effect.levels is not None:
            base = (
                next(iter(effect.shown)) if reference is None else level_code(name, effect.levels, reference)
            )
            groups = self._design.bases[feature].groups
            assert groups is not None
            settings = {code: level for code, level in effect.shown.items() if groups[code] != groups[base]}
            points, labels, reference = [base, *settings], list(settings.values()), effect.levels[base]
        elif effect.term.curved or reference is not None or at is not None:
            low, high = effect.percentiles[[0, -1]]
            reference = float(effect.percentiles[3]) if reference is None else reference
            usual = np.setdiff1d(effect.percentiles[1:-1], reference) if at is None else at
            points = [
                reference,
                *(labels := np.atleast_1d(usual if len(np.atleast_1d(usual)) else high).tolist()),
            ]
            if outside := [
                point for point in points if not isinstance(point, Real) or not low <= point <= high
            ]:
                raise InputError(
                    f"{name!r} runs from {low:g} to {high:g}, so it cannot be set to {outside[0]!r}."
                )
        else:
            yield None, None, 1 / self._design.scale[self._design.rows(feature)]
            return
        block = self._design.block(feature, np.array(points))
        for level, column in zip(labels, block.T[1:], strict=True):
            yield level, reference, column - block[:, 0]

    def _rows(self, name: Hashable, reference: Any, at: Any) -> Iterator[dict[str, Any]]:
        effect, inference = self._effects[name], self._inference
        rows = self._design.rows(effect.term.feature)
        own, change = inference.positions(rows), effect.changes_at
        spans = [(0.0, self._end)] if change is None else [(0.0, change), (change, self._end)]
        for number, (start, end) in enumerate(spans):
            for level, against, difference in self._comparisons(name, reference, at):
                weights = difference[inference.rows[own] - rows.start] * (inference.first[own] * number == 0)
                in_model = effect.term.curved or effect.levels is not None
                involved = rows.start + np.flatnonzero(difference if in_model else difference[:1])
                notes = [overlap_note(self._partners[row]) for row in involved if row in self._partners]
                notes += [inference.notes[at] for at in own[weights != 0] if at in inference.notes]
                about = {"level": level, "reference": against, "start": start, "end": end}
                yield about | (
                    {"note": notes[0]}
                    if notes
                    else {"contrast": np.bincount(own, weights, len(inference.rows))}
                )

    def _estimate(self, rows: list[dict[str, Any]]) -> None:
        """Give each row its ratio, from its ``contrast`` of the coefficients."""
        contrasts = np.array([row["contrast"] for row in rows]).reshape(len(rows), len(self._within))
        variances = ((contrasts @ self._within) * contrasts).sum(axis=1)
        estimate, error, df = pool(self._inference.estimates @ contrasts.T, variances[None])
        p = 2 * stdtr(df, -abs(estimate) / np.where(error > 0, error, np.nan))
        log_ratios = estimate + np.outer([0, -1, 1], stdtrit(df, 0.975) * error)
        fits = np.abs(log_ratios).max(axis=0) <= LOG_OF_LARGEST_FLOAT
        ratios = np.exp(np.where(fits, log_ratios, np.nan))
        for row, holds, own_p, (hr, low, high) in zip(rows, fits, p.tolist(), ratios.T.tolist(), strict=True):
            note = "" if holds else "The ratio per unit is too extreme to hold. Use a smaller unit."
            row |= {"hr": hr, "low": low, "high": high, "p": own_p, "note": note}

    def table(
        self,
        tests: Mapping[Hashable, tuple[int, float]],
        n_missing: Mapping[Hashable, int],
        left_out: Mapping[Hashable, str],
        reference: Mapping[Hashable, Any] | None,
        at: Mapping[Hashable, Iterable[float]] | None,
    ) -> pd.DataFrame:
        """Rows for each feature of ``n_missing``, in its order. ``tests`` has their df and chi-square."""
        reference, at = reference or {}, at or {}
        if absent := [name for name in (*reference, *at) if name not in n_missing]:
            raise InputError(f"The model has no feature {absent[0]!r}. It has {list(n_missing)}.")
        p = pd.Series([chdtrc(df, max(chi, 0)) if df else np.nan for df, chi in tests.values()], dtype=float)
        judged = {
            name: {"feature_df": df, "feature_p": own_p, "feature_q": q}
            for (name, (df, _)), own_p, q in zip(tests.items(), p, q_values(p), strict=True)
        }
        rows = []
        for name, count in n_missing.items():
            about = {"feature": name, "level": None, "reference": None, "missing": count}
            own = [] if name in left_out else list(self._rows(name, reference.get(name), at.get(name)))
            why = left_out.get(name, "constant once its rare levels are pooled")
            rows += [about | judged[name] | row for row in own] or [
                about | {"feature_df": 0, "note": f"Left out: {why}."}
            ]
        self._estimate([row for row in rows if "contrast" in row])
        spans = ["start", "end"] if any(e.changes_at is not None for e in self._effects.values()) else []
        numbers = [*spans, "hr", "low", "high", "p", "feature_df", "feature_p", "feature_q"]
        kinds = dict.fromkeys(["feature", "level", "reference"], object) | dict.fromkeys(numbers, float)
        kinds |= {"feature_df": int, "missing": int, "note": object}
        columns = {
            key: np.fromiter((row.get(key, np.nan) for row in rows), kind) for key, kind in kinds.items()
        }
        return pd.DataFrame(columns, copy=False)
