"""Four cohorts of The Cancer Genome Atlas, from cBioPortal's clinical files."""

import pandas as pd

from sabn_lib.cohorts.cohort import Patients, group_levels, random_split
from sabn_lib.cohorts.files import fetch_file
from sabn_lib.cohorts.sources import TCGA

_YES_NO = {"yes": "^yes$", "no": "^no$"}
_RECEPTOR = {"positive": "positive", "negative": "negative"}

_NUMBERS = {"age": "AGE", "positive_nodes": "LYMPH_NODES_EXAMINED_HE_COUNT"}
# Each category's column, the pattern of each level, and the level of everything else.
_CATEGORIES = {
    "sex": ("SEX", {"female": "^female$", "male": "^male$"}, "unknown"),
    "t_stage": ("AJCC_TUMOR_PATHOLOGIC_PT", {"T1-2": "T[12]", "T3-4": "T[34]"}, "TX"),
    "n_stage": ("AJCC_NODES_PATHOLOGIC_PN", {"N0": "N0", "N+": "N[123]"}, "NX"),
    "m_stage": ("AJCC_METASTASIS_PATHOLOGIC_PM", {"M0": "M0", "M1": "M1"}, "MX"),
    "stage": ("AJCC_PATHOLOGIC_TUMOR_STAGE", {n: f"Stage {n}" for n in ("IV", "III", "II", "I")}, "unknown"),
    "grade": ("GRADE", {"G1-2": "G[12]", "G3-4": "G[34]"}, "GX"),
    "er": ("ER_STATUS_BY_IHC", _RECEPTOR, "unknown"),
    "pr": ("PR_STATUS_BY_IHC", _RECEPTOR, "unknown"),
    "her2": ("IHC_HER2", _RECEPTOR | {"equivocal": "equivocal"}, "unknown"),
    "histology": (
        "HISTOLOGICAL_DIAGNOSIS",
        # Mucinous is a level of its own in the bowel only.
        {"ductal": "ductal", "lobular": "lobular", "mucinous": "mucinous adeno", "adenocarcinoma": "adeno"},
        "other",
    ),
    # As in the paper, "neither Pre or Postmenopausal" counts as post.
    "menopause": ("MENOPAUSE_STATUS", {"post": "post", "pre": "^pre"}, "unknown"),
    "lvi": ("LYMPHOVASCULAR_INVASION_INDICATOR", _YES_NO, "unknown"),
    "braf": ("BRAF_GENE_ANALYSIS_RESULT", {"abnormal": "^abnormal", "normal": "^normal"}, "unknown"),
    "adjuvant_rt": ("RADIATION_TREATMENT_ADJUVANT", _YES_NO, "unknown"),
    "adjuvant_drug": ("PHARMACEUTICAL_TX_ADJUVANT", _YES_NO, "unknown"),
}
_STAGING = ["age", "sex", "t_stage", "n_stage", "m_stage", "stage"]
_SURGERY = ["positive_nodes", "adjuvant_rt", "adjuvant_drug"]
_FEATURES = {
    "brca": ["age", "er", "pr", "her2", "t_stage", "n_stage", "stage", "histology", "menopause", *_SURGERY],
    "coad": [*_STAGING, "histology", "lvi", "braf", *_SURGERY],
    "kirc": [*_STAGING, "grade"],
    "luad": _STAGING,
}


def read_tcga(name: str) -> Patients:
    """The patients of one cohort who have any follow-up, with overall survival."""
    raw = pd.read_csv(fetch_file(TCGA[name]), sep="\t", comment="#", dtype=str)
    # The files write a missing number as a reason in brackets, such as [Not Available].
    raw = raw[pd.to_numeric(raw["OS_MONTHS"], errors="coerce") > 0]

    def feature(name: str) -> pd.Series:
        if name in _NUMBERS:
            return pd.to_numeric(raw[_NUMBERS[name]], errors="coerce")
        column, patterns, otherwise = _CATEGORIES[name]
        return group_levels(raw[column], patterns, otherwise)

    X = pd.DataFrame({column: feature(column) for column in _FEATURES[name]})
    died, months = raw["OS_STATUS"].str.startswith("1"), raw["OS_MONTHS"].astype(float)
    return Patients(X, died, months, random_split(len(X)))
