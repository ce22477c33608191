"""What each column of a cohort is: a number, a category, or something to leave out."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from sic.cohort import screening
from sic.cohort.dates import looks_like_dates
from sic.cohort.labels import read_labels
from sic.cohort.numbers import BOUND, read_numbers, without_bounds
from sic.cohort.sheet import Column, missing_remark
from sic.cohort.spelling import counted
from sic.data import listing

MOST_LEVELS = 1000
_QUANTITY = r"^[<>≤≥=~$€£¥ ]*-?\d[\d.,]* ?[^\d\s]{0,8}$"  # 4.2, <5, 70 kg, 45%
_PLACEHOLDERS = {-9999.0, -999.0, -99.0, 999.0, 9999.0, 99999.0}


@dataclass(frozen=True)
class Verdict:
    """A column's values and role, or no values and the reason. `gaps` describes what is missing."""

    text: str
    values: np.ndarray | None = None
    gaps: str = ""


@dataclass(frozen=True)
class Judge:
    """Decides on columns. `missing` holds the user's own codes for a missing value."""

    leaks: screening.LeakScreen
    missing: Sequence[str]
    read_bounds: bool

    def verdict(self, column: Column, chosen: bool, categorical: bool) -> Verdict:
        """A column that the user has `chosen` is not second-guessed as an identifier or a leak."""
        if not chosen and column.name in column.sheet.unnamed:
            return Verdict("it has no name")
        # Such a column names a site or a surgeon, and its numbers have no order.
        categorical |= not chosen and screening.named_as_identifier(column.name)
        if not categorical:
            values, stray = read_numbers(column, self.missing)
            if self.read_bounds and stray.any() and _is_numeric(column, values, stray):
                column = without_bounds(column, self.missing)
                values, stray = read_numbers(column, self.missing)
            if not stray.any():
                return self._numbers(column, values, chosen)
        if looks_like_dates(column):
            return Verdict(screening.DATE)
        if not categorical and _is_numeric(column, values, stray):
            raise ValueError(_stray_message(column, stray))
        return self._categories(column, chosen)

    def _numbers(self, column: Column, values: np.ndarray, chosen: bool) -> Verdict:
        missing = np.isnan(values)
        if missing.all():
            return Verdict("empty")
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if low == high and not missing.any():
            return Verdict("constant")
        if high >= 10_000 and screening.numbers_are_dates(column.name, values):
            return Verdict(screening.DATE)
        if not chosen and (leak := self.leaks.reason(values, categorical=False)):
            return Verdict(leak)
        if not chosen and screening.numbers_are_serial(values[~missing]):
            return Verdict(screening.IDENTIFIER)
        for extreme in _PLACEHOLDERS & {low, high}:
            _check_placeholder(column, values, extreme, chosen)
        return Verdict("number", values, missing_remark(column, missing))

    def _categories(self, column: Column, chosen: bool) -> Verdict:
        if not chosen and len(column.distinct[1]) > MOST_LEVELS:
            return Verdict(_kind_of_text(column))
        labels = read_labels(column, self.missing)
        missing, n_levels = labels.codes < 0, len(labels.levels)
        n_present = len(missing) - missing.sum()
        if n_levels == 0:
            return Verdict("empty")
        if n_levels == 1 and not missing.any():
            return Verdict("constant")
        if not chosen and (
            leak := self.leaks.reason(np.where(missing, np.nan, labels.codes), categorical=True)
        ):
            return Verdict(leak if n_levels <= n_present / 2 else _kind_of_text(column))
        if not chosen and (n_levels > max(10, n_present / 2) or n_levels == n_present > 3):
            return Verdict(_kind_of_text(column))
        # Labels stay out of the role, which the report prints: a rare one could point to a patient.
        if labels.merged:
            column.sheet.remarks.append(column.about(f"is read with {listing(labels.merged, most=3)}"))
        if len(labels.lone):
            lone = np.isin(labels.codes, labels.lone)
            column.sheet.remarks.append(f"{column.holding(lone)} No other row has that label: check it.")
        return Verdict(
            f"category with {counted(n_levels, 'level')}", labels.values, missing_remark(column, missing)
        )


def _kind_of_text(column: Column) -> str:
    texts = column.distinct[1]
    if pc.mean(pc.match_substring(texts[:1000], " ")).as_py() >= 0.5:
        return "free text"
    unique = len(texts) > 0.9 * (len(column.sheet) - column.cells.null_count)
    return screening.IDENTIFIER if unique else f"text with {len(texts):,} different values"


def _is_numeric(column: Column, values: np.ndarray, stray: np.ndarray) -> bool:
    """Whether a column is one of numbers in spite of its text, which must not make categories of them."""
    texts = column.distinct[1]
    quantities = pc.sum(pc.match_substring_regex(texts, _QUANTITY)).as_py()
    return np.isfinite(values).sum() >= stray.sum() or quantities > max(10, len(texts) / 2)


def _stray_message(column: Column, stray: np.ndarray) -> str:
    name, first = shlex.quote(column.name), column.values_in(stray)[0][:40]
    bounds = "--read-bounds to use the bound as the value, " if re.match(BOUND, first) else ""
    return (
        f"{column.holding(stray)} It looks like a column of numbers. Correct those cells, or give {bounds}"
        f"--missing {shlex.quote(first)} to count them as missing, --categorical {name} if its values are "
        f"codes, or --exclude {name}."
    )


def _check_placeholder(column: Column, values: np.ndarray, extreme: float, chosen: bool) -> None:
    others = values[np.abs(values - extreme) > 0]
    if not len(others) or np.abs(others - extreme).min() <= np.ptp(others):
        return
    doubt = (
        f"{column.holding(values == extreme)} That is far from the rest. "
        f"If it means unknown, give --missing {extreme:g}."
    )
    if not chosen:
        raise ValueError(f"{doubt} If it is a measurement, name the predictors with --columns.")
    column.sheet.remarks.append(doubt)
