import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import stats

from sabn_lib import SABN, BinaryBN, load_cohort, make_outcome
from sabn_lib.evaluation.simulation import simulate
from sabn_lib.search.engine import search
from sabn_lib.search.forms import paid_log_p
from sabn_lib.search.recipes import Calibrated
from sabn_lib.search.stepwise import Stepwise, Term, Test as Evidence
from sabn_lib.search.training import TrainingSet

MODELS = [SABN(), BinaryBN(), BinaryBN(censored="weight")]


def awkward(random, n):
    line, bowl, other = random.normal(size=(3, n))
    site = random.geometric(0.3, n)
    features = {
        "line": line,
        "proxy": 0.8 * line + 0.6 * random.normal(size=n),
        "bowl": bowl,
        "site": pd.Categorical(site),
        "skewed": np.exp(other),
        "count": random.poisson(0.7, n),
        "even": pd.Categorical(np.where(np.arange(n) < 20, None, np.arange(n) % 2)),  # its mode is a tie
        "flag": random.random(n) < 0.04,
    }
    return features, {"line": 0.4 * line, "bowl": 0.25 * bowl**2, "site": 0.7 * (site == 2)}


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_finds_lines_curves_and_levels_but_not_a_proxy(model):
    X, y, truth = simulate(awkward, 4000, 0.4, seed=0)
    assert set(model.fit(X, y).blanket_) == truth
    assert model.votes_.loc[["line", "bowl", "site"], "form"].tolist() == ["line", "curve", "levels"]
    assert set(model.graph_.get_markov_blanket("survival")) == truth
    assert (model.votes_["log_rank_p"][model.blanket_] < 1e-4).all()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_with_no_signal_the_blanket_is_empty_about_19_times_in_20(model):
    X, y, _ = simulate(awkward, 400, 0.5, seed=1)
    random = np.random.default_rng(0)
    shuffles = (TrainingSet(X, random.permutation(y)) for _ in range(400))
    alarms = sum(bool(search(*model.prepare(training)).blanket) for training in shuffles)
    assert stats.binom.ppf(0.001, 400, 0.03) <= alarms <= stats.binom.ppf(0.99, 400, 0.05)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("seed", range(8))
def test_row_order_column_order_level_names_and_units_do_not_matter(model, seed):
    X, y, _ = simulate(awkward, 300, 0.5, seed)  # small, so that features are borderline
    X["twin"], y["time"] = X["line"], np.ceil(y["time"])
    before = model.fit(X, y).votes_
    edges = set(model.edges_)
    random = np.random.default_rng(seed)
    changed = X.copy()
    for name in X:
        if X[name].dtype.kind in "if":
            changed[name] = X[name] * 10 ** random.uniform(-4, 4) + random.normal()
        else:
            levels = X[name].dropna().unique()
            names = [f"level {number}" for number in random.permutation(len(levels))]
            changed[name] = X[name].astype(object).map(dict(zip(levels, names, strict=True)))
    rows = random.permutation(len(y))
    after = model.fit(changed.iloc[rows, random.permutation(X.shape[1])], y[rows]).votes_.loc[before.index]
    assert after["selected"].tolist() == before["selected"].tolist()
    assert after["p"].to_numpy() == pytest.approx(before["p"].to_numpy(), rel=1e-3)
    assert set(model.edges_) == edges


def test_the_statistic_is_lifelines_unpenalised_ratio():
    cohort = load_cohort("gbsg2")
    grade = cohort.X["tgrade"].astype(str)
    votes = SABN(Calibrated(periods=False)).fit(grade.to_frame("grade"), cohort.y).votes_
    table = pd.get_dummies(grade, drop_first=True).assign(time=cohort.y["time"], event=cohort.y["event"])
    expected = CoxPHFitter().fit(table, "time", "event").log_likelihood_ratio_test().test_statistic
    assert 0.98 * expected < votes.loc["grade", "statistic"] < expected  # less the small-sample factor


def test_df_counts_only_what_a_feature_adds():
    X, y, _ = simulate(awkward, 4000, 0.4, seed=0)
    site = X["site"] == 2
    finer = site.astype(str) + " " + pd.cut(X["skewed"], [0, 0.7, 1.5, np.inf]).astype(str)
    votes = SABN().fit(pd.DataFrame({"site": site, "finer": finer}), y).votes_
    assert votes["df"].tolist() == [1, 4]  # five columns, of which site already spans one


def test_choosing_between_line_and_curve_leaves_p_uniform():
    random = np.random.default_rng(0)
    draws = zip(random.chisquare(1, 40_000), random.chisquare(2, 40_000), strict=True)
    p = np.exp([paid_log_p(line, 1, bend) for line, bend in draws])
    assert stats.kstest(p, "uniform").pvalue > 0.01
    assert np.mean(p < 0.005) == pytest.approx(0.005, abs=0.0012)


def test_a_proxy_that_entered_first_loses_its_seat():
    evidence = {(): [-30, -20, -10], (0,): [0, -1, -8], (2,): [-25, -40, 0], (1,): [-1, 0, -9]}

    def test(feature, given):
        key = tuple(term.feature for term in given)
        return Evidence(Term(feature), 0, 1, evidence.get(key, [-1, -1, -1])[feature])

    stepwise = Stepwise(test, 3)
    model = stepwise.forward(lambda _: 0.05)
    assert model == (Term(0), Term(2))
    assert stepwise.swap(model) == (Term(1), Term(2))


@pytest.mark.parametrize("seed", range(12))
def test_tiny_cohorts_with_separation_and_outliers_converge(seed):
    X, y, _ = simulate(awkward, 40, 0.3, seed)
    X["ordered"], X["died"], X["wild"] = -y["time"], y["event"], np.exp(8 * X["line"])
    for model in SABN(keep=list(X)), BinaryBN(np.median(y["time"]), keep=list(X)):
        assert model.fit(X, y).blanket_
        assert model.votes_["p"].between(0, 1).all()


def test_paying_for_a_curve_and_for_periods_leaves_p_uniform():
    random = np.random.default_rng(0)
    draws = zip(random.chisquare(1, 40_000), *random.chisquare(2, (2, 40_000)), strict=True)
    p = np.exp([paid_log_p(line, 1, bend, change) for line, bend, change in draws])
    assert stats.kstest(p, "uniform").pvalue > 0.01
    assert np.mean(p < 0.005) == pytest.approx(0.005, abs=0.0012)


def test_an_effect_that_averages_to_nothing_is_found_and_named():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1500, 5))).add_prefix("x")
    early = random.exponential(30 * np.exp(-0.3 * X.x0))
    time = np.where(early < 20, early, 20 + random.exponential(30 * np.exp(0.3 * X.x0)))
    y = make_outcome(time.clip(max=80), time < 80)
    votes = SABN().fit(X, y).votes_.query("selected")
    assert votes["form"].to_dict() == {"x0": "line by period"}
    assert votes["changes_at"].item() == pytest.approx(20, abs=4)
    assert SABN(Calibrated(periods=False)).fit(X, y).votes_.p["x0"] > 1e-3


@pytest.mark.parametrize("seed", range(12))
def test_a_copy_never_displaces_the_first_name_even_when_other_features_are_imputed(seed):
    random, n = np.random.default_rng(seed), 500
    X = pd.DataFrame(random.normal(size=(n, 3)), columns=["a", "b", "c"])
    y = make_outcome(random.exponential(np.exp(-0.5 * X.sum(axis=1))), random.random(n) < 0.7)
    X = X.assign(z=2 * X["a"] + 1, b=X["b"].mask(random.random(n) < 0.2))
    assert SABN().fit(X, y).blanket_ == ["a", "b", "c"]
