"""Blank the cells that mean "missing", and find the codes that nobody declared."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from sabn_lib.encoding import list_rows, name_words
from sabn_lib.intake.cells import matches, plain, spell
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.roles import Roles

# "None" and "unknown" are absent on purpose: each can be a real level.
DASHES = {"-", "--", "–", "—"}
DEFAULTS = DASHES | {".", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "missing", "<na>", "\\n", "'--"}
DEFAULTS |= {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#null!", "#name?"}
DEFAULTS |= {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"}
INITIALS = r"(?!no|[iv][ivabc])[a-z]{2}"  # two letters, other than "no" or a stage
PLACE = re.compile("region|continent|country")
NINES = re.compile(r"-?9+(\.9+)?")
CODE = re.compile(rf"{NINES.pattern}|-?(9+[678]|88+|77+)|-[1-8]")
YEAR = 365.25
# Takes the few values at one end of a column, their count, their distance to the rest, and the rest.
Rule = Callable[[np.ndarray, int, float, np.ndarray], bool]


def blank_missing(table: pd.DataFrame, roles: Roles, defaults: bool, findings: Findings) -> pd.DataFrame:
    """The table with blanks for all that is missing, and without its empty rows."""
    columns, assumed = {}, {}
    for name, column in table.items():
        real = set(map(plain, roles.not_missing[None] + roles.not_missing[name]))
        real |= DASHES if column.dtype.kind != "f" and column.eq("+").any() else set()
        shared = set(map(plain, roles.missing[None])) - real - set(map(plain, roles.missing[name]))
        if name in roles.outcome:
            shared -= {code for code in sorted(shared) if _hits_outcome(column, code, findings)}
        column = column.mask(matches(column, ["", *shared, *roles.missing[name]]))
        by_default = matches(column, DEFAULTS - real if defaults else ())
        columns[name], assumed[name] = column.mask(by_default), column[by_default]
    table = pd.DataFrame(columns).dropna(how="all")
    _doubt_defaults(table, {name: cells for name, cells in assumed.items() if len(cells)}, roles, findings)
    return table


def _hits_outcome(column: pd.Series, code: str, findings: Findings) -> bool:
    """Whether a number that means "missing" in the features is a time, or an event's code, as well."""
    rows = column.index[matches(column, [code])]
    if rows.empty or not re.fullmatch(r"\d+([.,]\d+)?", code):
        return False
    entry, numbers = [f"{column.name}={code}"], pd.to_numeric(column.astype(object), errors="coerce")
    is_code = code in map(spell, find_codes(numbers, is_usual_code))
    findings.problem(
        f"{code} is declared missing, but the outcome's {column.name!r} holds it too, in rows "
        f"{list_rows(rows)}. Say which it is there: {option('missing', entry)} or "
        f"{option('not_missing', entry)}.",
        **{"missing" if is_code else "not_missing": entry},
    )
    return not is_code


def _doubt_defaults(
    table: pd.DataFrame, assumed: dict[str, pd.Series], roles: Roles, findings: Findings
) -> None:
    """A dash beside "1+" may mean "negative", and "NA" beside "EU" North America."""
    labels = {name: pd.Series(table[name].dropna().unique()[:50], dtype=str) for name in assumed}
    numeric = [name for name in assumed if labels[name].str.fullmatch(r"-?[\d.,]+").all()]
    usual = {mark for name in numeric for mark in assumed[name].unique()}  # the file's own marks
    for name in [name for name in assumed if name in roles.features and name not in numeric]:
        others = labels[name].str.lower()
        signed = others.str.match(r"pos|\d?\+|[^\d]*\+$").any() and not others.str.match(r"neg|0$").any()
        initials = labels[name].str.isupper().all() and others.str.fullmatch(INITIALS).any()
        a_place = PLACE.search(name_words(name)) or others.isin(["eu", "emea", "apac"]).any()
        for mark, count in assumed[name].astype(str).value_counts().items():
            if mark in DASHES:
                doubtful = signed or (mark not in usual and count >= len(table) / 10 and len(others) <= 10)
            else:
                doubtful = mark == "NA" and (a_place or (initials and mark not in usual))
            if doubtful:
                entry = [f"{name}={mark}"]
                findings.problem(
                    f"In {name!r}, {mark!r} beside {labels[name][0]!r} may be a level. Say which it is: "
                    f"{option('not_missing', entry)} or {option('missing', entry)}.",
                    not_missing=entry,
                )


def blank_codes(
    values: pd.Series, cells: pd.Series, codes: list[float], roles: Roles, findings: Findings
) -> pd.Series:
    """``values`` without these suspected codes, each of which is a problem unless it is declared real."""
    name = str(cells.name)
    suspects = cells[values.isin(codes)]
    suspects = suspects[~matches(suspects, roles.not_missing[None] + roles.not_missing[name])]
    for cell in suspects.unique():
        entry = [f"{name}={plain(spell(cell))}"]
        findings.problem(
            f"{spell(cell)} in {name!r} (rows {list_rows(suspects.index[suspects == cell])}) lies far from "
            f"all other values, as a code for missing does. If it is real, say so with "
            f"{option('not_missing', entry)}.",
            missing=entry,
        )
    return values.mask(values.index.isin(suspects.index))


def find_codes(values: pd.Series, rule: Rule) -> list[float]:
    """The values, up to three at either end, that ``rule`` takes for codes."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)

    def at_end(ordered: np.ndarray, tally: np.ndarray) -> list[float]:
        for size in range(min(3, len(ordered) - 2), 0, -1):
            ends, rest = ordered[:size], ordered[size:]
            if rule(ends, tally[:size].sum(), abs(ends[-1] - rest[0]), rest):
                return list(ends)
        return []

    return [*at_end(distinct, counts), *at_end(distinct[::-1], counts[::-1])]


def _width(rest: np.ndarray) -> float:
    """Twice the distance from the near edge to the median: a long tail on this side makes it wide."""
    return 2 * abs(rest[0] - np.median(rest))


def is_usual_code(ends: np.ndarray, count: int, gap: float, rest: np.ndarray) -> bool:
    """999, 88, -9 and their kin, set apart from the rest."""
    if not all(CODE.fullmatch(f"{value:.7g}") or (ends[0] == 9 and value in (7, 8)) for value in ends):
        return False
    nines = bool(NINES.fullmatch(f"{ends[0]:.7g}"))
    if ends.max() < 0 <= rest.min() and (nines or (count >= 3 and len(rest) > 10)):
        return True
    if gap >= max(4, _width(rest)):
        return count >= 2 or abs(ends[0]) > 900
    return count >= 3 and gap >= max(4, _width(rest) / 5) and nines


def is_code(ends: np.ndarray, count: int, gap: float, rest: np.ndarray) -> bool:
    """A usual code, or any one value but zero that recurs far from a measurement's range."""
    far = len(ends) == 1 and ends[0] != 0 and count >= 3 and len(rest) >= 10 and gap > 3 * _width(rest)
    return far or is_usual_code(ends, count, gap, rest)


def is_placeholder(ends: np.ndarray, count: int, gap: float, rest: np.ndarray) -> bool:
    """A day decades from all others, such as 1900-01-01 or 2099-12-31."""
    recurs_early = ends[0] < rest[0] and count >= 3 and gap > max(10 * YEAR, _width(rest) / 2)
    return recurs_early or gap > max(20 * YEAR, _width(rest))
