"""The public files: where each is pinned, and its checksum."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

BASE_ADDRESS = "https://raw.githubusercontent.com"
_AUTHORS = "xinformatics/COBS/8b2a5153f72a321944c2800f5f2bb94c3fb9c9b7"
_RECURRENCE_DIGEST = "480cb4193a29c61d1e2f91cdc8ed26f9c792a8efdb264b2a77391acaf56f063b"


@dataclass(frozen=True)
class CohortFile:
    """A pinned public file. ``equivalent`` may accept a copy with other bytes that holds the same data."""

    folder_address: str
    name: str
    sha256: str
    equivalent: Callable[[Path], bool] | None = None

    @property
    def address(self) -> str:
        """Where to download it. ``SABN_DATA_URL`` names a mirror with all the files in one folder."""
        mirror = os.environ.get("SABN_DATA_URL", "").rstrip("/")
        return f"{mirror or f'{BASE_ADDRESS}/{self.folder_address}'}/{self.name}"

    def is_intact(self, path: Path) -> bool:
        if hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256:
            return True
        return self.equivalent is not None and self.equivalent(path)


def read_recurrences(workbook: Path) -> pd.Series:
    """The date of the first confirmed local or regional recurrence, by patient, from RADCURE's workbook."""
    columns = ["patient_id", "Local", "Date Local", "Regional", "Date Regional"]
    table = pd.read_excel(workbook, usecols=columns, index_col="patient_id", engine="openpyxl")
    dates = [pd.to_datetime(table[f"Date {kind}"][table[kind] == "Yes"]) for kind in ("Local", "Regional")]
    return pd.concat(dates).groupby(level=0).min()


def _has_the_same_recurrences(workbook: Path) -> bool:
    """Check the recurrence dates alone, which survive saving the workbook again."""
    try:
        dates = "".join(f"{patient} {day:%Y-%m-%d}\n" for patient, day in read_recurrences(workbook).items())
    except (BadZipFile, KeyError, ValueError):  # not a workbook, or not this one: the caller says so
        return False
    return hashlib.sha256(dates.encode()).hexdigest() == _RECURRENCE_DIGEST


RADCURE = CohortFile(
    _AUTHORS, "shah_replication.csv", "98f7e6b39dd6ff0a9fbcb30e80be2066baf39d575398551899c31353e4d7da6b"
)
RADCURE_WORKBOOK = CohortFile(
    "ParulSharma2/BINF-5507/0e039162077f886485c5ae19005deed5e46e478a/Assignment4/Data",
    "RADCURE_Clinical_v04_20241219.xlsx",
    "68a55c3b427fc0511b768c201f6367914f0146d50549f4823e637032af3d18b9",
    equivalent=_has_the_same_recurrences,
)
HANCOCK = CohortFile(
    _AUTHORS, "hancock_rebuilt.csv", "660d3893347c0089ee58707b16a12bec9e20b1060f23ed150c73f94ac39204c0"
)
TCGA = {
    name: CohortFile(f"{_AUTHORS}/tcga_extra", f"{study}_tcga_clinical_patient.txt", sha256)
    for name, study, sha256 in [
        ("brca", "brca", "973b6e03436330e0563a15989d04fb3566a2c7cdc66db9aaa3badbb32c58badc"),
        ("coad", "coadread", "556949911bec9ffdf66da09dff742d17530efc04630cb47a320ff43d6e765097"),
        ("kirc", "kirc", "6a4f7c7abb2f4d538838ee3f5b276bc1dac09d8bb86f78ecff2630e2bb1f897a"),
        ("luad", "luad", "a0328c49d2c8e9d4d25dead88dad0608350f8daa33c537642eaa1f0847cb89a2"),
    ]
}
FILES = [RADCURE, RADCURE_WORKBOOK, HANCOCK, *TCGA.values()]
