"""How often the intervals of `assess` hold the truth: python benchmarks/assessment.py"""

import numpy as np
import pandas as pd
from scipy.special import expit

from sabn_lib import assess, decision_curve, make_outcome

HORIZON, THRESHOLD, N_STUDIES = 36, 0.2, 1000


def cohort(n: int, seed: int, censoring: str = "random", competing: bool = False) -> tuple[np.ndarray, ...]:
    """An outcome, and risks from an imperfect model."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    first = 90 * np.exp(-0.6 * x) * random.weibull(1.3, n)
    other = random.exponential(120 * np.exp(-0.3 * x)) if competing else np.full(n, np.inf)
    risk = expit(-1 + 0.9 * x + 0.4 * random.normal(size=n))
    lost = {
        "none": np.full(n, np.inf),
        "random": random.uniform(0, 90, n),
        "by prognosis": random.exponential(70 * np.exp(-2.5 * (risk - 0.3))),
    }[censoring]
    time = np.minimum.reduce([first, other, lost])
    return make_outcome(time, time == first, time == other), risk


def scores(y: np.ndarray, risk: np.ndarray, n_strata: int = 1) -> pd.DataFrame:
    strata = pd.qcut(risk, n_strata).codes
    table = assess(y, risk, HORIZON, strata=strata)
    benefit = decision_curve(y, risk, HORIZON, THRESHOLD, strata=strata)
    table.loc["net benefit"] = benefit[["net_benefit", "low", "high"]].to_numpy()[0]
    return table


def coverage() -> None:
    rows = {}
    for n, censoring, competing, n_strata in [
        (2000, "random", False, 1),
        (500, "random", False, 1),
        (500, "random", True, 1),
        (100, "random", False, 1),
        (50, "random", False, 1),
        (2000, "by prognosis", False, 1),
        (2000, "by prognosis", False, 5),
    ]:
        truth = scores(*cohort(1_000_000, N_STUDIES, "none", competing))["estimate"]
        studies = (scores(*cohort(n, seed, censoring, competing), n_strata) for seed in range(N_STUDIES))
        held = [(study["low"] <= truth) & (truth <= study["high"]) for study in studies]
        rows[n, censoring, competing, n_strata] = 100 * pd.DataFrame(held).mean()
    table = pd.DataFrame(rows).T.rename_axis(["patients", "censoring", "competing", "strata"])
    print(table.to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    coverage()
