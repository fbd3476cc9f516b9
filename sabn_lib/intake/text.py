"""Read delimited text, and find the header among the rows of text or of a sheet."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import chardet
import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle
from pyarrow import csv as arrow_csv

from sabn_lib.encoding import check_size, list_rows
from sabn_lib.errors import InputError
from sabn_lib.intake.cells import TEXT
from sabn_lib.intake.columns import name_key, tidy
from sabn_lib.intake.findings import Findings

Source = tuple[Sequence[object], Callable[[list[int]], pd.DataFrame]]  # a header; its columns by position
HEADER_WITHIN = 200  # rows
BLOCK = 1 << 24  # bytes, which no row may exceed
GUESSED = "The file does not say how its text is encoded, and was read as {}."


def find_header(rows: Iterable[Sequence[object]], wanted: Sequence[str]) -> tuple[tuple, int, list[str]]:
    """How well the likeliest header fits, the position of its last row, and its cells."""
    keys, above = set(map(name_key, wanted)), list[str]()
    found: list[tuple[tuple, int, list[str]]] = [((0, False, 0), 0, [])]
    for position, row in enumerate(rows):
        own = cells = ["" if pd.isna(cell) else str(cell).strip() for cell in row]
        # A header of two rows has gaps in its second, which the first fills.
        if any(own) and not any(map(str.isdigit, own)):
            cells = [low or high for low, high in zip_longest(own, above[: len(own)], fillvalue="")]
        words = [name_key(cell) for cell in cells if re.search(r"[^\W\d]|[%#]", cell) or cell in keys]
        is_a_row = sum(map(bool, own)) > 1 and not own[0].startswith("#")
        found.append(((len(keys.intersection(words)), is_a_row, len(words)), position, cells))
        above = own if is_a_row else []
        if len(own) * position > 100_000:  # so wide a table has shown its header by now
            break
    return max(found, key=lambda header: header[0])


def read_as_utf8(path: Path, encoding: str | None, findings: Findings) -> bytes:
    """The file's text, unpacked if its name says that it is compressed."""
    with get_handle(path, "rb", compression="infer", is_text=False) as handles:
        raw = handles.handle.read()
    check_size((raw.count(b"\n") or raw.count(b"\r")) - HEADER_WITHIN, 0)
    if encoding is None:
        guess = chardet.detect(raw, max_bytes=len(raw) + 1, encoding_era=chardet.EncodingEra.MODERN_WEB)
        if (encoding := guess["encoding"]) is None:
            raise InputError(f"{path.name} is not text. Save it as CSV, Excel, Parquet, SAS, SPSS or Stata.")
        if not raw.isascii() and "utf" not in encoding.lower():
            findings.guessed_encoding = encoding
            findings.notes.append(GUESSED.format(encoding))
    return raw.decode(encoding).removeprefix("\ufeff").encode()


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def open_text(text: bytes, wanted: Sequence[str], findings: Findings) -> Source:
    """Take the separator under which some row holds the ``wanted`` names."""
    top = text[:BLOCK].splitlines(keepends=True)[:HEADER_WITHIN]
    lines = [line.decode(errors="replace") for line in top]
    headers = {}
    for mark in "\t;,| ":
        with suppress(csv.Error):  # a cell of enormous length: this is not the separator
            headers[mark] = find_header(_split(lines, mark), wanted)
    if not headers:
        raise InputError("The first rows hold a cell of enormous length. Is a quotation mark left open?")
    # A title has spaces too, so they separate cells only if nothing else finds the names.
    separator = max(headers, key=lambda mark: (headers[mark][0][0], mark != " ", headers[mark][0]))
    _, position, header = headers[separator]
    rows = _split(lines, separator)
    list(islice(rows, position + 1))
    body = text[len(b"".join(top[: rows.line_num])) :]
    first: list[str] = next(rows, [])
    if len(first) == len(header) + 1 and first[0] == "1" and first[-1].strip():
        header.insert(0, "")  # R writes row numbers without a name for them
    if b"  " in body or b' "' in body:  # Arrow cannot skip the spaces that pad a cell
        padding = r"(?m)^ +|(?<= ) +" if separator == " " else f'(?<=[{separator}]) +(?=")'
        body = re.sub(padding.encode(), b"", body)
    return header, partial(_read_rows, body, separator, header, position + 1, findings)


def _read_rows(
    body: bytes, separator: str, header: list[str], skipped: int, findings: Findings, positions: list[int]
) -> pd.DataFrame:
    odd: dict[int, list[str]] = {}  # the rows with more or fewer cells than the header

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        cells: list[str] = next(_split([row.text[: csv.field_size_limit()]], separator), [])
        is_comment = row.text.startswith("#") and len(cells) < len(header)
        odd[skipped + row.number] = [] if is_comment else cells
        return "skip"

    names = list(map(str, range(len(header))))
    used = [names[at] for at in positions]
    parsing = {"delimiter": separator, "newlines_in_values": True, "ignore_empty_lines": False}
    table = arrow_csv.read_csv(
        pa.BufferReader(body or b"\n"),
        arrow_csv.ReadOptions(use_threads=False, block_size=BLOCK, column_names=names),
        arrow_csv.ParseOptions(**parsing, invalid_row_handler=set_aside),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(used, pa.string()), include_columns=used),
    ).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    table.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(table) + len(odd)).drop(list(odd))
    odd = {row: cells for row, cells in odd.items() if tidy("".join(cells))}
    width = max((at + 1 for at, name in enumerate(header) if name), default=0)
    if b'"' in body:
        _refuse_open_quotes(table, odd, separator, width)
    ragged = [row for row in odd if len(odd[row]) < width or tidy("".join(odd[row][len(header) :]))]
    if ragged:
        findings.problem(
            f"Row {ragged[0]} has {len(odd[ragged[0]])} cells, but the header has {width}. Complete or "
            f"delete rows {list_rows(pd.Index(ragged))}, and put quotation marks around any cell that holds "
            f"{separator!r}."
        )
    padded = pd.DataFrame.from_dict(odd, orient="index").drop(ragged).rename(columns=str)
    if padded.empty:
        return table
    return pd.concat([table, padded.reindex(columns=used).astype(TEXT)]).sort_index()


def _refuse_open_quotes(table: pd.DataFrame, odd: dict[int, list[str]], separator: str, width: int) -> None:
    """A cell may have several lines, but none that is a whole row."""
    a_row = rf"[\r\n]([^{separator}\r\n]*[{separator}]){{{min(max(width - 1, 1), 50)}}}"
    rows = [row for row, cells in odd.items() if any(re.search(a_row, cell) for cell in cells)]
    rows += [row for _, column in table.items() for row in column.index[column.str.count(a_row) > 0]]
    if rows:
        raise InputError(f"Row {min(rows)} opens a quotation mark that swallows the next rows. Close it.")
