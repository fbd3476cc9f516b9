"""Read a user's file into features and a survival outcome."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sabn_lib.encoding import MIN_EVENTS, check_survival, is_named_as_entry, make_outcome
from sabn_lib.errors import InputError
from sabn_lib.intake.columns import as_list, quote
from sabn_lib.intake.events import CENSORED, COMPETING, EVENT, read_status
from sabn_lib.intake.features import read_features, read_features_like, read_risks, refuse_late_entry
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.follow_up import (
    DAYS_IN,
    days_since_start,
    first_filled,
    read_times,
    unit_in,
    usable_rows,
)
from sabn_lib.intake.missing import blank_missing
from sabn_lib.intake.numbers import NumberReader, decimal_marks, read_numbers
from sabn_lib.intake.patients import choose_rows, one_row_each
from sabn_lib.intake.roles import Roles
from sabn_lib.intake.tables import open_table

Names = str | Iterable[str]
CHOICES = {"unit": list(DAYS_IN), "decimal": [".", ","], "date_order": ["dmy", "mdy"]}
NAMED_BY = {EVENT: "event_value", COMPETING: "competing_value", CENSORED: "censored_value"}
FLAGS = {"drop_incomplete", "rows_are_patients", "no_default_missing"}
SINGLE = {"path", "like", "sheet", "encoding", *FLAGS, *CHOICES}  # every other option becomes a list


@dataclass(frozen=True)
class FileCohort:
    """A cohort as read from a file.

    Attributes
    ----------
    X, y
        The usable features and the outcome, as the estimators take them.
    unit : str
        The unit of the times, or "time units" if it is unknown.
    left_out : dict
        Why each unusable column is not in ``X``.
    keep : list
        The columns that the user chose. Pass it on as ``keep=``.
    notes : list of str
        What was done to the file's contents, in sentences.
    prediction : Series or None
        The column that ``prediction=`` named, as risks from 0 to 1, with a row for each of ``X``.
    """

    X: pd.DataFrame
    y: np.ndarray
    unit: str
    left_out: dict[str, str]
    keep: list[str]
    notes: list[str]
    prediction: pd.Series | None = None


def read_cohort(
    path: str | Path,
    *,
    event: str,
    time: Names | None = None,
    start: str | None = None,
    end: Names = (),
    event_value: object = (),
    competing_value: object = (),
    censored_value: object = (),
    unit: str | None = None,
    where: Mapping[str, object] | Names = (),
    drop_incomplete: bool = False,
    rows_are_patients: bool = False,
    features: Names = (),
    exclude: Names = (),
    keep: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    missing: object = (),
    not_missing: object = (),
    no_default_missing: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    prediction: str | None = None,
    like: FileCohort | None = None,
) -> FileCohort:
    """Read a CSV, TSV, Excel, Parquet, SAS, SPSS or Stata file with a row per patient.

    Name the ``event`` column, and either the ``time`` column or the ``start`` and ``end`` dates. Each keyword
    is the option of ``sabn audit`` with the same name. ``where``, ``missing`` and ``not_missing`` also take
    a dictionary by column, such as ``missing={"age": [998, 999]}``.

    With ``like``, a cohort read before, ``X`` has that cohort's columns, types and levels, so that a model
    fitted on one can be tested on the other.

    Raises
    ------
    InputError
        If anything is ambiguous or gives the outcome away. It lists every problem, and the keywords to add.
    """
    asked = {name: value if name in SINGLE else as_list(value) for name, value in locals().items()}
    with Findings(asked) as findings:
        _check_options(asked, findings)
        table, roles = _read_patients(Path(path), asked, findings)
        marks = decimal_marks(table[name] for name in roles.outcome + roles.features)
        numbers = partial(read_numbers, file_marks=marks, decimal=decimal, findings=findings)
        table, outcomes, unit = _read_outcome(table, roles, numbers, asked, findings)
        if like is None:
            X, left_out = read_features(table, outcomes, roles, numbers, findings)
        else:
            X, left_out = read_features_like(table, like.X, roles, numbers, findings), {}
        risks = read_risks(table[roles.prediction[0]], numbers, findings) if roles.prediction else None
        check_survival(outcomes[0], min_events=0 if findings.problems else MIN_EVENTS)
    keep = [name for name in X if name in roles.keep or (rows_are_patients and is_named_as_entry(name))]
    return FileCohort(X.reset_index(drop=True), outcomes[0], unit, left_out, keep, findings.notes, risks)


def _check_options(asked: dict[str, Any], findings: Findings) -> None:
    if not asked["event"]:
        findings.problem(f"Name the column that says who had the event, with {option('event')}.")
    if bool(asked["time"]) == bool(asked["start"]) or bool(asked["start"]) != bool(asked["end"]):
        findings.problem(
            f"Give the follow-up as {option('time')}, or as both {option('start')} and {option('end')}."
        )
    for name, allowed in CHOICES.items():
        if asked[name] not in (None, *allowed):
            findings.problem(f"{option(name)} must be one of {quote(allowed)}, not {asked[name]!r}.")
    findings.stop_if_any()


def _read_patients(path: Path, asked: dict[str, Any], findings: Findings) -> tuple[pd.DataFrame, Roles]:
    wanted = asked["event"] + asked["time"] + asked["start"]
    header, read = open_table(path, wanted, asked["sheet"], asked["encoding"], findings)
    roles = Roles(header, asked, list(asked["like"].X) if asked["like"] else [], findings)
    findings.stop_if_any()
    table = read(roles.to_read())
    for name in roles.outcome:
        if f"{name} (2)" in table and not table[name].equals(table[f"{name} (2)"]):
            raise InputError(f"Two different columns are called {name!r}. Rename one of them.")
    table = choose_rows(table, roles, findings)
    table = blank_missing(table, roles, not asked["no_default_missing"], findings)
    if table.empty:
        raise InputError(f"{path.name} has a header but no patients.")
    if asked["rows_are_patients"]:
        findings.notes.append(
            "The user declared the rows to be independent patients, followed from time zero."
        )
        return table, roles
    return one_row_each(table, roles, findings), roles


def _read_outcome(
    table: pd.DataFrame, roles: Roles, numbers: NumberReader, asked: dict[str, Any], findings: Findings
) -> tuple[pd.DataFrame, list[np.ndarray], str]:
    """The rows with an outcome, each outcome that could be meant, and its unit."""
    named = {ending: asked[name] for ending, name in NAMED_BY.items()}
    readings = read_status(table[roles.event[0]], named, findings, optional=asked["like"] is not None)
    if roles.start:
        unit = asked["unit"] or "months"
        ends = days_since_start(table, roles, asked["date_order"], findings) / DAYS_IN[unit]
        findings.notes.append(f"Follow-up runs from {roles.start[0]!r} to {quote(roles.ends)}.")
    else:
        ends, unit = read_times(table, roles, numbers, findings), asked["unit"] or unit_in(roles.ends[0])
        caveat = "" if unit else ", in an unknown unit"
        findings.notes.append(f"Follow-up is column {quote(roles.ends)}{caveat}.")
    times = first_filled(ends, readings[0], findings) if len(readings) == 1 else ends.bfill(axis=1).iloc[:, 0]
    usable = usable_rows(readings[0], times, roles, asked["drop_incomplete"], findings)
    if not usable.any():
        raise InputError("No row has both a time and an event.")
    table, times = table[usable], times[usable]
    if not asked["rows_are_patients"]:
        refuse_late_entry(table, times, roles, numbers, findings)
    outcomes = [make_outcome(times, each[usable] == EVENT, each[usable] == COMPETING) for each in readings]
    if not all(y["event"].any() for y in outcomes):
        findings.stop_if_any()
        raise InputError(f"There are no events. This analysis needs at least {MIN_EVENTS}.")
    return table, outcomes, unit or "time units"
