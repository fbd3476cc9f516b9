"""Multiple imputation that agrees with the model of the outcome.

A missing value is drawn from its distribution given the other features, weighted by how likely it makes that
patient's outcome. Each sweep redraws every model's coefficients and then every gap. Only values that some
patient has are ever imputed, so the state is a donor row for each blank.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from math import ceil, log
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import chdtri

from sabn_lib.encoding import merge_rare_levels
from sabn_lib.scores import (
    Likelihood,
    RiskSets,
    binary_risk_sets,
    count_below,
    draw_coefficients,
    draw_line,
    linear_predictor,
    put_patients,
)
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.forms import FormRegression
from sabn_lib.search.regression import Column, as_arrays
from sabn_lib.search.sample import Gap, Sample
from sabn_lib.search.stepwise import Term

FEWEST_COMPLETIONS = 5
LARGE = 200_000  # patients beyond which the fewest completions serve, to bound memory
MEMORY = 0.1  # how much of one completion may linger in the next
MOST_SWEEPS_APART = 10
N_CANDIDATES = 10
N_RIVALS = 6  # patients with a like prediction, of whom the likest in spread lends a residual
SPREAD_LEVEL = 0.001  # the p-value below which spread counts; matching on noise would only narrow the choice
FEW_VALUES = 6  # a number with no more than this is imputed as a category
MOST_PREDICTORS, PATIENTS_PER_PREDICTOR = 40, 10


def shrinkage(n_columns: int, size: float) -> float:
    """A ridge for standardised columns: slight, until there are too many for the events."""
    return 1 + n_columns**2 / (2 * size)


class _Expected(NamedTuple):
    """One period of one kind of event, by patient, at drawn coefficients."""

    timed: bool
    event: np.ndarray
    log_mean: np.ndarray  # the log of the events expected; for a binary outcome, the log odds
    effects: np.ndarray  # by row of the design

    def log_likelihood(self, rows: np.ndarray, shift: np.ndarray) -> np.ndarray:
        moved = self.log_mean[rows] + shift
        return self.event[rows] * shift - (
            np.exp(np.minimum(moved, 500)) if self.timed else np.logaddexp(0, moved)
        )


class _OutcomeModel:
    """The regression of one kind of event on every feature, in the forms that they need."""

    def __init__(self, columns: Sequence[Column], risk_sets: RiskSets, order: np.ndarray | None) -> None:
        self.rows, first = as_arrays(columns)
        self.likelihood = Likelihood(self.rows, risk_sets, first)
        self.risk_sets, self.order, self.estimate = risk_sets, order, np.zeros(len(columns))
        self.ridge = shrinkage(len(columns), risk_sets.size)
        self._reordered: np.ndarray | None = None

    def _in_own_order(self, matrix: np.ndarray, incomplete: Iterable[slice]) -> np.ndarray:
        if self.order is None:
            return matrix
        if self._reordered is None:
            self._reordered = matrix.take(self.order, axis=1)
        for rows in incomplete:
            self._reordered[rows] = matrix[rows].take(self.order, axis=1)
        return self._reordered

    def draw(self, matrix: np.ndarray, incomplete: Iterable[slice], random: Generator) -> list[_Expected]:
        own, likelihood, n = self._in_own_order(matrix, incomplete), self.likelihood, matrix.shape[1]
        noise = random.normal(size=len(self.rows))
        drawn = draw_coefficients(own, likelihood, self.ridge, self.estimate, noise)
        if not self.risk_sets.timed:
            log_odds = linear_predictor(own, self.rows, drawn) + likelihood.baseline
            effects = np.bincount(self.rows, drawn, len(matrix))
            return [_Expected(False, self.risk_sets.event, log_odds, effects)]
        found, places = [], np.arange(n) if self.order is None else self.order
        for span, period in zip(likelihood.spans, likelihood.periods, strict=True):
            event, log_mean = np.zeros(n), np.full(n, -np.inf)
            event[places[period.events[:, 0]]] = 1
            log_mean[places[: len(period.curvature)]] = np.log(np.maximum(period.curvature, 1e-300))
            effects = np.bincount(self.rows[: span.stop], drawn[: span.stop], len(matrix))
            found.append(_Expected(True, event, log_mean, effects))
        return found


class _Incomplete:
    """A feature with blanks, and its regression on the other features."""

    def __init__(self, coded: CodedSample, feature: int, blank: np.ndarray, donors: np.ndarray) -> None:
        self.rows, self.blank = coded.design.rows(feature), blank
        self.source = np.arange(len(coded.sample.time))  # the row whose value each patient has
        self.source[blank] = donors
        self.known = np.delete(self.source, blank)

    def choose_predictors(self, matrix: np.ndarray, offered: np.ndarray) -> None:
        """Every other column, or those most correlated with this feature if patients are too few for all."""
        offered = offered[(offered < self.rows.start) | (offered >= self.rows.stop)]
        most = min(MOST_PREDICTORS, len(self.known) // PATIENTS_PER_PREDICTOR + 1)
        if len(offered) > most:
            own = matrix[self.rows].copy()
            own[:, self.blank] = 0
            closeness = ((matrix @ own.T) ** 2).max(axis=1, initial=0)[offered]
            offered = np.sort(offered[np.argsort(-closeness.round(6), kind="stable")[:most]])
        self.predictors = offered

    def propose(self, matrix: np.ndarray, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Candidate donors (a row of them for each try), and their log chances given the other features."""
        raise NotImplementedError

    def redraw(self, matrix: np.ndarray, periods: list[_Expected], random: Generator) -> None:
        candidates, log_chance = self.propose(matrix, random)
        block, shifts = matrix[self.rows], []
        for period in periods:
            effect = period.effects[self.rows] @ block
            shifts.append(effect[candidates] - effect[self.blank])
            log_chance += period.log_likelihood(self.blank, shifts[-1])
        chance = np.exp(log_chance - log_chance.max(axis=0)).cumsum(axis=0)
        tries = (chance < chance[-1] * random.random(len(self.blank))).sum(axis=0)
        chosen = tries, np.arange(len(tries))
        self.source[self.blank] = donors = candidates[chosen]
        put_patients(block, self.blank, block.take(donors, axis=1))
        for period, shift in zip(periods, shifts, strict=True):
            period.log_mean[self.blank] += shift[chosen]


class _Category(_Incomplete):
    """A chain of logistic models: the commonest level or not, then the next or not, and so on."""

    def prepare(self, groups: np.ndarray) -> None:
        self.groups = groups
        self.members = [self.known[groups[self.known] == group] for group in range(groups.max() + 1)]
        self.estimates = np.zeros((len(self.members) - 1, len(self.predictors)))

    def propose(self, matrix: np.ndarray, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        groups = self.groups[self.source]
        log_chance = np.zeros((len(self.members), len(self.blank)))
        blanks = matrix[np.ix_(self.predictors, self.blank)]
        for group, estimate in enumerate(self.estimates):
            is_group, is_later = groups == group, groups > group
            risk_sets = binary_risk_sets(is_group, (is_group | is_later).astype(float))
            ridge = shrinkage(len(estimate), min(is_group.sum(), is_later.sum()))
            noise = random.normal(size=len(estimate) + 1)
            likelihood = Likelihood(self.predictors, risk_sets)
            drawn = draw_coefficients(matrix, likelihood, ridge, estimate, noise[1:])
            intercept = likelihood.baseline[0] + noise[0] / np.sqrt(1 + likelihood.periods[0].curvature.sum())
            log_odds = drawn @ blanks + intercept
            log_chance[group] += log_odds
            log_chance[group:] -= np.logaddexp(0, log_odds)
        donors = [rows[random.integers(len(rows), size=len(self.blank))] for rows in self.members]
        return np.array(donors), log_chance


class _Number(_Incomplete):
    """A line, on a scale without skew, plus the residual of a patient with a like prediction and spread."""

    def prepare(self, values: np.ndarray) -> None:
        self.scaled = _without_skew(values, self.known)
        distinct, first = np.unique(self.scaled[self.known], return_index=True)
        self.holders, self.midpoints = self.known[first], (distinct[1:] + distinct[:-1]) / 2

    def propose(self, matrix: np.ndarray, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        target, n = self.scaled[self.source], len(self.source)
        noise = random.normal(size=len(self.predictors) + 1)
        fitted, drawn, spread = draw_line(
            matrix, self.predictors, target, shrinkage(len(self.predictors), n), noise
        )
        order = np.argsort(fitted.round(9) + 1e-10 * random.random(n))
        rank = np.empty(n, int)
        rank[order] = np.arange(n)
        window = min(n, max(50, n // 10))
        lowest = np.clip(rank[self.blank] - window // 2, 0, n - window)
        spread_varies = (
            n * spread.var() > chdtri(len(self.predictors), SPREAD_LEVEL) * np.abs(target - fitted).var()
        )
        n_rivals = N_RIVALS if spread_varies else 1
        near = order[lowest + random.integers(window, size=(n_rivals, N_CANDIDATES, len(self.blank)))]
        peers = near[0]
        if spread_varies:
            closest = np.abs(spread[near] - spread[self.blank]).round(9).argmin(axis=0)
            peers = np.take_along_axis(near, closest[None], axis=0)[0]
        wanted = drawn[self.blank] + (target - fitted)[peers]
        candidates = self.holders[count_below(self.midpoints, wanted)]
        candidates[0] = self.source[self.blank]  # with the present value, any number of tries is exact
        return candidates, np.zeros(candidates.shape)


def _without_skew(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The values in standard units; if skewed, after the shifted logarithm that leaves least skew."""

    def standard(column: np.ndarray) -> tuple[float, np.ndarray]:
        column = (column - column[known].mean()) / column[known].std()
        return float((column[known] ** 3).mean()), column

    skew, scaled = standard(values)
    if abs(skew) < 0.5:
        return scaled
    above = np.sign(skew) * scaled
    above -= above.min()
    logs = (standard(np.log(above + shift)) for shift in 3.0 ** np.arange(-6, 2))
    return min(logs, key=lambda tried: abs(tried[0]))[1]


def _outcome_models(coded: CodedSample) -> list[_OutcomeModel]:
    sample, features = coded.sample, range(coded.target)
    plain = tuple(map(Term, features))
    ridge = shrinkage(len(plain), coded.risk_sets.size)
    regression = FormRegression(coded, ridge / len(sample.time))
    columns = regression.columns(regression.choose_forms(plain, features, features))
    models = [_OutcomeModel(columns, coded.risk_sets, None)]
    if sample.weight is None and sample.competing.any():
        throughout = [column for column in columns if not column[0]]
        rival = sample.select([]).for_competing().risk_sets()
        models.append(_OutcomeModel(throughout, rival, sample.competing_order()))
    return models


def _incomplete(
    coded: CodedSample, feature: int, blank: np.ndarray, donors: np.ndarray, offered: np.ndarray
) -> _Incomplete:
    values, time = coded.sample.values[feature], coded.sample.time
    distinct, codes = np.unique(values, return_inverse=True)
    if coded.continuous[feature] and len(distinct) > FEW_VALUES:
        number = _Number(coded, feature, blank, donors)
        number.choose_predictors(coded.matrix(), offered)
        number.prepare(values)
        return number
    category = _Category(coded, feature, blank, donors)
    category.choose_predictors(coded.matrix(), offered)
    category.prepare(merge_rare_levels(codes, 1.0, time, len(distinct))[codes])
    return category


def impute(sample: Sample, blanks: dict[Hashable, np.ndarray], most: int, seed: int | None) -> Sample:
    """The sample with these rows of these features imputed: once for each percent of patients incomplete."""
    n, random = len(sample.time), np.random.default_rng(seed)
    # A feature that nobody here has stays at its one fill value, and so drops out of every model.
    blanks = {name: rows for name, rows in blanks.items() if 0 < len(rows) < n}
    if not blanks:
        return sample
    donors = {name: random.choice(np.delete(np.arange(n), rows), len(rows)) for name, rows in blanks.items()}
    values = dict(zip(sample.names, sample.values, strict=True))
    gaps = {name: Gap(rows, values[name][donors[name]][None]) for name, rows in blanks.items()}
    coded = CodedSample(replace(sample, gaps=gaps).completion(0), merge_rare=True, curves=True)
    models, matrix = _outcome_models(coded), coded.matrix()
    features = {
        name: _incomplete(coded, sample.names.index(name), rows, donors[name], np.unique(models[0].rows))
        for name, rows in blanks.items()
    }

    incomplete = len(np.unique(np.concatenate(list(blanks.values())))) / n
    count = int(
        np.clip(ceil(100 * incomplete), FEWEST_COMPLETIONS, most if n < LARGE else FEWEST_COMPLETIONS)
    )
    # The more of a feature is missing, the more of one draw passes to the next.
    draws = {
        name: min(ceil(log(MEMORY) / log(len(rows) / n)), MOST_SWEEPS_APART) for name, rows in blanks.items()
    }
    apart, changing = max(draws.values()), [feature.rows for feature in features.values()]
    drawn: dict[Hashable, list[np.ndarray]] = {name: [] for name in blanks}
    for sweep in range(-2 * apart, (count - 1) * apart + 1):
        periods = [period for model in models for period in model.draw(matrix, changing, random)]
        for name, feature in features.items():
            if sweep * draws[name] % apart < draws[name]:  # so many times in every `apart` sweeps
                feature.redraw(matrix, periods, random)
            if sweep >= 0 and sweep % apart == 0:
                drawn[name].append(values[name][feature.source[feature.blank]])
    gaps = {name: Gap(rows, np.array(drawn[name])) for name, rows in blanks.items()}
    return replace(replace(sample, gaps=gaps).completion(0), gaps=gaps)
