"""Find the table in a file. Its index holds the row numbers that the user sees in the file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from sabn_lib.encoding import MOST_ROWS, check_size
from sabn_lib.errors import InputError
from sabn_lib.intake.cells import apply_labels, as_cells
from sabn_lib.intake.columns import name_columns, name_key, quote
from sabn_lib.intake.findings import Findings, option
from sabn_lib.intake.text import HEADER_WITHIN, Source, find_header, open_text, read_as_utf8

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The format, as pyreadstat's readers are named, of each suffix.
STATISTICAL = {".dta": "dta", ".sas7bdat": "sas7bdat", ".sav": "sav", ".xpt": "xport", ".zsav": "sav"}


def open_table(
    path: Path, wanted: Sequence[str], sheet: str | None, encoding: str | None, findings: Findings
) -> tuple[list[str], Callable[[list[str]], pd.DataFrame]]:
    """The names in the header, which is the row that holds the ``wanted`` ones, and a reader of columns."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    suffix = path.suffix.lower()
    with _naming_damage(path), path.open("rb") as file:
        if suffix in STATISTICAL:
            header, load = _open_statistical(path, STATISTICAL[suffix], encoding)
        elif suffix in (".parquet", ".pq"):
            header, load = _open_parquet(path)
        elif suffix != ".zip" and file.read(4) in WORKBOOK_MARKS:  # many an ".xls" is text
            header, load = _open_workbook(path, wanted, sheet)
        else:
            header, load = open_text(read_as_utf8(path, encoding, findings), wanted, findings)
    names = name_columns(header)
    if not names:
        raise InputError(f"{path.name} is empty.")

    def read(chosen: list[str]) -> pd.DataFrame:
        with _naming_damage(path):
            table = load([names.index(name) for name in chosen]).set_axis(chosen, axis=1)
        check_size(len(table), 0)
        return pd.DataFrame({name: as_cells(column) for name, column in table.items()})

    return names, read


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        advice = option("encoding", "cp1252")
        raise InputError(f"{path.name} cannot be decoded. Name its encoding, as in {advice}") from error
    except Exception as error:  # each format's reader has its own exceptions for a damaged file
        raise InputError(f"{path.name} cannot be read: {error}") from error


def _open_statistical(path: Path, kind: str, encoding: str | None) -> Source:
    import pyreadstat  # slow to import, and most files are text

    read = partial(getattr(pyreadstat, f"read_{kind}"), path, encoding=encoding)
    header = read(metadataonly=True)[1].column_names

    def load(positions: list[int]) -> pd.DataFrame:
        table, meta = read(usecols=[header[at] for at in positions], row_limit=MOST_ROWS + 1)
        for name in meta.variable_value_labels.keys() & set(table):
            table[name] = apply_labels(table[name], meta.variable_value_labels[name])
        return table[[header[at] for at in positions]].set_axis(table.index + 1)

    return header, load


def _open_parquet(path: Path) -> Source:
    from pyarrow import parquet  # likewise

    check_size(parquet.read_metadata(path).num_rows, 0)
    header = [name for name in parquet.read_schema(path).names if not name.startswith("__index_level_")]

    def load(positions: list[int]) -> pd.DataFrame:
        table = parquet.read_table(path, columns=[header[at] for at in positions])
        return table.to_pandas(ignore_metadata=True).set_axis(range(1, len(table) + 1))

    return header, load


def _open_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Source:
    read = partial(pd.read_excel, path, header=None, dtype=object, keep_default_na=False)
    tops = read(sheet_name=None, nrows=HEADER_WITHIN)
    names = [name for name in tops if sheet is None or name_key(name) == name_key(sheet)]
    if not names:
        raise InputError(f"There is no sheet {sheet!r}. The sheets are {quote(list(tops), 20)}.")
    headers = {name: find_header(tops[name].to_numpy(), wanted) for name in names}
    suitable = [name for name in names if headers[name][0][0] == len(wanted)]
    if len(suitable) > 1:
        raise InputError(
            f"The sheets {quote(suitable)} all have these columns. Choose with {option('sheet')}"
        )
    best = max(names, key=lambda name: headers[name][0])
    _, position, header = headers[best]
    return header, lambda at: read(sheet_name=best).iloc[position + 1 :, at].rename(index=lambda row: row + 1)
