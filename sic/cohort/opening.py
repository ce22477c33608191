"""Any supported file becomes a sheet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sic.cohort.delimited import read_delimited
from sic.cohort.header import column_names
from sic.cohort.numbers import decimal_mark
from sic.cohort.sheet import Sheet, row_list
from sic.cohort.spelling import counted
from sic.cohort.typed import read_parquet, read_workbook
from sic.data import listing
from sic.limits import check_size

WORKBOOK = re.compile(r"(.*\.(?:xlsx|xlsm|xlsb|xls|ods))(?:#([^/\\]+))?", re.IGNORECASE)
SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|mean|median)\s*:?", re.IGNORECASE)


def file_of(location: str | Path) -> Path:
    """The file itself, without the `#sheet` that may follow a workbook's name."""
    workbook = WORKBOOK.fullmatch(str(location))
    return Path(workbook[1] if workbook else location)


def open_sheet(
    location: str | Path, wanted: Sequence[str], encoding: str | None = None, decimal: str | None = None
) -> Sheet:
    """Read the table whose header has the `wanted` columns."""
    path = file_of(location)
    check_size(0, 0, path.name, path.stat().st_size)
    if workbook := WORKBOOK.fullmatch(str(location)):
        header, columns, rows = read_workbook(path, workbook[2], wanted)
    elif path.suffix.lower() in {".parquet", ".pq"}:
        header, columns, rows = read_parquet(path)
    else:
        header, columns, rows = read_delimited(path, wanted, encoding)
    names, unnamed = column_names(header, path.name)
    cells = {
        name: column for name, column in zip(names, columns) if not (name in unnamed and _blank(column).all())
    }
    sheet = Sheet(path.name, cells, rows, header.separator, decimal, unnamed)
    if len(absent := [name for name in wanted if not sheet.matches(name)]) > 1:
        present = listing(map(repr, names), most=30)
        raise ValueError(
            f"{path.name} has no columns {listing(map(repr, absent))}. Its columns are {present}."
        )
    sheet.names(absent)
    if header.row > 1:
        sheet.remarks.append(f"{path.name}: the header is in row {header.row}; what is above it is not read.")
    sheet = _without_empty_rows(sheet, header.row)
    _refuse_summary_row(sheet)
    return replace(sheet, decimal=decimal_mark(sheet)) if header.separator and not decimal else sheet


def _blank(cells: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_string(cells.type):
        return pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True).to_numpy()
    return cells.is_null(nan_is_null=True).to_numpy()


def _without_empty_rows(sheet: Sheet, header_row: int) -> Sheet:
    empty = np.arange(len(sheet))
    for cells in sheet.cells.values():
        if not len(empty := empty[_blank(cells.take(empty))]):
            break
    keep = np.ones(len(sheet), bool)
    keep[empty] = False
    sheet = sheet.filter(keep)
    if not len(sheet):
        raise ValueError(f"{sheet.source} has a header but no rows below it.")
    if len(gaps := np.setdiff1d(np.arange(header_row + 1, sheet.rows[-1]), sheet.rows, assume_unique=True)):
        sheet.remarks.append(f"{sheet.source}: skipped {counted(len(gaps), 'empty row')} ({row_list(gaps)}).")
    return replace(sheet, skipped=gaps.tolist())


def _refuse_summary_row(sheet: Sheet) -> None:
    """A line of totals would pass for a patient. "Total" can also be a label, but then it recurs."""
    for name, cells in sheet.cells.items():
        if (last := cells[-1].as_py()) in (None, ""):
            continue
        if len(sheet) > 1 and SUMMARY.fullmatch(str(last).strip()):
            column = sheet.column(name)
            codes, texts = column.distinct
            summary = codes == codes[-1]
            if summary.sum() == 1 and (len(texts) > len(sheet) / 2 or len(texts) > 10):
                raise ValueError(f"{column.holding(summary)} Remove that row if it sums up the others.")
        return
