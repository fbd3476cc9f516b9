"""Read numbers with a decimal point or a decimal comma, and refuse to guess between them."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from sabn_lib.intake.cells import TEXT
from sabn_lib.intake.findings import Findings, option

NumberReader = Callable[[pd.Series], pd.Series]
EXPONENT = r"([eE][+-]?\d+)?"
GRAMMAR = {
    ".": rf"[+-]?((\d+|[1-9]\d?\d?([, '’]\d\d\d)+)(\.\d*)?|\.\d+){EXPONENT}",
    ",": rf"[+-]?((\d+|[1-9]\d?\d?([. '’]\d\d\d)+)(,\d+)?|,\d+){EXPONENT}",
}
UNIT = r"( ?(?:%|°C|[kmµ]?g|[cm]m|m[lL]|Gy)| [^\W\d][^\s\d]*)$"
DECORATED = r"\W{0,3}\d[\d.,]*\D{0,12}"  # such as "<5", "(1.2)" or "$30"
SAMPLE = 5000  # cells per column that show which decimal mark the file uses


def _without_unit(text: pd.Series) -> pd.Series:
    """Drop a unit, such as "%" or "mm", that every cell shares."""
    unit = re.search(UNIT, text.iloc[0]) if len(text) else None
    return text.str.removesuffix(unit[0]) if unit and text.str.endswith(unit[0]).all() else text


def _readings(text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are numbers if the decimal mark is a point, and which if it is a comma."""
    point, comma = (text.str.fullmatch(GRAMMAR[mark]).to_numpy(bool) for mark in ".,")
    return point, comma


def _marks_shown(point: np.ndarray, comma: np.ndarray) -> set[str]:
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def decimal_marks(columns: Iterable[pd.Series]) -> set[str]:
    """The decimal marks that the number columns show beyond doubt."""
    readings = (_readings(column.dropna().head(SAMPLE)) for column in columns if column.dtype == TEXT)
    return set().union(*(_marks_shown(point, comma) for point, comma in readings if (point | comma).all()))


def read_numbers(
    column: pd.Series, file_marks: set[str], decimal: str | None, findings: Findings
) -> pd.Series:
    """The column as floats, with NaN wherever a cell is no number."""
    if column.dtype.kind == "f":
        return column.replace([np.inf, -np.inf], np.nan)
    text = _without_unit(column.dropna().astype(TEXT).str.replace("−", "-"))
    point, comma = _readings(text)
    marked = text.str.contains("[.,]").to_numpy(bool)
    doubtful = point & comma & marked
    if doubtful.any() and decimal is None:
        has_whole_numbers = (point & ~marked).any()
        decimal = _settle(text[doubtful], _marks_shown(point, comma), file_marks, has_whole_numbers)
        if decimal is None:
            findings.problem(
                f"In column {column.name!r}, row {text.index[doubtful][0]}, {text[doubtful].iloc[0]!r} "
                f"could be a decimal or a number of thousands. Give the decimal mark: "
                f"{option('decimal', '.')} or {option('decimal', ',')}",
                decimal=...,
            )
    uses_comma = comma & (~point | (decimal == ","))
    if uses_comma.any():
        text = text.mask(uses_comma, text.str.replace(".", "").str.replace(",", "."))
    digits = text[point | comma].str.replace("[, '’]", "", regex=True)
    return digits.astype("float64[pyarrow]").astype(float).loc[np.isfinite].reindex(column.index)


def _settle(
    doubtful: pd.Series, column_marks: set[str], file_marks: set[str], has_whole_numbers: bool
) -> str | None:
    """The decimal mark of cells such as "1,234" and "1.234", if the file shows it."""
    used = {mark for mark in ".," if doubtful.str.contains(mark, regex=False).any()}
    if len(column_marks) == 1:
        return next(iter(column_marks))
    # A mark that groups thousands leaves the smaller numbers bare.
    if not column_marks and len(file_marks) == 1 and (used == file_marks or has_whole_numbers):
        return next(iter(file_marks))
    if not column_marks and used == {"."} and not has_whole_numbers and file_marks != {","}:
        return "."
    return None
