"""Excel and Parquet files. Numbers stay numbers; the rest becomes the text that a CSV file would hold."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sic.cohort.header import SEARCHED_ROWS, Header, find_header
from sic.cohort.spelling import name_key
from sic.data import listing
from sic.limits import check_size


def read_workbook(
    path: Path, sheet: str | None, wanted: Sequence[str]
) -> tuple[Header, list[pa.ChunkedArray], np.ndarray]:
    """The header, columns and row numbers of the named sheet, or of the one that has the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            names = [name for name in workbook.sheet_names if not sheet or name_key(name) == name_key(sheet)]
            if not names:
                present = listing(map(repr, workbook.sheet_names), most=20)
                raise ValueError(f"{path.name} has no sheet {sheet!r}. Its sheets are {present}.")
            for name in names:
                cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
                check_size(cells.total_height, cells.total_width, path.name)
                top = cells.to_python(skip_empty_area=False, nrows=SEARCHED_ROWS)
                candidates = (Header(list(map(_text, row)), number) for number, row in enumerate(top, 1))
                if header := find_header(candidates, wanted, path.name):
                    tables[name] = header, cells
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as an Excel workbook: {error}") from None
    if not tables:
        raise ValueError(f"{path.name} is empty.")
    shortfalls = {name: header.shortfall(wanted) for name, (header, _) in tables.items()}
    if len(fitting := [name for name in tables if not shortfalls[name]]) > 1:
        raise ValueError(
            f"{path.name}: the sheets {listing(map(repr, fitting))} all have the columns needed. "
            f'Name one after the file, as in "{path.name}#{fitting[0]}".'
        )
    header, cells = tables[min(tables, key=shortfalls.__getitem__)]
    grid = np.array(cells.to_python(skip_empty_area=False), dtype=object)[header.row :]
    grid[grid == ""] = None
    return header, [_workbook_column(column) for column in grid.T], header.row + 1 + np.arange(len(grid))


def _workbook_column(cells: np.ndarray) -> pa.ChunkedArray:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        return pa.chunked_array([pa.array(cells.astype(float), from_pandas=True)])
    return pa.chunked_array([pa.array(cells if kinds == {str} else list(map(_text, cells)), pa.string())])


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_parquet(path: Path) -> tuple[Header, list[pa.ChunkedArray], np.ndarray]:
    """The column names, the columns, and row numbers that count the names as row 1."""
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns, path.name)
            table = file.read()
    except pa.ArrowException as error:
        raise ValueError(f"{path.name} cannot be read as Parquet: {error}") from None
    return Header(table.column_names, 1), list(map(_parquet_column, table.columns)), 2 + np.arange(len(table))


def _parquet_column(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells
    if pa.types.is_decimal(cells.type):
        return cells.cast(pa.float64())
    if pa.types.is_duration(cells.type):  # as a bare number its unit would be lost
        seconds = cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
        return pc.binary_join_element_wise(pc.divide(seconds, 86_400.0).cast(pa.string()), "days", " ")
    if pa.types.is_timestamp(cells.type):
        cells = cells.cast(pa.timestamp("s"), safe=False)
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # lists, records and images hold no value that a model can use
        return pa.chunked_array([pa.nulls(len(cells), pa.string())])
