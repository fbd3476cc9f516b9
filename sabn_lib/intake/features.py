"""Give each column of a file its type, and screen it."""

import re

import numpy as np
import pandas as pd

from sabn_lib.encoding import (
    MOST_CODED_LEVELS,
    describe_late_entry,
    find_shared_rows,
    is_continuous,
    is_mostly_numbers,
    is_named_as_entry,
    is_named_as_identifier,
    list_rows,
    review_features,
)
from sabn_lib.intake.cells import CODED, TEXT, UNKNOWN, plain, read_labels, rename_levels
from sabn_lib.intake.columns import quote
from sabn_lib.intake.dates import looks_like_dates
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.missing import blank_codes, find_codes, is_code
from sabn_lib.intake.numbers import DECORATED, NumberReader
from sabn_lib.intake.roles import Roles

GRADE = rf"x|\d[a-d+]|{UNKNOWN.pattern}"  # ordinary levels beside 0, 1 and 2


def type_column(cells: pd.Series, roles: Roles, numbers: NumberReader, findings: Findings) -> pd.Series:
    """The column as numbers or as categories."""
    name = str(cells.name)
    if name in roles.as_numbers and cells.dtype == "category":
        cells = cells.astype(TEXT).str.replace(f"{CODED}.*", r"\1", regex=True)
    if name in roles.as_labels or cells.dtype == "category":
        return _as_labels(cells, findings)
    values, is_identifier = numbers(cells), is_named_as_identifier(name)
    strays = cells[cells.notna() & values.isna()]
    if len(strays) and (name in roles.as_numbers or cells.dtype.kind == "f"):
        findings.notes.append(f"Cells of {name!r} that are not numbers count as missing: {len(strays):,}.")
    # An identifier may well mix digits with letters, but a measurement with a stray word looks as varied.
    elif len(strays) and (is_identifier or not _is_measured(cells, values, strays, findings)):
        return _as_labels(cells, findings)
    return blank_codes(values, cells, [] if is_identifier else find_codes(values, is_code), roles, findings)


def _is_measured(cells: pd.Series, values: pd.Series, strays: pd.Series, findings: Findings) -> bool:
    """Whether a mix of numbers and text is best read as numbers. Unless it is plainly labels, a problem."""
    decorated = cells.nunique() > 30 and cells.dropna().str.fullmatch(DECORATED).mean() > 0.9
    if not decorated and not is_mostly_numbers(values.value_counts(), strays.value_counts()):
        return False
    is_measured = values.nunique() > MOST_CODED_LEVELS and len(strays) < 9 * values.count()
    if values.nunique() <= MOST_CODED_LEVELS and strays.str.fullmatch(GRADE, case=False).all():
        return False
    findings.problem(
        f"Column {cells.name!r} mixes numbers with text: {quote(strays.unique(), 3)} in rows "
        f"{list_rows(strays.index, 3)}. Correct it, or name it with {option('numeric')} (the text counts as "
        f"missing), {option('categorical')} or {option('exclude')}.",
        **{"numeric" if is_measured else "exclude" if decorated else "categorical": [cells.name]},
    )
    return is_measured


def _as_labels(cells: pd.Series, findings: Findings) -> pd.Series:
    if cells.dtype == "category":
        cells = rename_levels(cells, {level: re.sub(CODED, "", level) for level in cells.cat.categories})
    labels, merged = read_labels(cells)
    if merged:
        findings.notes.append(
            f"Labels of {cells.name!r} that differ only in case or punctuation count as one."
        )
    return labels


def read_features(
    table: pd.DataFrame, outcomes: list[np.ndarray], roles: Roles, numbers: NumberReader, findings: Findings
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable features, and why the others are not. A leak must be one under all possible ``outcomes``."""
    names = [name for name in roles.features if not name.startswith("unnamed ") or table[name].count()]
    left_out = {name: "date" for name in names if looks_like_dates(table[name])}
    undated = table[names].drop(columns=list(left_out))
    typed = {name: type_column(cells, roles, numbers, findings) for name, cells in undated.items()}
    X = pd.DataFrame(typed, table.index)
    reviews = [review_features(X, y, roles.keep) for y in outcomes]
    unusable, leaks, _ = reviews[0]
    left_out |= {str(name): why for name, why in unusable.items()}
    if found := [name for name in leaks if all(name in review[1] for review in reviews)]:
        listed = "".join(f"\n    {name!r}: {leaks[name]}" for name in found)
        findings.problem(
            f"These columns give away the outcome:{listed}\n  Leave them out with {option('exclude')} or, if "
            f"one was known at the start of follow-up, name it with {option('keep')}.",
            exclude=found,
        )
    X = X.drop(columns=list(left_out), errors="ignore")
    while (shared := find_shared_rows(X, roles.keep)) is not None:  # its levels could be patients' names
        X, left_out[str(shared)] = X.drop(columns=shared), "identifier"
    if X.columns.empty:
        reasons = "".join(f" {name!r} is left out ({reason})." for name, reason in left_out.items())
        findings.problem(f"No column is left to serve as a feature.{reasons}")
    return X, left_out


def read_features_like(
    table: pd.DataFrame, first: pd.DataFrame, roles: Roles, numbers: NumberReader, findings: Findings
) -> pd.DataFrame:
    """The features of another file, ``first``, with its types and its spelling of each level."""
    columns = {}
    for (name, model), own in zip(first.items(), roles.features, strict=True):
        if is_continuous(model):
            column = type_column(table[own], roles, numbers, findings)
            if not is_continuous(column):
                findings.problem(
                    f"Column {own!r} holds {quote(column.cat.categories, 3)}, but numbers in the first file."
                )
        else:
            column, known = _as_labels(table[own], findings), {level: level for level in model.cat.categories}
            spelt = {plain(level): level for level in known} | known
            others = [level for level in column.cat.categories if level not in known]
            column = rename_levels(column, known | {each: spelt.get(plain(each), each) for each in others})
        columns[name] = column
    return pd.DataFrame(columns)


def refuse_late_entry(
    table: pd.DataFrame, times: pd.Series, roles: Roles, numbers: NumberReader, findings: Findings
) -> None:
    """A column of entry times is a problem even if it is no feature: leaving it out mends no bias."""
    for name in filter(is_named_as_entry, table.columns.difference(roles.outcome)):
        if refusal := describe_late_entry(numbers(table[name]), times.to_numpy()):
            findings.problem(
                f"{refusal} If it means something else, say so with {option('rows_are_patients', True)}."
            )


def read_risks(cells: pd.Series, numbers: NumberReader, findings: Findings) -> pd.Series:
    """A column of predicted risks, from 0 to 1."""
    in_percent = cells.astype(TEXT).str.endswith("%", na=False)
    risks = numbers(cells) / np.where(in_percent, 100, 1)
    if len(bad := cells[cells.notna() & ~risks.between(0, 1)]):
        findings.problem(
            f"The prediction, {cells.name!r}, is not a risk in rows {list_rows(bad.index)}, such as "
            f"{quote(bad.iloc[:1].tolist())}. Write each as a number from 0 to 1, or all with a % sign."
        )
    return risks.reset_index(drop=True)
