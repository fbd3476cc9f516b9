"""Every cohort that the book uses, by name."""

import numpy as np

from sabn_lib.cohorts.bundled import read_gbsg2, read_whas500
from sabn_lib.cohorts.cohort import Cohort, Patients, as_features
from sabn_lib.encoding import make_outcome
from sabn_lib.errors import InputError

TITLES = {
    "radiation": "Radiation",
    "surgical": "Surgical",
    "brca": "Breast (BRCA)",
    "coad": "Colorectal (COAD)",
    "kirc": "Kidney (KIRC)",
    "luad": "Lung (LUAD)",
    "gbsg2": "Breast (GBSG2)",
    "whas500": "Heart attack (WHAS500)",
}
# What counts as the event, by cohort and endpoint.
OUTCOMES = {name: {"os": "death"} for name in TITLES} | {
    "radiation": {"os": "death", "recurrence": "local or regional recurrence"},
    "surgical": {"os": "death", "pfs": "progression or death", "recurrence": "recurrence"},
    "gbsg2": {"os": "recurrence or death"},
}


def load_cohort(name: str, endpoint: str = "os", *, whole_days: bool = True) -> Cohort:
    """Load a public cohort, prepared as in the paper, with times in months.

    Files come from the folder in ``SABN_DATA``, else ``data/raw`` or the user's cache, else a download.

    Parameters
    ----------
    name : {"radiation", "surgical", "brca", "coad", "kirc", "luad", "gbsg2", "whas500"}
        The last two ship with scikit-survival and need no download.
    endpoint : {"os", "pfs", "recurrence"}
        Overall survival; progression-free survival (surgical); or recurrence (radiation, surgical), for which
        death counts as censoring. ``gbsg2`` has only recurrence-free survival, which the default gives.
    whole_days : bool
        Whether times that a file gives in years or months are rounded to the days that they came from. The
        authors' code does not round, so some patients who share a day fall a hair apart. This concerns the
        radiation cohort, and ``pfs`` in the surgical one.

    Raises
    ------
    CohortFileError
        If a file is missing and cannot be downloaded, or is damaged. It says where to get and put the file.
    """
    if name not in TITLES:
        raise InputError(f"There is no cohort named {name!r}. Choose from: {', '.join(TITLES)}.")
    if endpoint not in OUTCOMES[name]:
        raise InputError(f"{name} has no endpoint {endpoint!r}. Choose from: {', '.join(OUTCOMES[name])}.")
    X, event, months, in_train = _read(name, endpoint, whole_days)
    y = make_outcome(months, event)
    return Cohort(name, TITLES[name], OUTCOMES[name][endpoint], as_features(X), y, np.asarray(in_train))


def _read(name: str, endpoint: str, whole_days: bool) -> Patients:
    if name in ("gbsg2", "whas500"):
        return read_gbsg2() if name == "gbsg2" else read_whas500()
    from sabn_lib.cohorts import head_and_neck, tcga  # what they download with is slow to import

    if name == "radiation":
        return head_and_neck.read_radiation(endpoint, whole_days)
    return head_and_neck.read_surgical(endpoint, whole_days) if name == "surgical" else tcga.read_tcga(name)
