"""What was done, as a manuscript would say it."""

from importlib.metadata import version
from platform import python_version

from sabn_lib.audit.sections.restricted import Means
from sabn_lib.audit.sections.text import count
from sabn_lib.audit.study import Study
from sabn_lib.audit.workload import USUAL_RESAMPLES, USUAL_SPLITS
from sabn_lib.display import join_words, say
from sabn_lib.encoding import competing_events
from sabn_lib.evaluation import TEST_SHARE
from sabn_lib.intake import FEWEST_NAMED
from sabn_lib.models import RiskModel
from sabn_lib.search import SUBSAMPLE_SHARE

PACKAGES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "lifelines")
RESTRICTED = {
    "kaplan-meier": "areas under Kaplan-Meier curves",
    "aalen-johansen": "areas above Aalen-Johansen curves",
    "doubly robust": "doubly robust for categories",
    "regression": "smooth regression curves for numbers",
}
PAPER = (
    "Yadav S, Routman DM, Foong AYK (2026). The cost of binarizing survival outcomes in clinical prognostic "
    "modeling. *Machine Learning for Healthcare*, PMLR 340. arXiv:2608.04046."
)
BOOK = "The sabn contributors. *The cost of binarizing survival: an executable reproduction*"


def show_methods(
    study: Study, model: RiskModel, means: Means, n_resamples: int, n_splits: int, seed: int
) -> None:
    """The methods, with their two references."""
    software = join_words([f"Python {python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)])
    paragraphs = [
        _selection(study, n_resamples),
        _models(study, n_splits),
        _missing_values(study),
        _effects(study, model, means),
        f"No level that under {FEWEST_NAMED} patients hold is named. The resampling had the seed {seed}, "
        f"and sabn ran on {software}.",
        f"1. {PAPER}\n2. {BOOK}, version {version('sabn')}.",
    ]
    if n_resamples < USUAL_RESAMPLES or n_splits < USUAL_SPLITS:
        paragraphs.append(
            f"This run used fewer than the usual {USUAL_RESAMPLES} subsamples or {USUAL_SPLITS} splits, as "
            "it does by default on a file that is large or has many blanks. Frequencies are coarser and "
            "intervals wider for it. Use `--resamples` and `--splits` to ask for more."
        )
    say("\n\n".join(filter(None, paragraphs)))


def _selection(study: Study, n_resamples: int) -> str:
    forced = f" Every model held {study.list_features(study.force)}." if study.force else ""
    return (
        f"Following Yadav et al. (1), we selected features from {count(study.X.shape[1], 'candidate')} in "
        f"{len(study.y):,} patients with a survival-aware Bayesian network, using the calibrated recipe of "
        "sabn (2): stepwise Cox likelihood-ratio tests that allow curves and effects that change over time, "
        "aiming at a false-discovery rate of 5%. We repeated the search with the outcome binarized at "
        f"{study.moment()}, dropping patients censored before then.{forced} Selection frequencies come from "
        f"{count(n_resamples, 'subsample')} of {SUBSAMPLE_SHARE:.1%} of the patients."
    )


def _models(study: Study, n_splits: int) -> str:
    sentences = [
        f"In each of {n_splits} random splits, we reran both searches on {1 - TEST_SHARE:.0%} of the "
        "patients, and fitted a Cox model to each set of features. To the binary search's features we also "
        "fitted logistic regressions that dropped the censored, counted them as event-free, or used "
        "inverse-probability-of-censoring weights. All had a slight ridge penalty. We scored them on the "
        "other patients by Harrell's C and, with censoring weights, by the AUC, calibration slope and scaled "
        f"Brier score at {study.moment()}. Those weights take censoring to be unrelated to prognosis. "
        "Intervals have Nadeau and Bengio's correction for overlapping splits, but that of predicted over "
        "observed risk reflects the observed risk's alone. Calibration and decision curves use each "
        "patient's mean held-out risk."
    ]
    if competing_events(study.y).any():
        sentences.append(
            "Selection and hazard ratios were cause-specific, and every risk is a cumulative incidence "
            "(Aalen-Johansen, where observed). In the binary outcome a competing event counted as no event."
        )
    else:
        sentences.append("Observed risks are Kaplan-Meier estimates.")
    if study.second:
        sentences.append(
            f"Models fitted to the whole cohort were tested in a second, of {len(study.second.y):,} patients."
        )
    if study.second or "own" in study.prediction:
        sentences.append("Intervals for a fixed model come from influence functions.")
    return " ".join(sentences)


def _missing_values(study: Study) -> str:
    if not (n_incomplete := study.X.isna().any(axis=1).sum()):
        return "No value was missing."
    return (
        f"Values were missing for {count(n_incomplete, 'patient')}. They were multiply imputed from the "
        "other features and the outcome, as if missing at random, and estimates were pooled. This was "
        "done once for the subsamples, and afresh in each training set. A held-out patient's blanks were "
        "filled from their other features, never from their outcome."
    )


def _effects(study: Study, model: RiskModel, means: Means) -> str:
    if not model.features_:
        return ""
    methods = dict.fromkeys(RESTRICTED[table.attrs["method"]] for table in means.values())
    restricted = f" Restricted means were {join_words(methods)}." if means else ""
    if any(study.X[name].isna().any() for name in means):
        restricted += " Each leaves out the patients who lack that feature."
    return (
        "Hazard ratios come from the Cox model of the survival search's features, fitted to all patients, "
        "with Efron's ties, natural cubic splines for curves, and rare levels merged. Proportional hazards "
        f"were checked by a score test, with Benjamini-Hochberg q-values.{restricted}"
    )
