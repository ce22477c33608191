"""Dates, read in one spelling per column and never by a guess between day and month."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sic.cohort.numbers import read_numbers
from sic.cohort.sheet import Column, among
from sic.cohort.spelling import MISSING_VALUES

# For dates whose marks have all become "/" and whose month names have three letters.
FORMATS = (
    *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    *("%d/%b/%Y", "%b/%d/%Y", "%Y/%b/%d", "%d/%b/%y", "%d%b%Y", "%d%b%y"),
)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = (
    r"(?i)^(\d{1,4}[-/.] ?\d\d?[-/.] ?(\d\d|\d{4})|\d{4}[-/.]\d\d?[-/.]\d|(19|20)\d\d-[01]\d"
    rf"|(\d{{1,4}}\w{{0,2}}[-/. ]*)?({_MONTH})[a-z]*[-/., ]*\d+\w{{0,2}}([-/., ]+\d+)?)($|[ T:,]+\d)"
)
_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:[ T:,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[-+]\d\d:?(?:\d\d)?)?)?$"
)


def looks_like_dates(column: Column) -> bool:
    """Whether most of the different texts in a column are dates."""
    texts = column.distinct[1][:1000]
    texts = texts.filter(~among(texts, MISSING_VALUES))
    return len(texts) > 0 and pc.mean(pc.match_substring_regex(texts, _DATE)).as_py() >= 0.5


def read_dates(columns: Sequence[Column], date_format: str | None) -> list[np.ndarray]:
    """Days since one origin, NaN where missing. A cell in any column can settle the order for the others."""
    if (serials := _serial_numbers(columns)) is not None:
        return serials
    readings = [_readings(column, date_format) for column in columns]
    # Formats that fit every column to which they might apply.
    ruled_out = {
        form for found in readings for form in FORMATS if form not in found and _rivals(form) & set(found)
    }
    days = []
    for column, found in zip(columns, readings):
        (form, first), *others = [item for item in found.items() if item[0] not in ruled_out] or found.items()
        for rival, other in others:
            if (differ := np.abs(first - other) > 0).any():
                mark = re.findall(r"[-/. ]", column.values_in(differ)[0])[0]
                choices = " or ".join(f"--date-format '{name.replace('/', mark)}'" for name in (form, rival))
                raise ValueError(
                    f"{column.holding(differ)} No date shows which part is the day. "
                    f"Give {choices} (%d is the day, %m the month)."
                )
        days.append(first)
    return days


def _rivals(form: str) -> set[str]:
    return next((set(group) for group in (FORMATS[1:3], FORMATS[3:6]) if form in group), set())


def _serial_numbers(columns: Sequence[Column]) -> list[np.ndarray] | None:
    """Spreadsheets count days. Five digits span 1927 to 2173, and cannot be years or ages."""
    serials = []
    for column in columns:
        if looks_like_dates(column):
            return None
        days, stray = read_numbers(column)
        if stray.any() or ((days < 10_000) | (days >= 100_000)).any():
            return None
        serials.append(days)
    columns[0].sheet.remarks.append(
        f"{columns[0].sheet.source}: the dates are numbers, read as counts of days."
    )
    return serials


def _readings(column: Column, date_format: str | None) -> dict[str, np.ndarray]:
    """Each row's day under every format that fits the whole column."""
    codes, texts = column.distinct
    present = ~among(texts, MISSING_VALUES)
    if not present.any():
        return {"empty": np.full(len(codes), np.nan)}
    parts = pc.extract_regex(pc.replace_substring(texts, "\n", " "), _CLOCK)
    calendar, clock = parts.field("day").dictionary_encode(), _day_fraction(parts)
    day_codes, standard = calendar.indices.to_numpy(), _standardised(calendar.dictionary)
    tried = {form: _days(standard, form)[day_codes] + clock for form in FORMATS}
    if date_format:
        given = _days(calendar.dictionary, date_format)[day_codes] + clock
        given = given if np.isfinite(given).any() else _days(texts, date_format)
        if np.isfinite(given).any():  # or else the column is written otherwise, as true Excel dates are
            tried = {date_format: given}
    fitting = {form: days[codes] for form, days in tried.items() if np.isfinite(days[present]).all()}
    if not fitting:
        likeliest = max(tried.values(), key=lambda days: np.isfinite(days[codes]).sum())
        advice = (
            "That is not a date, or is not written like the column's other dates."
            if np.isfinite(likeliest).any()
            else "If those are dates, give a --date-format such as '%d/%m/%Y'. A duration goes in --time."
        )
        raise ValueError(f"{column.holding((np.isnan(likeliest) & present)[codes])} {advice}")
    return fitting


def _standardised(texts: pa.Array) -> pa.Array:
    for pattern, replacement in (
        (r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3"),
        (r"(\d)(st|nd|rd|th)\b", r"\1"),
        (rf"(?i)({_MONTH})[a-z]*", r"\1"),
        (r"[-/., ]+", "/"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _days(texts: pa.Array, form: str) -> np.ndarray:
    moments = pd.to_datetime(texts.to_numpy(zero_copy_only=False), format=form, errors="coerce", utc=True)
    return ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy()


def _day_fraction(parts: pa.StructArray) -> np.ndarray:
    hour, minute, second = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    half = pc.utf8_lower(parts.field("half")).to_numpy(zero_copy_only=False)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    return (hour + minute / 60 + second / 3600) / 24
