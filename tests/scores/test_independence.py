from functools import partial

import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test
from scipy import stats
from sksurv.metrics import concordance_index_censored

from sabn_lib.scores.independence import chi_square, log_p_value, log_rank
from sabn_lib.scores.ranking import concordance, resampled_concordance
from sabn_lib.scores.risk_sets import risk_order, survival_risk_sets
from sabn_lib.scores.strata import group_rows, refine


def run_log_rank(stratum, group, event, time, smallest=1, pooled=False, surprise=np.inf):
    order = risk_order(event, time)
    outcome = survival_risk_sets(event[order], time[order])
    rows = group_rows(stratum[order].astype(np.uint32), int(stratum.max()) + 1, smallest)
    codes = group[order].astype(np.uint16)
    return log_rank(codes, int(group.max()) + 1, outcome, pooled, surprise)(*rows)


def test_log_rank_by_hand_pooled_and_summed():
    time, event = np.array([5, 2, 9, 5, 2, 5.0]), np.array([1, 0, 1, 1, 1, 0], bool)
    group = np.array([1, 1, 0, 0, 1, 0])
    # Two exposed deaths against 3/6 + 2/4 expected, with variance 1/4 + 2 (1/4)(3/4)(2/3).
    statistic = (2 - 1) ** 2 / (1 / 4 + 1 / 4)
    assert run_log_rank(np.zeros(6), group, event, time) == pytest.approx((statistic, 1))
    # A second stratum with the opposite effect cancels in the pooled test, and adds in the summed one.
    mirrored = np.repeat([0, 1], 6), np.r_[group, 1 - group], np.tile(event, 2), np.tile(time, 2)
    assert run_log_rank(*mirrored, pooled=True) == pytest.approx((0, 1))
    assert run_log_rank(*mirrored) == pytest.approx((2 * statistic, 2))


@pytest.mark.parametrize("seed", range(5))
def test_summed_log_rank_agrees_with_lifelines(seed):
    random, n = np.random.default_rng(seed), 120
    stratum, group = random.geometric(0.4, n), random.geometric(0.5, n)
    event, time = random.random(n) < 0.6, random.integers(0, 12, n).astype(float)
    parts = [stratum == s for s in np.unique(stratum) if (stratum == s).sum() >= 10]
    tests = [multivariate_logrank_test(time[part], group[part], event[part]) for part in parts]
    expected = sum(test.test_statistic for test in tests), sum(test.degrees_of_freedom for test in tests)
    assert run_log_rank(stratum, group, event, time, smallest=10) == pytest.approx(expected)


def test_in_small_strata_only_the_pooled_log_rank_holds_its_level():
    random, n = np.random.default_rng(0), 500
    stratum, event, time = random.integers(25, size=n), random.random(n) < 0.3, random.random(n)
    groups = [random.integers(5, size=n) for _ in range(600)]
    pooled, summed = (
        np.mean([stats.chi2.sf(*run_log_rank(stratum, g, event, time, 10, pooled)) < 0.05 for g in groups])
        for pooled in (True, False)
    )
    assert pooled == pytest.approx(0.05, abs=0.025)
    assert summed > 0.1


@pytest.mark.parametrize(("n_a", "n_b"), [(2, 2), (3, 2), (5, 4)])
def test_chi_square_agrees_with_scipy(n_a, n_b):
    random, n = np.random.default_rng(n_a), 150
    stratum = random.geometric(0.3, n).astype(np.uint32)
    a, b = ((random.geometric(0.6, n) % k).astype(np.uint16) for k in (n_a, n_b))
    parts = [stratum == s for s in np.unique(stratum) if (stratum == s).sum() >= 10]
    tests = [stats.chi2_contingency(pd.crosstab(a[part], b[part])) for part in parts]
    expected = sum(test.statistic for test in tests), sum(test.dof for test in tests)
    assert chi_square(a, n_a, b, n_b)(*group_rows(stratum, int(stratum.max()) + 1, 10)) == pytest.approx(
        expected
    )


def test_a_test_stops_early_only_when_the_whole_would_reject_and_can_be_used_again():
    random, n, stopped = np.random.default_rng(0), 600, []
    for strength in np.linspace(0, 0.6, 60):
        a, event = random.integers(3, size=n).astype(np.uint16), random.random(n) < 0.7
        b = np.where(random.random(n) < strength, a, random.integers(4, size=n)).astype(np.uint16)
        time = random.exponential(np.exp(-strength * a))
        order, rows = risk_order(event, time), group_rows(random.integers(12, size=n).astype(np.uint32), 12)
        outcome = survival_risk_sets(event[order], time[order])
        for make in partial(chi_square, a, 3, b, 4), partial(log_rank, a[order], 3, outcome, False):
            whole, hasty = make()(*rows), make(-np.log(0.05))
            found = hasty(*rows)
            assert hasty(*rows) == found
            stopped.append(found[0] == np.inf)
            assert stats.chi2.sf(*whole) < 0.05 if stopped[-1] else found == whole
    assert 0.2 < np.mean(stopped) < 0.8


def test_log_p_values_go_on_where_floats_stop():
    assert log_p_value(7.3, 4) == pytest.approx(stats.chi2.logsf(7.3, 4))
    assert log_p_value(5000, 2) == pytest.approx(-2500)
    assert log_p_value(5000, 1) == pytest.approx(np.log(2) + stats.norm.logsf(5000**0.5))
    assert log_p_value(3, 0) == 0


def test_strata_number_only_the_combinations_observed():
    codes = np.random.default_rng(0).integers(200, size=(8, 300)).astype(np.uint16)
    codes[:, 150:] = codes[:, :150]
    stratum, count = np.zeros(300, np.uint32), 1
    for feature in codes:  # 200 ** 8 combinations would fit in no table
        stratum, count = refine(stratum, count, feature, 200)
    assert count == 150
    assert (stratum[:150] == stratum[150:]).all()


@pytest.mark.parametrize("seed", range(4))
def test_concordance_agrees_with_scikit_survival_through_ties_and_resampling(seed):
    random, n = np.random.default_rng(seed), 80
    event, time = random.random(n) < 0.6, random.integers(0, 10, n).astype(float)
    risk = random.integers(8, size=n) + random.choice([0, 1e-9, 1e-6], n)
    assert concordance(event, time, risk) == pytest.approx(concordance_index_censored(event, time, risk)[0])
    draws = random.integers(n, size=(5, n))
    expected = [concordance_index_censored(event[rows], time[rows], risk[rows])[0] for rows in draws]
    counts = np.array([np.bincount(rows, minlength=n) for rows in draws])
    assert resampled_concordance(event, time, risk, counts) == pytest.approx(expected)
