"""CSV and TSV files."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from sic.cohort.header import SEARCHED_ROWS, Header, find_header
from sic.cohort.sheet import row_list
from sic.cohort.spelling import counted
from sic.limits import MAX_FILE_BYTES, check_size

SEPARATORS = ",;\t|"


def read_delimited(
    path: Path, wanted: Sequence[str], encoding: str | None
) -> tuple[Header, list[pa.ChunkedArray], np.ndarray]:
    """The header, the columns below it as text, and their row numbers."""
    try:
        with path.open(encoding=encoding or "utf-8-sig") as file:
            lines = list(islice(file, SEARCHED_ROWS))
            if (header := find_header(_candidates(lines), wanted, path.name)) is None:
                raise ValueError(f"{path.name} is empty.")
            body = bytearray("".join(lines[header.lines_read :]).encode())
            n_lines = len(lines) - header.lines_read
            while chunk := file.read(2**22):
                body += chunk.encode()
                n_lines += chunk.count("\n")
                check_size(n_lines, len(header.cells), path.name, len(body))
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8', .xlsx or Parquet, "
            "or name its encoding, such as --encoding cp1252 (Western Windows) or --encoding utf-16."
        ) from None
    if header.shortfall(wanted):  # the caller is about to name the absent columns, which is the first problem
        return header, *_parse(b"\n", header, path.name)
    if not body.endswith(b"\n"):
        body += b"\n"
    columns, rows = _parse(body, header, path.name)
    if body.count(b"\n") > len(rows):  # some cell has a line break
        _refuse_swallowed_rows(columns, rows, header, path.name)
    return header, columns, rows


def _candidates(lines: list[str]) -> Iterator[Header]:
    csv.field_size_limit(MAX_FILE_BYTES)  # under the wrong separator a wide row is one field
    readers = {mark: csv.reader(lines, delimiter=mark, skipinitialspace=True) for mark in SEPARATORS}
    for row in range(1, len(lines) + 1):
        for separator, reader in readers.items():
            yield Header(next(reader, []), row, separator, reader.line_num)


def _parse(body: bytes | bytearray, header: Header, source: str) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    blank: list[int] = []
    ragged: list[arrow_csv.InvalidRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f" \t\x1a{header.separator}"):
            ragged.append(row)
        else:
            blank.append(row.number - 1)
        return "skip" if len(ragged) <= 5 else "error"

    names = list(map(str, range(len(header.cells))))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            # With threads Arrow does not number the rows. Small blocks make wide tables slow.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise ValueError(f"{source} cannot be read as a table: {error}") from None
    if ragged:
        first, *others = (header.row + row.number for row in ragged[:5])
        raise ValueError(
            f"{source}: row {first} has {counted(ragged[0].actual_columns, 'field')}, "
            f"but the header in row {header.row} has {len(names)}"
            f"{f' (see also {row_list(others)})' if others else ''}. Look for a line that is cut off or is "
            f"no patient, a stray quotation mark, or a {header.separator!r} inside a value without quotes."
        )
    return table.columns, header.row + 1 + np.delete(np.arange(len(table) + len(blank)), blank)


def _refuse_swallowed_rows(
    columns: list[pa.ChunkedArray], rows: np.ndarray, header: Header, source: str
) -> None:
    """A quotation mark that is never closed makes the following rows part of one cell."""
    cells = pa.chunked_array(chunk for column in columns for chunk in column.chunks)
    lines, separators = (
        pc.count_substring_regex(cells, r"\n[^\n]"),
        pc.count_substring(cells, header.separator),
    )
    found = pc.and_(pc.greater(lines, 0), pc.greater_equal(separators, pc.multiply(lines, len(columns) - 1)))
    if (first := pc.index(found, True).as_py()) >= 0:
        position, row = divmod(first, len(rows))
        raise ValueError(
            f"{source}: column {header.cells[position]!r} has a quotation mark in row {rows[row]} that is "
            "not closed, so the rows below it have become part of that cell. Close it or remove it."
        )
