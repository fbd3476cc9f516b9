"""Decide which columns can serve as features."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from sabn_lib.encoding.frames import as_frame, as_names, is_continuous
from sabn_lib.encoding.leaks import LeakFinder, name_words
from sabn_lib.encoding.outcome import check_survival, competing_events
from sabn_lib.encoding.rows import ONE_ROW_EACH, describe_late_entry, find_shared_rows, is_named_as_entry
from sabn_lib.encoding.time_leaks import never_exceeds_time, sets_that_give_time, spread_sample
from sabn_lib.errors import InputError

MOST_ROWS, MOST_FEATURES = 2_000_000, 500
MOST_LEVELS = 200
MOST_CODED_LEVELS = 10  # more distinct numbers than this are measurements, not labels
IDENTIFIER_NAME = re.compile(
    r"\b(id|identifier|mrn|uuid|barcode|pid|patid|ptid|usubjid|subjid|seqno?|accession|unnamed)\b"
    r"|^(patient|pat|pt|subject|participant|case|record|study|hospital|nhs|row) ?(id|no|nr|num|number)?$"
    r"|^(index|(sur|first |last |full |patient )?name)$"
)


def check_size(n_rows: int, n_features: int) -> None:
    """Refuse a table that the search could not finish."""
    if n_rows > MOST_ROWS:
        raise InputError(f"There are more than {MOST_ROWS:,} rows, the limit. Use a random sample of them.")
    if n_features > MOST_FEATURES:
        raise InputError(
            f"There are {n_features:,} features, and the limit is {MOST_FEATURES}. Choose fewer."
        )


def screen_features(X: pd.DataFrame, y: np.ndarray, keep: Iterable[Hashable] = ()) -> dict[Hashable, str]:
    """The columns to leave out, each with its reason, such as "identifier", "free text" or "constant".

    Raises ``InputError`` for columns that give the outcome away, mix numbers with text, or show that the
    rows are not separate patients followed from time zero. A column in ``keep`` is spared those checks, and
    the one for identifiers among numbers.
    """
    X, keep = as_frame(X), as_names(keep)
    check_size(*X.shape)
    _check_rows(X, check_survival(y, len(X), tie=False)[1], keep)
    left_out, leaks, mixed = review_features(X, y, keep)
    problems = [f"Column {name!r} gives away the outcome: {why}." for name, why in leaks.items()]
    if leaks:
        problems.append(f"Drop such columns or, if they were known at baseline, pass keep={list(leaks)}.")
    problems += [f"Column {name!r} {what}." for name, what in mixed.items()]
    if mixed:
        problems.append('Convert such columns with pandas.to_numeric, or with astype("category").')
    if problems:
        raise InputError(" ".join(problems))
    return left_out


def _check_rows(X: pd.DataFrame, time: np.ndarray, keep: set[Hashable]) -> None:
    if any(X.index.names) and not set(X.index.names) & set(X.columns):
        X = X.reset_index()
    if (name := find_shared_rows(X, keep)) is not None:
        raise InputError(
            f"Several rows share a value of {name!r}. {ONE_ROW_EACH} Use one row for each patient or, if "
            f"these are independent patients, pass keep={[name]}."
        )
    for name in filter(is_named_as_entry, X):
        if name not in keep and is_continuous(X[name]) and (refusal := describe_late_entry(X[name], time)):
            raise InputError(f"{refusal} If it is an ordinary feature, pass keep={[name]}.")


def review_features(
    X: pd.DataFrame, y: np.ndarray, keep: Iterable[Hashable] = ()
) -> tuple[dict[Hashable, str], dict[Hashable, str], dict[Hashable, str]]:
    """Three explanations by column: those to leave out, the leaks, and those that mix numbers with text."""
    X = as_frame(X)
    check_size(*X.shape)
    finder = LeakFinder(*check_survival(y, len(X)), competing_events(y))
    kept = as_names(keep)
    left_out, leaks, mixed, measured = {}, {}, {}, {}
    for name, column in X.items():
        codes, values = _distinct_values(column)
        by_code = np.bincount(codes)
        counts, numbers = by_code[1:], values if is_continuous(column) else None
        doubted = name not in kept and len(values) > 0
        if doubted and _is_identifier(name, numbers, counts):
            left_out[name] = "identifier"
        elif doubted and numbers is not None and _are_packed_dates(numbers):
            left_out[name] = "date"
        elif doubted and (why := finder.explain(name, codes, by_code, numbers)):
            leaks[name] = why
        elif doubted and (what := _mixes_numbers_and_text(column, values, counts)):
            mixed[name] = what
        elif reason := _unusable(column, values, counts):
            left_out[name] = reason
        elif numbers is not None:
            measured[name] = column.to_numpy(float, na_value=np.nan)
    return left_out, leaks | _hidden_times(measured, finder, kept), mixed


def _hidden_times(
    numbers: dict[Hashable, np.ndarray], finder: LeakFinder, kept: set[Hashable]
) -> dict[Hashable, str]:
    """The numbers that the follow-up bounds, and those that give it together with others."""
    leaks = {
        name: "it never exceeds the patient's own follow-up, like a time to relapse"
        for name, values in numbers.items()
        if name not in kept and never_exceeds_time(values, finder.time)
    }
    names = [name for name in numbers if name not in leaks]
    n = len(finder.time)
    rows = spread_sample(np.argsort(finder.moment * n + np.arange(n)))  # as a stable sort, but quicker
    sample = np.array([numbers[name][rows] for name in names]).reshape(len(names), len(rows)).T
    for columns, later in sets_that_give_time(sample, finder.ended[rows], finder.time[rows]):
        for at in later:
            others = " and ".join(repr(names[other]) for other in columns if other != at)
            if names[at] not in kept:
                leaks.setdefault(names[at], f"with {others}, it gives the survival time")
    return leaks


def _are_packed_dates(numbers: np.ndarray) -> bool:
    """Dates written as 20201231 or 31122020, of which a few may be codes such as 99999999."""
    if not 1e6 < numbers[len(numbers) // 2] < 32e6 or not np.isfinite(numbers).all():
        return False
    splits = (np.divmod(numbers, 10_000), np.divmod(numbers, 10_000)[::-1])
    valid = [
        (year >= 1900) & (year < 2300) & (rest // 100 <= 31) & (rest % 100 <= 31) for year, rest in splits
    ]
    return max(int(each.sum()) for each in valid) >= max(3, 0.8 * len(numbers))


def is_named_as_identifier(name: Hashable) -> bool:
    """Whether a column has a name such as "PatientID", "mrn" or "case no"."""
    return bool(IDENTIFIER_NAME.search(name_words(name)))


def is_mostly_numbers(number_counts: np.ndarray, text_counts: np.ndarray) -> bool:
    """Whether a column is numbers with stray text, given how often each number and each text occurs."""
    measured = len(number_counts) > max(MOST_CODED_LEVELS, len(text_counts))
    return measured or (len(number_counts) > 1 and number_counts.sum() > text_counts.sum())


def _distinct_values(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's value as a code from 1 (0 if missing), and the values. Numbers are in rising order."""
    if is_continuous(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        order, codes = numbers.argsort(), np.zeros(len(numbers), int)
        known = order[: len(order) - np.count_nonzero(np.isnan(numbers))]
        ordered, is_new = numbers.take(known), np.ones(len(known), bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
        codes[known] = is_new.cumsum()
        return codes, ordered[is_new]
    try:
        codes, values = column.array.factorize()
    except TypeError as error:
        raise InputError(f"Column {column.name!r} must hold one number or label per patient.") from error
    return codes + 1, np.asarray(values, object)


def _unusable(column: pd.Series, values: np.ndarray, counts: np.ndarray) -> str | None:
    if len(counts) < 2:
        return "constant" if len(counts) else "empty"
    if column.dtype.kind in "iufMm":
        return {"M": "date", "m": "duration, not a number"}.get(column.dtype.kind)
    singletons = (counts == 1).sum()
    if singletons >= 10 and (singletons > counts.sum() / 2 or singletons > max(30, 0.75 * len(counts))):
        return "free text" if np.mean([" " in str(value) for value in values]) > 0.5 else "identifier"
    return "too many categories" if len(counts) > min(MOST_LEVELS, max(30, counts.sum() / 3)) else None


def _is_identifier(name: Hashable, numbers: np.ndarray | None, counts: np.ndarray) -> bool:
    if len(counts) < 2 or (numbers is not None and (numbers != np.rint(numbers)).any()):
        return False
    if len(counts) > counts.sum() / 3 and is_named_as_identifier(name):
        return True
    # Measurements may all differ by chance, but they do not also fill their range as a row counter does.
    return numbers is not None and counts.sum() == len(counts) >= 30 and np.ptp(numbers) < 1.25 * len(counts)


def _mixes_numbers_and_text(column: pd.Series, values: np.ndarray, counts: np.ndarray) -> str | None:
    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    labels = pd.Index(values, object).astype(str)
    is_number = np.asarray(pd.to_numeric(labels.str.replace(",", "."), errors="coerce").notna())
    if is_number.all():
        return "holds numbers stored as text" if len(labels) > MOST_CODED_LEVELS else None
    if is_mostly_numbers(counts[is_number], counts[~is_number]):
        strays = sorted(labels[~is_number])
        return f"holds numbers, but also {', '.join(map(repr, strays[:4]))}{' and more' * (len(strays) > 4)}"
    return None
