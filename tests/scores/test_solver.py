import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, CoxTimeVaryingFitter
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from sabn_lib.scores import count_below, symmetric
from sabn_lib.scores.cox import MEANS_BLOCK
from sabn_lib.scores.lifelines_solver import lifelines_cox
from sabn_lib.scores.likelihood import Likelihood, evaluate, independent_columns, null_information
from sabn_lib.scores.risk_sets import binary_risk_sets, risk_order, survival_risk_sets
from sabn_lib.scores.solver import ConvergenceError, Newton, maximize


def arrange(rows, event, time):
    order = risk_order(event, time)
    return np.ascontiguousarray(np.array(rows, float)[:, order]), survival_risk_sets(
        event[order], time[order]
    )


def fit(design, outcome, penalty=0.0, start=0.0):
    return maximize(design, np.arange(len(design)), outcome, penalty, np.full(len(design), start))


def tied_cohort(seed, n=150):
    random = np.random.default_rng(seed)
    x = np.vstack([random.normal(size=(3, n)), random.random((2, n)) < 0.3])
    x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True)
    time = np.ceil(8 * random.exponential(np.exp(0.4 * x[3] - 0.6 * x[0])))
    return x, random.random(n) < 0.7, time


@pytest.mark.parametrize("beta", [0.0, 0.7, -2.0])
def test_efron_likelihood_of_six_unsorted_patients_by_hand(beta):
    time, event = np.array([5, 2, 9, 5, 2, 5.0]), np.array([1, 0, 1, 1, 1, 0], bool)
    design, outcome = arrange([[1, 1, 0, 0, 1, 0]], event, time)
    r = np.exp(beta)
    # At 2, an exposed patient dies among 3 + 3. At 5, one of each among 1 + 3. At 9, the last.
    by_hand = np.log(r / (3 * r + 3)) + np.log(r / ((r + 3) * (r + 3 - (r + 1) / 2)))
    assert Likelihood(np.array([0]), outcome).evaluate(design, np.array([beta])) == pytest.approx(by_hand)


@pytest.mark.parametrize("penalty", [0.0, 0.01])
@pytest.mark.parametrize("seed", range(3))
def test_cox_agrees_with_lifelines(seed, penalty):
    x, event, time = tied_cohort(seed)
    table = pd.DataFrame(x.T).add_prefix("x").assign(time=time, event=event)
    expected = CoxPHFitter(penalizer=penalty).fit(table, "time", "event")
    design, outcome = arrange(x, event, time)
    for found in fit(design, outcome, penalty), lifelines_cox(design, np.arange(5), outcome, penalty, None):
        assert found.log_likelihood == pytest.approx(expected.log_likelihood_, abs=1e-5)
        assert found.coefficients == pytest.approx(expected.params_.to_numpy(), abs=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_logistic_agrees_with_scikit_learn(weighted):
    x, _, time = tied_cohort(0)
    order = np.argsort(time < 5)
    x, died = np.ascontiguousarray(x[:, order]), time[order] < 5
    outcome = binary_risk_sets(died, 1 + weighted * np.random.default_rng(0).random(len(died)))
    expected = LogisticRegression(C=1e12, tol=1e-12).fit(x.T, died, outcome.weight)
    loss = log_loss(died, expected.predict_proba(x.T), normalize=False, sample_weight=outcome.weight)
    found = fit(x, outcome)
    assert found.coefficients == pytest.approx(expected.coef_[0], abs=1e-4)
    assert found.log_likelihood == pytest.approx(-loss)


def test_weighted_likelihood_ratios_average_their_degrees_of_freedom():
    random, died = np.random.default_rng(0), np.arange(400) >= 250
    outcome = binary_risk_sets(died, random.exponential(3, 400))
    null = fit(np.zeros((0, 400)), outcome).log_likelihood
    ratios = [2 * (fit(random.normal(size=(1, 400)), outcome).log_likelihood - null) for _ in range(1000)]
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("timed", [True, False])
def test_information_is_the_slope_of_the_score(timed):
    x, event, time = tied_cohort(1, n=1500)  # more than one block of rows
    design, outcome = arrange(x, event, time * timed)
    outcome, columns, beta = outcome._replace(timed=timed), np.arange(5), np.linspace(-0.5, 0.5, 5)
    slope = approx_fprime(beta, lambda b: evaluate(design, columns, outcome, b).gradient(), 1e-6)
    found = evaluate(design, columns, outcome, beta).information()
    assert found == pytest.approx(-np.tril(slope), abs=1e-2)


@pytest.mark.parametrize("n_times", [2, 40, 10**9])  # ties longer than a block, across its ends, and none
def test_risk_set_means_of_a_large_cohort_equal_efrons_definition(n_times):
    random, n = np.random.default_rng(0), 5 * MEANS_BLOCK + 7
    x, event, time = random.normal(size=(5, n)), random.random(n) < 0.6, random.integers(n_times, size=n)
    design, outcome = arrange(x, event, time)
    beta, time = np.linspace(-1, 1, 5), np.sort(time)[::-1]
    found, risk = evaluate(design, np.arange(5), outcome, beta).means(), np.exp(beta @ design)
    for k, row in list(enumerate(np.flatnonzero(outcome.event)))[::97]:
        tied = (time == time[row]) & (outcome.event > 0)
        weight = risk * ((time >= time[row]) - tied * tied[:row].sum() / tied.sum())
        assert found[:, k] == pytest.approx(design @ weight / weight.sum())


def test_score_tests_are_close_to_likelihood_ratios_and_skip_duplicates():
    x, event, time = tied_cohort(2, n=2000)
    design, outcome = arrange([*x[:3], x[0]], event, time)
    base = fit(design[:1], outcome)
    columns = np.arange(4)
    found = (
        evaluate(design, columns[:1], outcome, base.coefficients).score_tests(columns[1:], np.zeros(3, int))
        ** 2
    )
    ratios = [2 * (fit(design[[0, j]], outcome).log_likelihood - base.log_likelihood) for j in (1, 2)]
    assert found[:2] == pytest.approx(ratios, rel=0.02)
    assert np.isnan(found[2])


def test_constant_and_collinear_columns_change_neither_likelihood_nor_rank():
    x, event, time = tied_cohort(0)
    design, outcome = arrange(
        [*x, np.zeros(len(time)), np.ones(len(time)), x[0], x[1] - 2 * x[2]], event, time
    )
    assert fit(design, outcome).log_likelihood == pytest.approx(fit(design[:5], outcome).log_likelihood)
    assert independent_columns(null_information(design, outcome), np.arange(9), outcome).tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_a_separating_column_reaches_the_limit_of_the_likelihood():
    time = np.arange(1.0, 9)
    design, outcome = arrange([time <= 3], np.ones(8, bool), time)
    # In the limit the first three deaths compete only with each other, and so do the last five.
    assert fit(design, outcome).log_likelihood == pytest.approx(-np.log(6 * 120), abs=1e-5)
    assert fit(design, binary_risk_sets(design[0] > 0, np.ones(8))).log_likelihood == pytest.approx(
        0, abs=1e-5
    )


@pytest.mark.parametrize("start", [30.0, -400.0])
def test_halving_recovers_from_a_start_where_the_likelihood_is_flat(start):
    design, outcome = arrange(*tied_cohort(0))
    assert fit(design, outcome, start=start).log_likelihood == pytest.approx(
        fit(design, outcome).log_likelihood
    )


def test_a_wild_value_does_not_overflow():
    x, event, time = tied_cohort(0)
    design, outcome = arrange([np.r_[x[0], 1e5]], np.r_[event, True], np.r_[time, 0.5])
    without = fit(*arrange(x[:1], event, time))
    assert fit(design, outcome).coefficients == pytest.approx(without.coefficients, abs=1e-4)


def test_a_failure_is_raised_not_returned():
    design, outcome = arrange(*tied_cohort(0))
    design[0, 0] = np.nan
    with pytest.raises(ConvergenceError):
        fit(design, outcome)


def in_two_rows(x, event, time, change):
    """The first column acts only up to the time ``change``: lifelines' rows of (start, stop)."""
    table = pd.DataFrame(x.T).add_prefix("x").assign(id=range(len(time)))
    early = table.assign(start=0, stop=np.minimum(time, change), event=event & (time <= change), early=x[0])
    return pd.concat([early, table.assign(start=change, stop=time, event=event, early=0)[time > change]])


def test_periods_agree_with_lifelines_on_split_rows():
    x, event, time = tied_cohort(3)
    expected = CoxTimeVaryingFitter().fit(
        in_two_rows(x, event, time, 4), "event", "start", "stop", id_col="id"
    )
    design, outcome = arrange(x, event, time)
    first = np.array([0, 0, 0, 0, 0, (time[event] > 4).sum()])
    likelihood = Likelihood(np.array([0, 1, 2, 3, 4, 0]), outcome, first)
    found = Newton(likelihood, 0.0).maximize(design, np.zeros(6))
    assert found.coefficients == pytest.approx(expected.params_.to_numpy(), abs=1e-4)
    assert likelihood.evaluate(design, found.coefficients) == pytest.approx(expected.log_likelihood_)
    covariance = np.linalg.inv(symmetric(likelihood.information()))
    assert covariance == pytest.approx(expected.variance_matrix_.to_numpy(), abs=1e-5)


def test_score_tests_across_periods_equal_the_larger_models_own():
    x, event, time = tied_cohort(4, n=700)
    design, outcome = arrange(x, event, time)
    later = [(time[event] > change).sum() for change in (9, 3)]
    at = np.array([0.3, -0.2, 0.1, 0.2])
    small = evaluate(design, np.array([0, 1, 0, 1]), outcome, at, np.array([0, 0, *later]))
    found = small.score_tests(np.array([2, 3, 4]), np.array([0, 1, 0])) ** 2

    def statistic(added):
        first, zeros = np.array([0] * (len(added) + 2) + later), np.zeros(len(added))
        large = evaluate(design, np.array([*added, 0, 1, 0, 1]), outcome, np.r_[zeros, at], first)
        return large.gradient() @ np.linalg.solve(symmetric(large.information()), large.gradient())

    expected = np.array([statistic([2]), statistic([2, 3]), statistic([4])]) - statistic([])
    assert [found[0], found[:2].sum(), found[2]] == pytest.approx(expected)


@pytest.mark.parametrize("slope", [1e3, 1e7])
def test_a_logistic_intercept_far_from_zero_is_found(slope):
    x = np.r_[np.linspace(-1, 1 - 10 / slope, 30), np.linspace(1 + 10 / slope, 1.1, 10)][None]
    likelihood = Likelihood(np.array([0]), binary_risk_sets(x[0] > 1, np.ones(40)))
    value = likelihood.evaluate(x, np.array([slope]))
    assert likelihood.baseline == pytest.approx([-slope], abs=1e-3)
    assert value == pytest.approx(-2 * np.log1p(np.exp(-10)), rel=1e-3)


@pytest.mark.parametrize("size", [0, 1, 2, 7, 64, 1001])
def test_the_quick_search_and_sort_equal_numpys(size):
    random = np.random.default_rng(size)
    time, event = random.integers(50, size=size).astype(float), random.random(size) < 0.5
    values = random.integers(-2, 104, (3, 40)) / 2
    assert np.array_equal(count_below(np.sort(time), values), np.searchsorted(np.sort(time), values))
    assert np.array_equal(risk_order(event, time), np.lexsort((event, -time)))
