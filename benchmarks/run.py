"""Print the tables of the book's performance page: python benchmarks/run.py [SECTION ...]"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from estimates import estimates
from functions import functions, scale
from lifelines import CoxPHFitter
from registry import registry, with_blanks
from search import compiled_peers, python_peers
from sksurv.metrics import concordance_index_censored
from threadpoolctl import threadpool_limits
from timing import report, timed

from sabn_lib import SABN, Encoder, compare, load_cohort, rmst, stability
from sabn_lib.evaluation.bootstrap import ConcordanceBootstrap

COMMAND = Path(sys.executable).with_name("sabn")


def metrics() -> None:
    cohort = load_cohort("radiation")
    X, y = cohort.test
    event, time, risk = y["event"], y["time"], X["gtv"].to_numpy()
    draws = np.random.default_rng(0).integers(len(y), size=(1000, len(y)))
    ours = timed(lambda: ConcordanceBootstrap(y, {"risk": risk}, 1000).interval("risk"), 15)
    theirs = timed(lambda: [concordance_index_censored(event[i], time[i], risk[i]) for i in draws])
    report("1,000 bootstrap C-indices", ours.seconds, "scikit-survival", theirs.seconds)

    X, y = cohort.X[["hpv", "age", "gtv", "smoking", "stage", "site", "treatment"]], cohort.y
    table = Encoder(missing="fill").fit_transform(X).assign(time=y["time"], event=y["event"])
    dummies, grid = table.filter(like="hpv=").columns, np.linspace(0, 60, 61)

    def by_lifelines(rows: np.ndarray) -> list[float]:
        sample = table.iloc[rows].reset_index(drop=True)
        model = CoxPHFitter(penalizer=1e-3).fit(sample, "time", "event")
        worlds = (sample.assign(**{name: name == level for name in dummies}) for level in [None, *dummies])
        return [np.trapezoid(model.predict_survival_function(w, grid).mean(axis=1), grid) for w in worlds]

    draws = np.random.default_rng(0).integers(len(y), size=(50, len(y)))
    ours, theirs = (
        timed(lambda: rmst(X, y, "hpv", 60, method="cox", missing="fill"), 15),
        timed(lambda: list(map(by_lifelines, draws))),
    )
    report("`rmst` by Cox's model, with intervals", ours.seconds, "50 lifelines refits", theirs.seconds)


def cores() -> None:
    X, y = load_cohort("radiation").train
    for recipe in "paper", "calibrated":
        one, two = (timed(partial(stability, SABN(recipe), X, y, 200, n, progress=False), 3) for n in (1, 2))
        report(
            f"200 resamples on two cores, {recipe}", two.seconds, "one core", one.seconds, "workers started"
        )


def wide() -> None:
    work = partial(compare, *registry(100, 500), n_splits=10, progress=False)
    report("`compare`, 10 splits, 100 × 500", timed(work, 3).seconds)


def commands() -> None:
    def run(*command: object, repeats: int = 3, **variables: str) -> float:
        words, environment = list(map(str, command)), os.environ | variables
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        return timed(
            partial(subprocess.run, words, check=True, capture_output=True, env=environment), repeats
        ).seconds

    report("`sabn --help`", run(COMMAND, "--help"))
    fit = (
        sys.executable,
        "-c",
        "from sabn_lib import SABN, load_cohort; SABN().fit(*load_cohort('radiation').train)",
    )
    report("A new process: import, load and fit", run(*fit))
    with TemporaryDirectory() as empty:
        report("The same, while numba compiles", run(*fit, repeats=1, NUMBA_CACHE_DIR=empty))
    X, y = registry(3000, 15)
    cohorts = {
        "3,000 × 15": (X, y),
        "with blanks": (with_blanks(X), y),
        "100,000 × 15": registry(100_000, 15),
    }
    for name, (X, y) in cohorts.items():
        with TemporaryDirectory() as folder:
            pd.concat([X, pd.DataFrame(y)], axis=1).to_csv(file := Path(folder, "cohort.csv"), index=False)
            options = ["--time", "time", "--event", "event", "--horizon", 24, "--out", Path(folder, "report")]
            seconds = run(COMMAND, "audit", file, *options, "--jobs", 2, repeats=3 if len(y) == 3000 else 1)
            report(f"`sabn audit`, two cores, {name}", seconds)


SECTIONS = {
    section.__name__: section
    for section in [compiled_peers, python_peers, estimates, metrics, wide, cores, commands, functions, scale]
}

if __name__ == "__main__":
    print("| Work | Ours | Peer | Its time | Ratio | Note |\n|---|--:|---|--:|--:|---|")
    with threadpool_limits(1):
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name]()
