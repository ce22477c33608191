"""Numbers as people write them: with either decimal mark, grouped thousands and words for missing."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sic.cohort.sheet import Column, Sheet, among
from sic.cohort.spelling import MISSING_VALUES, label_key

_SPACES = " '’\u00a0\u2009\u202f"
_GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
_NUMBER = {
    mark: rf"^[-+−]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}
_MISSING = pc.SetLookupOptions(
    pa.array({case(word) for word in MISSING_VALUES for case in (str.lower, str.upper, str.capitalize)})
)
BOUND = r"^[<>≤≥]=? *"
_NULL = pa.scalar(None, pa.string())


def read_numbers(column: Column, missing: Sequence[str] = ()) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number or NaN, and a mask of the cells that are neither a number nor missing.

    `missing` holds the user's own codes for a missing value.
    """
    values = _plain_numbers(column)
    values, stray = _spelled_numbers(column) if values is None else (values, np.zeros(len(values), bool))
    stray |= np.isinf(values)
    if missing:
        keys = set(map(label_key, missing))
        coded = np.isin(
            values, [float(key) for key in keys if key.removeprefix("-").replace(".", "", 1).isdecimal()]
        )
        if stray.any():
            texts = [text for text in column.values_in(stray) if label_key(text) in keys]
            coded |= pc.is_in(column.text, pa.array(texts, pa.string())).to_numpy()
        values, stray = np.where(coded, np.nan, values), stray & ~coded
    return values, stray


def only_numbers(column: Column, advice: str, missing: Sequence[str] = ()) -> np.ndarray:
    """Each cell's number or NaN. Any other text is refused, with the advice."""
    values, stray = read_numbers(column, missing)
    if stray.any():
        raise ValueError(f"{column.holding(stray)} {advice}")
    return values


def without_bounds(column: Column, missing: Sequence[str]) -> Column:
    """The column with `<5` as 5, if that makes numbers of it. The order of the values is kept."""
    if not pa.types.is_string(column.cells.type):
        return column
    bounded = pc.match_substring_regex(column.text, BOUND).fill_null(False).to_numpy()
    if not bounded.any() or not (bounded := bounded & read_numbers(column, missing)[1]).any():
        return column
    cells = pc.if_else(bounded, pc.replace_substring_regex(column.text, BOUND, ""), column.text)
    plain = column.rewritten(cells)
    if read_numbers(plain, missing)[1][bounded].any():
        return column
    column.sheet.remarks.append(f"{column.holding(bounded)} The bound is used as the value.")
    return plain


def decimal_mark(sheet: Sheet) -> str | None:
    """The mark of the numbers at the top of the file that can be read in one way only, if they agree."""
    top = pa.chunked_array(
        chunk for cells in islice(sheet.cells.values(), 200) for chunk in cells[:500].chunks
    )
    point, comma = (_is_number(pc.utf8_trim_whitespace(top).drop_null(), mark) for mark in ".,")
    marks = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return marks[0] if len(marks) == 1 else None


def _point_is_decimal(sheet: Sheet) -> bool:
    """Whether `1.234` is safely a fraction. Files with semicolons come from places where it may not be."""
    return sheet.decimal == "." or (sheet.decimal is None and sheet.separator != ";")


def _plain_numbers(column: Column) -> np.ndarray | None:
    """The quick way, without regular expressions, for columns that hold no surprise."""
    if not pa.types.is_string(column.cells.type):
        return column.cells.to_numpy().astype(float, copy=False)
    if _point_is_decimal(column.sheet) and (values := _cast(column.cells)) is not None:
        return values
    text = pc.utf8_trim_whitespace(column.cells)
    text = pc.if_else(pc.is_in(text, options=_MISSING), _NULL, text)
    if not _point_is_decimal(column.sheet) and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    return _cast(pc.replace_substring(text, ",", ".") if column.sheet.decimal == "," else text)


def _cast(text: pa.ChunkedArray) -> np.ndarray | None:
    try:
        if len(text) > 1000:  # Arrow words an error for every cell before it gives up
            text[:100].cast(pa.float64())
        return text.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _spelled_numbers(column: Column) -> tuple[np.ndarray, np.ndarray]:
    codes, texts = column.distinct
    absent, true, false = (
        among(texts, spellings) for spellings in (MISSING_VALUES, ["true", "1"], ["false", "0"])
    )
    if (absent | true | false).all():
        return np.select([true, false], [1.0, 0.0], np.nan)[codes], np.zeros(len(codes), bool)
    point, comma = (_numbers_with(texts, mark) for mark in ".,")
    lead = np.isfinite(point[codes]).sum() - np.isfinite(comma[codes]).sum()
    values = point if lead > 0 or (lead == 0 and column.sheet.decimal != ",") else comma
    stray = np.isnan(values) & ~absent
    if lead == 0 and column.sheet.decimal is None and not stray.any():
        two_ways = (
            np.abs(point) > np.abs(comma) if _point_is_decimal(column.sheet) else np.abs(point - comma) > 0
        )
        if two_ways.any():
            raise ValueError(
                f"{column.holding(two_ways[codes])} The mark could start decimals or group thousands. "
                "Name the file's decimal mark: --decimal . or --decimal ,"
            )
    return values[codes], stray[codes]


def _is_number(texts: pa.Array | pa.ChunkedArray, mark: str) -> np.ndarray:
    return pc.match_substring_regex(texts, _NUMBER[mark]).to_numpy(zero_copy_only=False)


def _numbers_with(texts: pa.Array, mark: str) -> np.ndarray:
    digits = pc.replace_substring_regex(
        pc.if_else(_is_number(texts, mark), texts, _NULL), _GROUPING[mark], ""
    )
    digits = pc.replace_substring(pc.replace_substring(digits, mark, "."), "−", "-")
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
