"""Keep the rows that are asked for, and make sure that each is one patient."""

import re

import pandas as pd

from sabn_lib.encoding import ONE_ROW_EACH, find_shared_rows, is_named_as_entry, list_rows
from sabn_lib.errors import InputError
from sabn_lib.intake.cells import matches, read_labels
from sabn_lib.intake.columns import name_key, never_holds, quote
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.roles import Roles

SUMMARY_WORDS = {"total", "totals", "sum", "mean", "median", "average"}
MOST_VISITS = 100
ENDPOINT_OR_VISIT = re.compile("param|end ?point|outcome|type|visit|time ?point|event name")


def choose_rows(table: pd.DataFrame, roles: Roles, findings: Findings) -> pd.DataFrame:
    """The rows that ``where`` asks for, without any row of totals."""
    first = table.iloc[:, 0]
    for row, cell in first.tail(5).items():
        if name_key(cell).rstrip(":") in SUMMARY_WORDS and first.isin([cell]).sum() == 1:
            findings.problem(
                f"Row {row} starts with {cell!r}, so it seems to be a summary, not a patient. Delete it."
            )
            table = table.drop(row)
    for name, values in roles.where.items():
        if absent := [value for value in values if not matches(table[name], [value]).any()]:
            raise InputError(never_holds(name, _levels(table[name]), absent))
        chosen = matches(table[name], values)
        findings.notes.append(
            f"Only rows with {quote(values)} in {name!r} are used: {chosen.sum():,} of {len(table):,}."
        )
        table = table[chosen]
    return table


def one_row_each(table: pd.DataFrame, roles: Roles, findings: Findings) -> pd.DataFrame:
    """The table as it is or, after a problem, with a row for each patient."""
    others = table.drop(columns=roles.outcome)
    if (name := find_shared_rows(others, any_integers=True)) is None:
        return table
    patients = table[name].dropna()
    repeats = patients.index[patients.duplicated()]
    text = f"Rows {list_rows(repeats)} repeat an earlier row's {name!r}. {ONE_ROW_EACH}"
    otherwise = f"If they are independent patients, say so with {option('rows_are_patients', True)}."
    for splitter in others.columns[others.nunique().between(2, MOST_VISITS)]:
        # An endpoint or a visit occurs once for each patient, and the commonest does so for nearly all.
        is_shared = table[splitter].value_counts().max() >= 0.9 * patients.nunique() and len(repeats) >= 10
        is_once_each = not table.loc[patients.index, [name, splitter]].duplicated().any()
        if is_shared and is_once_each and not is_named_as_entry(splitter):
            levels = _levels(table[splitter])
            choose = f"Choose one of {quote(levels)} in {splitter!r} with {option('where')}."
            where = [f"{splitter}={levels[0]}"] if ENDPOINT_OR_VISIT.search(name_key(splitter)) else None
            findings.problem(f"{text} {choose} {otherwise}", where=where)
            return table[matches(table[splitter], levels[:1])]
    choose = f"Keep one row for each patient, or choose them with {option('where')}."
    findings.problem(f"{text} {choose} {otherwise}")
    return table[~table[name].duplicated(keep="last") | table[name].isna()]


def _levels(column: pd.Series) -> list[str]:
    """A column's values, the commonest first."""
    counts = read_labels(column)[0].value_counts(sort=False)
    return list(counts.sort_values(ascending=False, kind="stable").index)
