"""Read dates, and refuse to guess between day and month."""

import re
from datetime import date, datetime

import numpy as np
import pandas as pd
from dateutil import parser

from sabn_lib.errors import InputError
from sabn_lib.intake.cells import spell
from sabn_lib.intake.findings import Findings, option

CLOCK = re.compile(r"[T ,:]+\d\d?:\d\d.*")
YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d\d|\d{4})\b")
MONTH = re.compile(r"(19|20)\d\d[-/][01]\d|[01]?\d[-/](19|20)\d\d")
EXCEL_ORIGIN = date(1899, 12, 30).toordinal()


def _day(text: str, order: str) -> float:
    """The number of a whole date's day, or NaN."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return EXCEL_ORIGIN + int(text[:5])
    text = CLOCK.sub("", text)
    if parts := YEAR_LAST.fullmatch(text):  # dateutil would swap day and month, to make a date fit
        day, month = parts.group(1, 2) if order == "dmy" else parts.group(2, 1)
        if int(month) > 12 or int(day) > 31:
            return np.nan
        text = f"{month}/{day}/{parts[3]}"
    is_whole = len(re.findall(r"\d+|[^\W\d]{3,}", text)) == 3 or re.fullmatch(r"\d{8}", text)
    if not is_whole or re.search(r"\b\d{3}\b", text):  # it would also accept "May 2020" and "1,234.5"
        return np.nan
    try:
        found = parser.parse(text, default=datetime(4, 1, 1), ignoretz=True)
        if found.year > date.today().year and str(found.year) not in text:
            found = found.replace(year=found.year - 100)
    except (ValueError, ArithmeticError):
        return np.nan
    return found.toordinal() if found.year > 1500 else np.nan


def looks_like_dates(column: pd.Series) -> bool:
    """Whether most of a column's first values are dates, written as more than a number."""
    sample = [] if column.dtype.kind == "f" else column.dropna().head(30)
    return sum(map(_is_date, sample)) > len(sample) / 2


def _is_date(cell: str) -> bool:
    if re.fullmatch(r"[\d.,]+", cell) and len(re.findall(r"\w+", cell)) <= 2:
        return False
    return bool(MONTH.fullmatch(cell)) or _day(cell, "dmy") > 0 or _day(cell, "mdy") > 0


def read_dates(table: pd.DataFrame, order: str | None, findings: Findings) -> pd.DataFrame:
    """Every column as numbered days. ``order`` is needed if no date in any of them shows it."""
    text = table.astype(object).map(spell, na_action="ignore")
    first_seen = text.stack().drop_duplicates()
    order = order or _infer_order(first_seen, findings)
    known = {cell: _day(cell, order) for cell in first_seen}
    days = text.apply(lambda column: column.map(known)).astype(float)
    for name in text:
        bad = text[name][text[name].notna() & days[name].isna()]
        if pd.to_numeric(bad, errors="coerce").count() > len(text) / 2:
            raise InputError(
                f"Column {name!r} holds numbers, not dates. Name the follow-up with {option('time')}. "
                f"Delayed entry and time-varying (start, stop) rows are not supported."
            )
        findings.unreadable(bad, "a date, such as 2020-12-31,")
    return days


def _infer_order(cells: pd.Series, findings: Findings) -> str:
    examples: dict[str, str] = {}
    for (row, name), cell in cells.items():
        if (parts := YEAR_LAST.match(cell)) and int(parts[1]) != int(parts[2]):
            shown = "dmy" if int(parts[1]) > 12 else "mdy" if int(parts[2]) > 12 else "neither"
            examples.setdefault(shown, f"{cell!r} (column {name!r}, row {row})")
    if {"dmy", "mdy"} <= examples.keys():
        findings.problem(
            f"The dates mix day first, as in {examples['dmy']}, with month first, as in {examples['mdy']}. "
            f"Write them all one way."
        )
    elif examples.keys() == {"neither"}:
        findings.problem(
            f"The date {examples['neither']} could have its day or its month first, and no other date shows "
            f"which. Add {option('date_order', 'dmy')} or {option('date_order', 'mdy')}.",
            date_order=...,
        )
    return "mdy" if "mdy" in examples else "dmy"
