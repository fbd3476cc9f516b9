"""The paper's two head-and-neck cohorts: RADCURE (radiation) and HANCOCK (surgery)."""

import pandas as pd

from sabn_lib.cohorts.cohort import DAYS_PER_MONTH, Patients, group_levels
from sabn_lib.cohorts.files import fetch_file
from sabn_lib.cohorts.sources import HANCOCK, RADCURE, RADCURE_WORKBOOK, read_recurrences

LAST_TRAINING_YEAR = {"radiation": 2007, "surgical": 2016}


def read_radiation(endpoint: str, whole_days: bool) -> Patients:
    """RADCURE, timed from the start of radiotherapy."""
    raw = pd.read_csv(fetch_file(RADCURE))
    start = pd.to_datetime(raw["RT Start"])
    event = raw["Status"] == "Dead"
    to_death = (pd.to_datetime(raw["Date of Death"], format="%m/%d/%Y") - start).dt.days
    # Follow-up counts from diagnosis, and only the dead show how long after that radiotherapy began.
    from_diagnosis = raw["Length FU"] * 365
    if whole_days:
        from_diagnosis = from_diagnosis.round()
    days = to_death.where(event, from_diagnosis - (from_diagnosis - to_death).median())
    if endpoint == "recurrence":
        recurred = raw["patient_id"].map(read_recurrences(fetch_file(RADCURE_WORKBOOK)))
        event = recurred.notna()
        days = (recurred - start).dt.days.clip(lower=0).where(event, days)
    in_train = start.dt.year <= LAST_TRAINING_YEAR["radiation"]
    return Patients(_radiation_features(raw), event, days / DAYS_PER_MONTH, in_train)


def _radiation_features(raw: pd.DataFrame) -> pd.DataFrame:
    ecog = raw["ECOG PS"].str.extract(r"(\d)", expand=False).astype(float)
    smoking = raw["Smoking PY"].str.extract(r"([\d.]+)", expand=False).astype(float)
    t_stage = raw["T"].str.extract("(T[1-4])", expand=False)
    n_stage = group_levels(raw["N"], {"N0": "N0", "N1": "N1", "N2+": "N[23]"})
    sites = ["hypopharynx", "larynx", "nasopharynx", "oral cavity", "oropharynx"]
    histologies = {"squamous": "squamous|verrucous", "adeno/basal": "adeno|basal"}
    treatments = {"chemo-RT": "ChemoRT", "RT alone": "RT alone", "RT + EGFRI": "EGFRI"}
    return pd.DataFrame(
        {
            "age": raw["Age"],
            "sex": raw["Sex"].str.lower(),
            "ecog": ecog.fillna(ecog.median()).astype(int).astype(str),
            "smoking": smoking.fillna(smoking.median()),
            "gtv": raw["original_shape_VoxelVolume"] / 1000,
            "site": group_levels(raw["Ds Site"], {site: site for site in sites}, "other"),
            "t_stage": t_stage,
            "n_stage": n_stage,
            "stage": raw["Stage"].replace("0", "I").str.extract("^(IV|I+)", expand=False),
            "hpv": group_levels(raw["HPV"], {"negative": "negative", "positive": "positive"}, "unknown"),
            "histology": group_levels(raw["Path"], histologies),
            "treatment": group_levels(raw["Tx Modality"], treatments),
            "txn": t_stage.fillna("no T") + ", " + n_stage.fillna("no N"),
        }
    )


def read_surgical(endpoint: str, whole_days: bool) -> Patients:
    """HANCOCK, as the paper's authors imputed it, timed from diagnosis."""
    raw = pd.read_csv(fetch_file(HANCOCK))
    event, days = raw["survival_status"] == "deceased", raw["days_to_last_information"]
    if endpoint == "pfs":
        # This column alone is in months, of 30.44 days.
        event, days = raw["pfs_event"] == 1, raw["pfs_time"] * 30.44
        if whole_days:
            days = days.round()
    elif endpoint == "recurrence":
        event = raw["recurrence"] == "yes"
        days = raw["days_to_recurrence"].where(event, days)
    in_train = raw["year_of_initial_diagnosis"] <= LAST_TRAINING_YEAR["surgical"]
    return Patients(_surgical_features(raw), event, days / DAYS_PER_MONTH, in_train)


def _surgical_features(raw: pd.DataFrame) -> pd.DataFrame:
    invasions = ["lymphovascular_invasion_L", "vascular_invasion_V", "perineural_invasion_Pn"]
    site = raw["primary_tumor_site"].str.lower().str.replace("_", " ")
    return pd.DataFrame(
        {
            "site": site.replace("cup", "CUP"),
            "t_stage": raw["pT_grouped"],
            "n_stage": raw["pN_grouped"],
            "grade": raw["grade_grouped"],
            "hpv": raw["hpv_association_p16"].str.replace("_", " "),
            "sex": raw["sex"],
            "smoking": raw["smoking_status"],
            "adjuvant_rt": raw["adjuvant_radiotherapy"],
            "age": raw["age_at_initial_diagnosis"],
            "depth": raw["infiltration_depth_in_mm"],
            "positive_nodes": raw["number_of_positive_lymph_nodes"],
            "hemoglobin": raw["blood_hemoglobin"],
            "nlr": raw["nlr"],
            "invasion": (raw[invasions] == "yes").sum(axis=1).astype(str),
            "txn": raw["pT_grouped"] + ", " + raw["pN_grouped"],
        }
    )
