"""Every public function on cohorts of several shapes, and the growth of time and memory with the rows."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from registry import registry, with_blanks, with_competing, with_sites
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from timing import timed

import sabn_lib as sabn
from sabn_lib.encoding import competing_events

HORIZON = 24
Cohort = tuple[pd.DataFrame, np.ndarray]


def untidy(n_patients: int, n_features: int) -> Cohort:
    X, y = registry(n_patients, n_features, seed=1)
    return with_blanks(X), with_competing(y)


def many_levels() -> Cohort:
    X, y = registry(10_000, 8, seed=2)
    return with_sites(X), y


SHAPES: dict[str, Callable[[], Cohort]] = {
    "500 × 10": partial(registry, 500, 10),
    "100,000 × 16": partial(registry, 100_000, 16),
    "2,000 × 200": partial(registry, 2000, 200),
    "Many levels": many_levels,
    "Blanks, competing": partial(untidy, 3000, 16),
}


def calls(X: pd.DataFrame, y: np.ndarray, file: Path) -> dict[str, Callable[[], object]]:
    competing = competing_events(y)
    X.assign(time=y["time"], status=y["event"] + 2 * competing).to_csv(file, index=False)
    codes = {"event_value": 1, "competing_value": 2} if competing.any() else {}
    cox, logistic = sabn.RiskModel().fit(X, y), sabn.Binarized(LogisticRegression(), HORIZON)
    risk, models = cox.predict_risk(X, HORIZON), {"cox": sabn.RiskModel(), "logistic": logistic}
    return {
        "`read_cohort`": partial(sabn.read_cohort, file, time="time", event="status", **codes),
        "`Encoder().fit_transform`": partial(sabn.Encoder().fit_transform, X),
        "`SABN().fit`": partial(sabn.SABN().fit, X, y),
        "`BinaryBN().fit`": partial(sabn.BinaryBN().fit, X, y),
        '`SABN("paper").fit`': partial(sabn.SABN("paper").fit, X, y),
        "`stability`, 20 resamples": partial(sabn.stability, sabn.SABN(), X, y, 20, progress=False),
        "`compare`, 10 splits": partial(sabn.compare, X, y, n_splits=10, progress=False),
        "`RiskModel().fit`": partial(sabn.RiskModel().fit, X, y),
        "`predict_risk`": partial(cox.predict_risk, X, HORIZON),
        "`predict_survival_function`, 100": partial(cox.predict_survival_function, X[:100]),
        "`Binarized.fit`": partial(logistic.fit, X, y),
        "`compare_models`, 5 folds": partial(sabn.compare_models, X, y, models, HORIZON, 5, progress=False),
        "`assess`": partial(sabn.assess, y, risk, HORIZON),
        "`calibration_curve`": partial(sabn.calibration_curve, y, risk, HORIZON),
        "`decision_curve`": partial(sabn.decision_curve, y, risk, HORIZON),
        "`hazard_ratios`": partial(sabn.hazard_ratios, X, y),
        "`proportional_hazards`": partial(sabn.proportional_hazards, X, y),
        "`rmst`": partial(sabn.rmst, X, y, "x2", 36),
    }


def _seconds(call: Callable[[], object]) -> float:
    first = timed(call).seconds
    return first if first > 1 else timed(call, 3).seconds


def _print(table: pd.DataFrame) -> None:
    print()
    for row in ["", *table], ["---", *["--:"] * table.shape[1]], *table.itertuples():
        print("|", " | ".join(row), "|", flush=True)


def functions() -> None:
    with TemporaryDirectory() as folder:
        seconds = {
            shape: {name: _seconds(call) for name, call in calls(*make(), Path(folder, "cohort.csv")).items()}
            for shape, make in SHAPES.items()
        }
    _print(pd.DataFrame(seconds).map("{:.2g}".format))


GROWING = {
    "`SABN().fit`": lambda X, y: sabn.SABN().fit(X, y),
    "`RiskModel().fit`": lambda X, y: sabn.RiskModel().fit(X, y).predict_risk(X, HORIZON),
    "`hazard_ratios`": lambda X, y: sabn.hazard_ratios(X, y),
    "`rmst`": lambda X, y: sabn.rmst(X, y, "x2", 36),
}


def _in_a_new_process(name: str, make: Callable[[int, int], Cohort], n_patients: int) -> str:
    with threadpool_limits(1):
        GROWING[name](*make(1000, 30))
        seconds = timed(partial(GROWING[name], *make(n_patients, 30))).seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    # A process inherits its parent's peak, which would hide a small cohort's.
    return f"{seconds:.3g} s" + f", {peak:.1f} GB" * (n_patients >= 1_000_000)


def scale() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        found = {
            f"{n:,}, {kind}": {
                name: pool.submit(_in_a_new_process, name, make, n).result() for name in GROWING
            }
            for kind, make in {"complete": registry, "blanks, competing": untidy}.items()
            for n in (100_000, 1_000_000)
        }
    _print(pd.DataFrame(found))
