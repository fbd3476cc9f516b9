"""Read the paper's values from ``data/published``, where each is typed once, as printed."""

import re
from collections.abc import Hashable
from pathlib import Path

import pandas as pd

from sabn_lib.errors import InputError
from sabn_lib.ledger.verdicts import FLAGS, KINDS, members
from sabn_lib.sources import book_sources

NUMBER = r"(?:[<>]=?)?[+-]?\d*\.?\d+(?:e-?\d+)?"
REPRINT = "reprint"  # the kind of a value that the paper prints a second time


def read_published(root: Path | None = None) -> pd.DataFrame:
    """Every published value, with the columns ``item``, ``key``, ``published`` (text) and ``kind``."""
    files = sorted(((root or book_sources()) / "data" / "published").glob("*.csv"))
    tables = [pd.read_csv(file, dtype=str, keep_default_na=False, comment="#") for file in files]
    values = pd.concat(tables, ignore_index=True)[["item", "key", "published", "kind"]]
    is_flag = values.kind == "statement"
    readable = values.published.isin(FLAGS).where(is_flag, values.published.str.fullmatch(NUMBER))
    readable |= values.kind.isin(["blanket", REPRINT])
    for fault, rows in {
        "is typed twice": values.duplicated(["item", "key"]),
        f"has a kind other than {', '.join([*KINDS, REPRINT])}": ~values.kind.isin([*KINDS, REPRINT]),
        "should be yes or no for a statement, and otherwise a number or a bound": ~readable,
    }.items():
        if rows.any():
            first = values[rows].iloc[0]
            raise InputError(f"In data/published, {first['item']}, {first.key!r} {fault}.")
    return values


def values_to_compare(root: Path | None = None) -> pd.DataFrame:
    """The published values that the ledger counts: each once, so not the reprints."""
    values = read_published(root)
    return values[values.kind != REPRINT].reset_index(drop=True)


def printed(item: str) -> pd.Series:
    """The values of one item, such as "Table 7", by key and as the text that the paper prints."""
    values = read_published()
    if item not in set(values["item"]):
        raise InputError(f"data/published holds nothing for {item!r}.")
    return values[values["item"] == item].set_index("key").published.rename(item)


def published(item: str) -> pd.Series:
    """The values of one item by key: numbers, or true and false. A bound or a blanket stays text."""
    return printed(item).map(_parse)


def published_blanket(item: str, cohort: str, column: str) -> list[str]:
    """The features in one of the paper's blankets, as in ``("Table 2", "surgical", "SA-BN")``."""
    listed = printed(item).get(key_text((cohort, column)))
    if listed is None:
        raise InputError(f"{item} has no column {column!r} for the cohort {cohort!r}.")
    return members(listed)


def key_text(key: Hashable) -> str:
    """A key as ``data/published`` has it: the parts of a tuple, however nested, joined with " / "."""
    return " / ".join(filter(None, map(key_text, key))) if isinstance(key, tuple) else str(key)


def _parse(text: str) -> bool | int | float | str:
    if text.startswith(("<", ">")) or not re.fullmatch(NUMBER, text):
        return FLAGS.get(text, text)
    return int(text) if text.isdigit() else float(text)
