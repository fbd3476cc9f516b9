"""Hazard ratios, restricted means and the scores of risks, beside compiled software that gives the like."""

import shutil
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from assessment import HORIZON, cohort
from hard_data import TAU, exposed
from registry import registry, with_blanks
from timing import report, timed

from sabn_lib import Encoder, assess, hazard_ratios, rmst
from sabn_lib.encoding import competing_events
from sabn_lib.evaluation import censor

R_TIMER = """
suppressMessages({{library(survival); library(riskRegression); library(prodlim); library(mice)}})
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
cat(min(replicate({repeats}, system.time({work})[["elapsed"]])))
"""
R_SCORE = f'Score(list(d$risk), Hist(time, status) ~ 1, d, times = {HORIZON}, cause = 1, summary = "ipa")'
# The same three models as ours, for the risk at one time with its error: less work than a mean.
R_ATE = f"""ate(coxph(Surv(time, status) ~ strata(dose) + frailty + other, d, x = TRUE, y = TRUE),
  treatment = glm(dose ~ frailty + other, binomial, d),
  censor = coxph(Surv(time, status == 0) ~ strata(dose) + frailty + other, d, x = TRUE, y = TRUE),
  data = d, times = {TAU}, estimator = "AIPTW", verbose = FALSE)"""
# Blanks are imputed from the features, the event and the cumulative hazard.
R_MICE = """{
  known <- transform(d, hazard = nelsonaalen(d, time, status), time = NULL)
  model <- reformulate(setdiff(names(d), c("time", "status")), "Surv(time, status)")
  completed <- complete(mice(known, m = 20, printFlag = FALSE, seed = 1), "all")
  pool(lapply(completed, function(each) coxph(model, cbind(each, time = d$time))))
}"""


def time_r(work: str, X: pd.DataFrame, y: np.ndarray, repeats: int) -> float | None:
    """R's best time, not counting its start or its reading of the table."""
    if not shutil.which("Rscript"):
        return None
    as_text = {name: X[name].cat.rename_categories("level{}".format) for name in X.select_dtypes("category")}
    table = X.assign(**as_text, time=y["time"], status=y["event"] + 2 * competing_events(y))
    with TemporaryDirectory() as folder:
        table.to_csv(data := Path(folder, "cohort.csv"), index=False)
        (script := Path(folder, "time.R")).write_text(R_TIMER.format(work=work, repeats=repeats))
        return float(subprocess.check_output(["Rscript", script, data]))


def time_rust(X: pd.DataFrame, y: np.ndarray, repeats: int) -> float | None:
    if not find_spec("survival"):
        return None
    from survival.r_api import coxph

    names = [f"x{at}" for at in range(X.shape[1])]
    table = X.set_axis(names, axis=1).assign(time=y["time"], event=y["event"].astype(int))
    return timed(partial(coxph, f"Surv(time, event) ~ {' + '.join(names)}", data=table), repeats).seconds


def estimates() -> None:
    for n, repeats in (2000, 51), (100_000, 7):
        X, y = registry(n, 16)
        ours = timed(partial(hazard_ratios, X, y), repeats).seconds
        for note, table in {"the same table": X, "given dummies": Encoder().fit_transform(X)}.items():
            report(f"`hazard_ratios`, {n:,} × 16", ours, "Rust `coxph`", time_rust(table, y, repeats), note)

    X, y = registry(3000, 16)
    ours = timed(partial(hazard_ratios, X := with_blanks(X), y), 7).seconds
    report("Imputed `hazard_ratios`, 3,000 × 16", ours, "R `mice` and `coxph`", time_r(R_MICE, X, y, 1))

    X, death, _, contact = exposed(np.random.default_rng(0), "adjusted", 2000)
    ours = timed(partial(rmst, X, y := censor(death, contact), "dose", TAU), 15).seconds
    theirs = time_r(R_ATE, X.astype({"dose": "category"}), y, 4)
    report("Doubly robust `rmst`, 2,000 patients", ours, "R `ate`", theirs)

    for competing in False, True:
        y, risk = cohort(100_000, 0, competing=competing)
        ours = timed(partial(assess, y, risk, HORIZON), 15).seconds
        theirs = time_r(R_SCORE, pd.DataFrame({"risk": risk}), y, 5)
        report("`assess`, 100,000 patients", ours, "R `Score`", theirs, "competing" * competing)
