"""Rules that keep any one patient out of the page."""

import numpy as np
import pandas as pd

SMALLEST_CELL = 5
SMALLEST_GROUP = 10  # no estimate, quartile or stretch of a curve rests on fewer patients
OTHER = "Other values"


def count(number: float, total: int | None = None) -> str:
    """A number of patients, with its share of `total` if given. Small numbers are not spelled out."""
    if 0 < number < SMALLEST_CELL:
        return f"<{SMALLEST_CELL}"
    if not (total and number):
        return f"{number:,.0f}"
    if 0 < total - number < SMALLEST_CELL:
        return f"all but <{SMALLEST_CELL}"
    return f"{number:,.0f} ({percent(number / total)})"


def percent(share: float) -> str:
    """A percentage, with a decimal where rounding would hide much of it or of its complement."""
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def rounded(value: float, digits: int = 3) -> str:
    """A measurement to a few significant digits. Whole digits are kept, or years would be lost."""
    whole = len(f"{abs(value):.0f}")
    return np.format_float_positional(value, max(digits, whole), fractional=False, trim="-")


def label(value: object) -> str:
    """A level's name."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def common_levels(column: pd.Series, most: int, least: int = SMALLEST_CELL) -> list:
    """The values that may be named, sorted: at most `most`, each held by `least` patients or more."""
    counts = column.value_counts()
    return sorted(counts[counts >= least].index[:most], key=lambda level: (isinstance(level, str), level))


def inner_range(values: np.ndarray) -> tuple[float, float]:
    """The 5th and 95th percentiles, moved inwards until a few patients lie beyond each."""
    tail = min(max(0.05, SMALLEST_CELL / len(values)), 0.5)
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)


def has_levels(column: pd.Series) -> bool:
    """Whether a column is best shown value by value: a category, or a number with few values."""
    return column.dtype.kind not in "fiu" or column.nunique() <= 5
