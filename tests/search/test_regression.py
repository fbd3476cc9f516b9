import numpy as np
import pandas as pd
import pytest

from sabn_lib import make_outcome
from sabn_lib.scores import Newton
from sabn_lib.search import CodedSample, Regression, Term, TrainingSet
from sabn_lib.search.paper import PENALTY
from sabn_lib.search.stepwise import Stepwise


def awkward_sample(seed, binary):
    """Duplicates, a near duplicate, an outlier, a level with no events and a column that separates."""
    random, n = np.random.default_rng(seed), 150
    x = random.normal(size=(3, n))
    time, event = np.ceil(20 * random.exponential(np.exp(-2 * x[0] + x[1]))), random.random(n) < 0.7
    X = pd.DataFrame({"a": x[0], "b": x[1], "copy": x[0], "near": x[1] + 1e-3 * x[2]})
    X["wild"] = np.where(np.arange(n) == 0, 1e4, x[2])
    X["level"] = np.where(~event & (x[2] > 0), "spared", random.choice(list("uvw"), n))
    X["first"] = event & (time <= np.quantile(time, 0.1))
    outcome = (event & (time < np.median(time)), np.ones(n)) if binary else None
    return TrainingSet(X, make_outcome(time, event)).sample("fill", binary=outcome)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_a_fit_begun_from_its_neighbours_equals_one_begun_from_zero(seed, binary):
    coded, random = CodedSample(awkward_sample(seed, binary)), np.random.default_rng(seed)
    regression, everything = Regression(coded), tuple(map(Term, range(coded.target)))
    models = [everything, *(tuple(t for t in everything if random.random() < 0.7) for _ in range(25))]
    for terms in models:
        found = regression.fit(terms)[0]
        alone = Newton(regression.likelihood(terms), 0.0).maximize(coded.matrix(), 0 * found.coefficients)
        assert found.log_likelihood == pytest.approx(alone.log_likelihood, abs=1e-4)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_each_test_of_a_forward_selection_equals_one_made_alone(seed, binary):
    coded = CodedSample(awkward_sample(seed, binary))
    stepwise = Stepwise(Regression(coded, PENALTY).test, coded.target)
    assert len(stepwise.forward(lambda _: 0.9)) > 3
    for given, tests in stepwise.trail.items():
        alone = [Regression(coded, PENALTY).test(test.term.feature, given).statistic for test in tests]
        assert [test.statistic for test in tests] == pytest.approx(alone, abs=1e-5)
