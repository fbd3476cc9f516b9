"""Read how long each patient was followed, and decide which rows have a usable outcome."""

import re

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from sabn_lib.cohorts import DAYS_PER_MONTH
from sabn_lib.encoding import list_rows, name_words
from sabn_lib.errors import InputError
from sabn_lib.intake.columns import quote
from sabn_lib.intake.dates import looks_like_dates, read_dates
from sabn_lib.intake.events import BLANK, CENSORED
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.missing import YEAR, blank_codes, find_codes, is_placeholder, is_usual_code
from sabn_lib.intake.numbers import NumberReader
from sabn_lib.intake.roles import Roles

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": DAYS_PER_MONTH, "years": YEAR}
UNIT_WORDS = {"days": "days?", "weeks": "weeks?|wks?", "months": "months?|mos?|mths?", "years": "years?|yrs?"}


def unit_in(name: str) -> str | None:
    """The unit that a column's name gives."""
    units = [unit for unit, words in UNIT_WORDS.items() if re.search(rf"\b({words})\b", name_words(name))]
    return units[0] if len(units) == 1 else None


def days_since_start(
    table: pd.DataFrame, roles: Roles, order: str | None, findings: Findings
) -> pd.DataFrame:
    """A column for each end date."""
    days = read_dates(table[roles.start + roles.ends], order, findings)
    codes = find_codes(days.stack(), is_placeholder)
    days = days.apply(lambda column: blank_codes(column, table[column.name], codes, roles, findings))
    return days[roles.ends].sub(days[roles.start[0]], axis=0)


def read_times(table: pd.DataFrame, roles: Roles, numbers: NumberReader, findings: Findings) -> pd.DataFrame:
    """A column for each column of times."""
    if len(set(map(unit_in, roles.ends)) - {None}) > 1:
        findings.problem(f"The times {quote(roles.ends)} are in different units. Convert them to one.")
    times = {}
    for name, cells in table[roles.ends].items():
        if looks_like_dates(cells):
            raise InputError(
                f"Column {name!r} holds dates. Use {option('start')} and {option('end')} in place of "
                f"{option('time')}."
            )
        values = numbers(cells)
        findings.unreadable(cells[cells.notna() & values.isna()], "a number")
        if values.isna().all():
            findings.stop_if_any()
        codes = [code for code in find_codes(values, is_usual_code) if code > 10]
        times[name] = blank_codes(values, cells, codes, roles, findings)
    return pd.DataFrame(times)


def first_filled(ends: pd.DataFrame, status: pd.Series, findings: Findings) -> pd.Series:
    """Each row's first end. An event never takes its time from a column that only dates visits."""
    times = ends.bfill(axis=1).iloc[:, 0]
    ended, censored = status > CENSORED, status == CENSORED
    own = list(ends.columns[ends[ended].notna().mean() > 2 * ends[censored].notna().mean()])
    if not own or len(own) == ends.shape[1]:
        return times
    dated = ends[own].bfill(axis=1).iloc[:, 0]
    if (early := ended & (times < dated)).any():
        findings.problem(
            f"The events in rows {list_rows(ends.index[early])} would end before their {quote(own)}. Name "
            f"that column first."
        )
    undated = ended & dated.isna() & times.notna()
    if undated.any() and not findings.given["drop_incomplete"]:
        findings.problem(
            f"The events in rows {list_rows(ends.index[undated])} have no {quote(own)}. Another column "
            f"would date them by an earlier visit, so their time counts as missing."
        )
    return times.mask(undated)


def usable_rows(
    status: pd.Series, times: pd.Series, roles: Roles, drop: bool, findings: Findings
) -> pd.Series:
    """Which rows have a whole outcome. The others may be dropped, unless the outcome decides who they are."""
    timed, known = times >= 0, status.notna()
    usable = timed & known
    follow_up = f"time ({' to '.join(map(repr, [*roles.start, roles.ends[0]]))})"
    faults = {
        f"The {follow_up} is missing": times.isna(),
        f"The {follow_up} is negative": times < 0,
        f"The event ({roles.event[0]!r}) is missing": ~known,
    }
    found = " ".join(f"{what} in rows {list_rows(at.index[at])}." for what, at in faults.items() if at.any())
    ended, censored = (~timed[rows] for rows in (status > CENSORED, status == CENSORED))
    if (timed & ~known).sum() >= 3 and censored.empty:
        findings.problem(
            f"{found} No patient is censored, so dropping these rows would depend on the outcome. If a "
            f"blank means no event, say so with {option('censored_value', [BLANK])}.",
            censored_value=[BLANK],
        )
    elif _differ(ended, censored):
        findings.problem(
            f"{found} That is {ended.sum():,} of {len(ended):,} patients with an event and "
            f"{censored.sum():,} of {len(censored):,} without, so dropping them would depend on the "
            f"outcome. Fill in their times, or add the column that holds them to "
            f"{option('end' if roles.start else 'time')}."
        )
    elif found and not drop:
        findings.problem(
            f"{found} Correct these rows, or leave them out with {option('drop_incomplete', True)}.",
            drop_incomplete=True,
        )
    elif found:
        findings.notes.append(f"Rows dropped for a missing outcome or a negative time: {(~usable).sum():,}.")
    return usable


def _differ(first: pd.Series, second: pd.Series) -> bool:
    """Whether two groups lose shares of their rows that differ, by enough to matter and beyond chance."""
    if first.empty or second.empty or abs(first.mean() - second.mean()) < 0.05:
        return False
    table = [np.bincount(lost, minlength=2) for lost in (first, second)]
    loses_all = any(len(lost) > 2 and lost.all() for lost in (first, second))
    return loses_all or bool(fisher_exact(table).pvalue < 0.001)
