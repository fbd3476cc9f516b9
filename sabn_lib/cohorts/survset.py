"""The clinical cohorts of the SurvSet package, chosen by the rules of the chapter on many cohorts."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from sabn_lib.cohorts.cohort import Cohort, random_split
from sabn_lib.encoding import make_outcome
from sabn_lib.errors import InputError, require_extra

FEWEST_PATIENTS, FEWEST_EVENTS, FEWEST_FEATURES, MOST_FEATURES = 250, 50, 3, 60
# The last one's time is how long symptoms had lasted.
NOT_HEALTH_FOLLOW_UP = ["hdfail", "divorce", "UnempDur", "Unemployment", "scania", "acath"]
WITHIN_A_LARGER_SET = ["rhc", "dataDIVAT2", "dataDIVAT3"]  # support2, and dataDIVAT1 twice
REMOVED_COLUMNS = {
    "dataDIVAT1": {"graft": "graft failure during follow-up"},
    "flchain": {"chapter": "cause of death"},
    "grace": {"los": "length of stay", "revasc": "later surgery"},
    "nwtco": {"in_subcohort": "a sampling flag"},
    "support2": {"sfdm2": "later disability", "dnr": "later orders"}
    | dict.fromkeys(["surv2m", "surv6m"], "fitted prognoses"),
    "vlbw": {"lowph": "lowest pH in the days after birth"}
    | dict.fromkeys(["vent", "pneumo", "pda", "cld", "pvh", "ivh", "ipe"], "events after birth"),
    "whas500": {"los": "length of stay"},
    "zinc": {"zincset": "a sampling flag"},
}
CALENDAR_COLUMNS = {
    "dataDIVAT1": ["year_tx"],
    "Dialysis": ["begin"],
    "flchain": ["sample_yr"],
    "nwtco": ["study"],
    "prostate": ["sdate"],
    "rdata": ["year"],
    "rott2": ["year", "recent"],
    "vlbw": ["birth"],
    "whas500": ["year"],
}
SUBJECTS = {
    "Bowel cancer": ["colon"],
    "Breast cancer": ["GBSG2", "rott2"],
    "Critical illness": ["support2"],
    "Dialysis": ["Dialysis"],
    "Drug relapse": ["uis"],
    "Esophageal cancer": ["zinc"],
    "General population": ["flchain", "Framingham"],
    "HIV": ["actg", "Aids2"],
    "Heart attack": ["grace", "rdata", "TRACE", "whas500"],
    "Kidney transplant": ["dataDIVAT1"],
    "Leukemia": ["LeukSurv"],
    "Liver disease": ["pbc", "Pbc3"],
    "Low birth weight": ["vlbw"],
    "Lung cancer": ["phpl04K8a"],
    "Lymphoma": ["follic"],
    "Melanoma": ["e1684"],
    "Ovarian cancer": ["ova"],
    "Prostate cancer": ["prostate", "prostateSurvival"],
    "Stroke": ["cost"],
    "Vascular disease": ["smarto"],
    "Wilms' tumor": ["nwtco"],
}
TITLES = {name: f"{subject} ({name})" for subject, names in SUBJECTS.items() for name in names}


def _loader() -> Any:
    require_extra("book", "Reading SurvSet's cohorts", "SurvSet")
    from SurvSet.data import SurvLoader

    return SurvLoader()


def _reason_to_leave_out(loader: Any, entry: pd.Series) -> str | None:
    if entry.name in NOT_HEALTH_FOLLOW_UP:
        return "Not follow-up to a health event"
    if entry["is_td"]:
        return "Features change over time"
    if entry.name in WITHIN_A_LARGER_SET:
        return "Shares patients with a larger set"
    n_features = entry["n_fac"] + entry["n_num"]
    if entry["n"] < FEWEST_PATIENTS or not FEWEST_FEATURES <= n_features <= MOST_FEATURES:
        return "Too few patients, or too few or many features"
    table = loader.load_dataset(entry.name)["df"]
    if not table["pid"].is_unique:
        return "Several rows for a patient"
    return "Too few events" if (table["event"] == 1).sum() < FEWEST_EVENTS else None


def screen_survset() -> pd.Series:
    """Why the book's rules leave out each SurvSet data set, by name. It is missing for those that pass."""
    loader = _loader()
    entries = loader.df_ds.set_index("ds").sort_index(key=lambda names: names.str.lower())
    return pd.Series({name: _reason_to_leave_out(loader, entry) for name, entry in entries.iterrows()})


def load_survset(name: str, remove: Collection[str] | None = None, calendar: bool = True) -> Cohort:
    """A SurvSet data set, with times in its source's own unit. Nothing is downloaded.

    ``remove`` lists columns to leave out: by default those in ``REMOVED_COLUMNS``, which give the outcome
    away or were recorded during follow-up. Without ``calendar``, so are those that say when a patient
    entered the study. A second kind of event, as in ``follic``, is a competing one.
    """
    loader = _loader()
    if name not in set(loader.df_ds["ds"]):
        raise InputError(f"SurvSet has no data set named {name!r}. screen_survset() lists them.")
    table = loader.load_dataset(name)["df"]
    if "time2" in table or not table["pid"].is_unique:
        raise InputError(f"{name} has (start, stop) rows or several rows a patient, which are not supported.")
    # Some columns come twice, as "fac_..." and then "num_...". The number is kept.
    columns = sorted(table.filter(regex="^(fac|num)_"))
    X = pd.DataFrame({column[4:].removeprefix("num_"): table[column] for column in columns})
    X = X.where(X.notna())  # R's NA is a signalling NaN, at which NumPy warns
    for column in X.select_dtypes("category"):
        X[column] = X[column].astype(str).mask(lambda labels: labels == "missing").astype("category")
    X = X.drop(columns=list(REMOVED_COLUMNS.get(name, []) if remove is None else remove))
    X = X if calendar else X.drop(columns=CALENDAR_COLUMNS.get(name, []), errors="ignore")
    y = make_outcome(table["time"], table["event"] == 1, competing=table["event"] > 1)
    return Cohort(name, TITLES.get(name, name), "the source's event", X, y, random_split(len(y)))
