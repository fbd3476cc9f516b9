"""The paper's search on the radiation training set, beside other software doing the same steps."""

import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lifelines.statistics import multivariate_logrank_test
from scipy import stats
from timing import report, timed

from sabn_lib import SABN, load_cohort, stability
from sabn_lib.scores.lifelines_solver import lifelines_cox
from sabn_lib.scores.solver import Solver, maximize
from sabn_lib.search.coded import CodedSample
from sabn_lib.search.conditional import SMALLEST_STRATUM, ConditionalTests
from sabn_lib.search.engine import search
from sabn_lib.search.hill_climbing import hill_climb
from sabn_lib.search.paper import PENALTY
from sabn_lib.search.pc import pc
from sabn_lib.search.regression import Regression
from sabn_lib.search.stepwise import Stepwise, Terms
from sabn_lib.search.training import TrainingSet


class LibraryTests(ConditionalTests):
    """The same tests, by pandas, SciPy and lifelines."""

    def __init__(self, coded: CodedSample) -> None:
        super().__init__(coded.codes, coded.n_levels, coded.risk_sets)
        self.table = pd.DataFrame(coded.codes.T).assign(time=coded.sample.time, event=coded.sample.event)

    def rows(self, given: tuple[int, ...]) -> list[pd.DataFrame]:
        groups = self.table.groupby(list(given)) if given else [((), self.table)]
        return [part for _, part in groups if len(part) >= SMALLEST_STRATUM]

    def between(self, a: int, b: int, surprise: float = 0) -> Callable[..., tuple[float, int]]:
        def chi_square(*parts: pd.DataFrame) -> tuple[float, int]:
            tests = [stats.chi2_contingency(pd.crosstab(part[a], part[b])) for part in parts]
            return sum(test.statistic for test in tests), sum(test.dof for test in tests)

        def log_rank(*parts: pd.DataFrame) -> tuple[float, int]:
            varied = (part for part in parts if part[a].nunique() > 1)
            tests = [multivariate_logrank_test(part["time"], part[a], part["event"]) for part in varied]
            return sum(test.test_statistic for test in tests), sum(test.degrees_of_freedom for test in tests)

        return chi_square if b in self.table else log_rank


def forward_cox(coded: CodedSample, solver: Solver) -> Terms:
    regression = Regression(coded, PENALTY, solver)
    return Stepwise(regression.test, coded.target).forward(lambda _: 0.05)


def time_r(coded: CodedSample, codes: pd.DataFrame) -> np.ndarray:
    """Seconds and result size: a row for forward Cox selection, and one for hill climbing."""
    with TemporaryDirectory() as name:
        folder, matrix, starts, sample = Path(name), coded.matrix(), coded.design.starts, coded.sample
        np.savetxt(folder / "design.csv", matrix.T, delimiter=",")
        np.savetxt(folder / "features.csv", np.repeat(range(coded.target), np.diff(starts)))
        pd.DataFrame({"time": sample.time, "event": sample.event * 1}).to_csv(folder / "outcome.csv")
        codes.to_csv(folder / "codes.csv", index=False)
        printed = subprocess.check_output(["Rscript", Path(__file__).with_name("peers.R"), folder], text=True)
    return np.loadtxt(printed.splitlines())


def time_pyagrum(codes: pd.DataFrame) -> tuple[float, int]:
    import pyagrum

    learner = pyagrum.BNLearner(codes)  # reading the table is not timed, as our coding is not
    learner.useGreedyHillClimbing().useScoreBD().useBDeuPrior(10).setMaxIndegree(5).setNumberOfThreads(1)
    seconds, graph = timed(learner.learnDAG, 50)
    return seconds, graph.sizeArcs()


def compiled_peers() -> None:
    X, y = load_cohort("radiation").train
    seconds = timed(lambda: stability(SABN("paper"), X, y, 50, progress=False), 3).seconds
    report("One pass, mean of 50 bootstraps", seconds / 50, note="binning included")
    once = partial(search, *SABN("paper").prepare(TrainingSet(X, y)))
    report("One pass on the training set itself", timed(once, 25).seconds, note="after binning")
    coded, codes = radiation_problem()
    cox = timed(lambda: forward_cox(coded, maximize), 15)
    climb = timed(lambda: hill_climb(coded.codes, coded.n_levels, 10, 5), 50)
    if shutil.which("Rscript"):
        (cox_seconds, n_chosen), (climb_seconds, n_edges) = time_r(coded, codes)
        report(
            "Forward Cox",
            cox.seconds,
            "R `coxph.fit`",
            cox_seconds,
            f"{len(cox.result)} and {n_chosen:.0f} features",
        )
        report(
            "Hill climbing",
            climb.seconds,
            "R bnlearn",
            climb_seconds,
            f"{len(climb.result)} and {n_edges:.0f} edges",
        )
    else:
        report("Forward Cox", cox.seconds, note="Rscript not found")
    if find_spec("pyagrum"):
        seconds, n_edges = time_pyagrum(codes)
        report("Hill climbing", climb.seconds, "pyAgrum", seconds, f"{len(climb.result)} and {n_edges} edges")
    else:
        report("Hill climbing", climb.seconds, note="pyAgrum not installed")


def radiation_problem() -> tuple[CodedSample, pd.DataFrame]:
    coded = CodedSample(SABN("paper").prepare(TrainingSet(*load_cohort("radiation").train))[0])
    return coded, "level" + pd.DataFrame(coded.codes.T, columns=coded.sample.names).astype(str)


def python_peers() -> None:
    from pgmpy.causal_discovery import HillClimbSearch

    coded, codes = radiation_problem()
    arrays = coded.codes, coded.n_levels
    pgmpy_search = HillClimbSearch("bdeu", max_indegree=5, return_type="dag", show_progress=False)
    steps = {
        ("Forward Cox", "lifelines"): (
            lambda: forward_cox(coded, maximize),
            lambda: forward_cox(coded, lifelines_cox),
        ),
        ("Hill climbing", "pgmpy"): (
            lambda: hill_climb(*arrays, 10, 5),
            lambda: list(pgmpy_search.fit(codes).causal_graph_.edges),
        ),
        ("PC", "SciPy and lifelines"): (
            lambda: pc(ConditionalTests(*arrays, coded.risk_sets).separator, coded.target),
            lambda: pc(LibraryTests(coded).separator, coded.target),
        ),
    }
    totals = np.zeros(2)
    for (work, peer), (our_way, their_way) in steps.items():
        ours, theirs = timed(our_way, 15), timed(their_way)
        sizes = f"{len(ours.result)} and {len(theirs.result)} found"
        report(
            work, ours.seconds, peer, theirs.seconds, "same result" if ours.result == theirs.result else sizes
        )
        totals += ours.seconds, theirs.seconds
    report("Those three steps", totals[0], "the same libraries", totals[1])
