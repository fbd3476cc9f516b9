"""Make every column numbers, tidy text or declared categories, and give each label one spelling."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from sabn_lib.intake.columns import tidy

TEXT = "string[pyarrow]"
UNKNOWN = re.compile(r"(.*[:=] ?)?(unknown|missing|refused|don'?t know|not (known|reported|recorded|stated))")
CODED = r"^(-?[\d.]+)="  # a labelled code of SPSS or Stata is kept as "1=Dead", and answers to both


def plain(value: object) -> str:
    """One spelling for "1", "1.0" and "1,00", and for "Dead" and "dead"."""
    return re.sub(r"^\+?(-?\d+)[.,]0*$", r"\1", tidy(value).casefold())


def spell(cell: object) -> str:
    """A typed value as text."""
    if isinstance(cell, float | Decimal):
        return f"{cell:.15g}"
    return cell.isoformat()[:10] if isinstance(cell, date) else str(cell)


def apply_labels(codes: pd.Series, labels: Mapping[object, str]) -> pd.Series:
    """Categories, if most codes have a label. An age stays a number although 85 is "85 or older"."""
    present = sorted(codes.dropna().unique())
    if 2 * len(labels.keys() & present) < len(present):
        return codes.mask(codes.isin([code for code in labels if UNKNOWN.fullmatch(plain(labels[code]))]))
    names = {code: f"{spell(code)}={labels[code]}" if code in labels else spell(code) for code in present}
    return rename_levels(codes, names)


def as_cells(column: pd.Series) -> pd.Series:
    """Numbers and categories that the file itself typed stay so. All else becomes tidy text."""
    if column.dtype == "category":
        return rename_levels(column, {level: tidy(spell(level)) for level in column.cat.categories})
    if (column := column.infer_objects()).dtype.kind in "iuf":
        return column.astype(float)
    if column.dtype != TEXT:
        column = column.astype(object).map(_spell_among_text, na_action="ignore").astype(TEXT)
    if (untidy := column.str.contains(r"[^ -~]|^ | $|  ", na=False)).any():
        return column.mask(untidy, column[untidy].map({cell: tidy(cell) for cell in column[untidy].unique()}))
    return column


def _spell_among_text(cell: object) -> str:
    """A typed 1.234 gains a zero, so that it is never taken for a number of thousands."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", spell(cell)) if isinstance(cell, float) else spell(cell)


def matches(column: pd.Series, values: Iterable[str]) -> np.ndarray:
    """Which cells hold one of these values, whatever their case and however a number is written."""
    values = [tidy(value) for value in values]
    numbers = [float(value.replace(",", ".")) for value in values if re.fullmatch(r"-?\d+([.,]\d*)?", value)]
    if column.dtype.kind == "f":  # Stata keeps seven digits of 99.9
        return np.isclose(column.to_numpy()[:, None], numbers, rtol=1e-7, atol=0).sum(axis=1) > 0
    spelt = [spell(number).replace(".", "[.,]") + ("0*" if number % 1 else "([.,]0*)?") for number in numbers]
    pattern = f"({'|'.join([*map(re.escape, values), *spelt])})"
    if column.dtype == "category":
        pattern = rf"((-?[\d.]+=)?{pattern}|{pattern}=.*)"
    return column.astype(TEXT).str.fullmatch(pattern, case=False, na=False).to_numpy(bool) & bool(values)


def read_labels(column: pd.Series) -> tuple[pd.Series, int]:
    """The column as a categorical, and how many spellings were merged into another."""
    if column.dtype.kind == "f":
        levels = pd.Categorical(column)
        return pd.Series(levels.rename_categories(list(map(spell, levels.categories))), column.index), 0
    text = column.astype(TEXT)
    spellings = text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    keys = spellings.str.normalize("NFKC").str.casefold().str.replace("’", "'").str.removesuffix(".")
    if keys.nunique() == 1 and spellings.str.fullmatch(r"[A-Za-z]{2}").all() and keys[0][0] == keys[0][1]:
        keys = spellings  # the genotypes AA, Aa and aa
    commonest = dict(zip(keys[::-1], spellings[::-1], strict=True))
    merged = pd.Series([commonest[key] for key in keys], spellings, dtype=object)
    if column.dtype == "category":
        order = list(dict.fromkeys(merged[column.cat.remove_unused_categories().cat.categories]))
    else:
        order = sorted(commonest.values(), key=lambda level: (level.casefold(), level))
    codes = np.r_[pd.Index(order).get_indexer(merged), -1][spellings.get_indexer(text)]
    return pd.Series(pd.Categorical.from_codes(codes, order), column.index), len(spellings) - len(order)


def rename_levels(column: pd.Series, names: Mapping[Any, str]) -> pd.Series:
    """A categorical with new names for its levels, in their order. Levels may come to share one."""
    return column.astype(object).map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))
