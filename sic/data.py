"""Censored tables, and the one place where outcomes are validated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def listing(items: Iterable[Any], most: int = 5) -> str:
    """`3, 8, 9, 12, 20 and 4 more`, for messages."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class OutcomeError(ValueError):
    """Impossible outcomes. `field` is "time", "event" or "entry"; `rows` are positions from 0."""

    def __init__(self, field: str, problem: str, rows: np.ndarray) -> None:
        super().__init__(field, problem, rows)
        self.field, self.problem, self.rows = field, problem, rows

    def __str__(self) -> str:
        return f"'{self.field}' {self.problem} in rows {listing(self.rows)} (counted from 0)."


@dataclass(frozen=True)
class Outcome:
    """Validated follow-up. A row is at risk on `(entry, time]`, or on `[0, time]` if it enters at 0."""

    time: np.ndarray
    cause: np.ndarray  # 0 for censored
    entry: np.ndarray | None = None  # None when every row enters at 0

    @property
    def event(self) -> np.ndarray:
        """Whether any event was seen."""
        return self.cause > 0

    def __len__(self) -> int:
        return len(self.time)


def make_outcome(time: ArrayLike, event: ArrayLike) -> np.ndarray:
    """Build the structured array `y` that estimators and metrics take, as scikit-survival's `Surv` does.

    Parameters
    ----------
    time : array-like of shape (n_rows,)
        Time of the event or of censoring.
    event : array-like of shape (n_rows,)
        Booleans, or 0 for censored and 1, 2, ... for causes.

    Returns
    -------
    ndarray
        Fields `event` (boolean unless some cause is above 1) and `time`.
    """
    outcome = _validated(np.asarray(time), np.asarray(event), None)
    codes = outcome.cause if outcome.cause.max(initial=0) > 1 else outcome.event
    y = np.empty(len(outcome), dtype=[("event", codes.dtype), ("time", float)])
    y["event"], y["time"] = codes, outcome.time
    return y


def check_outcome(y: Any, entry: ArrayLike | None = None, *, competing: bool = False) -> Outcome:
    """Validate a structured array whose first field is the event and whose second is the time."""
    fields = getattr(getattr(y, "dtype", None), "names", None)
    if fields is None or len(fields) != 2:
        raise ValueError(
            "y must be a structured array with an event field and then a time field. "
            "Build it with sic.make_outcome(time, event)."
        )
    event, time = (y[name] for name in fields)
    if fields[0] == "time" or time.dtype == bool:
        event, time = time, event
    outcome = _validated(time, event, entry)
    if not competing and outcome.cause.max(initial=0) > 1:
        raise ValueError(
            f"The event has codes {_count_codes(outcome.cause)}. Which is the event? Pass booleans, such as "
            "`status == 2`, or use CompetingRisksInContext if 0 is censored and the others are causes."
        )
    return outcome


def _validated(time: np.ndarray, event: np.ndarray, entry: ArrayLike | None) -> Outcome:
    if time.ndim != 1 or time.shape != event.shape:
        raise ValueError(
            f"time and event need one value a row; their shapes are {time.shape}, {event.shape}."
        )
    time = _durations("time", time)
    try:
        cause = event.astype(float)
    except (TypeError, ValueError):
        raise ValueError(
            f"The event has codes {_count_codes(event.astype(str))}. Which is the event? "
            "Pass booleans, such as `status == 'dead'`."
        ) from None
    _refuse("event", "is missing", ~np.isfinite(cause))
    _refuse("event", "is not 0 or a positive whole number", (cause < 0) | (cause != cause.round()))
    if entry is None:
        return Outcome(time, cause.astype(int))
    entry = _durations("entry", np.asarray(entry))
    if entry.shape != time.shape:
        raise ValueError(f"entry needs one value for each of {len(time)} rows; its shape is {entry.shape}.")
    _refuse("entry", "is not before the exit time", (entry >= time) & (entry > 0))
    return Outcome(time, cause.astype(int), entry if entry.any() else None)


def _durations(field: str, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "mM":
        raise ValueError(f"'{field}' holds dates or time spans. Convert it to numbers, such as days.")
    try:
        values = values.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"'{field}' must hold numbers: {error}") from None
    _refuse(field, "is missing or infinite", ~np.isfinite(values))
    _refuse(field, "is negative", values < 0)
    return values


def _refuse(field: str, problem: str, wrong: np.ndarray) -> None:
    if wrong.any():
        raise OutcomeError(field, problem, np.flatnonzero(wrong))


def _count_codes(codes: np.ndarray) -> str:
    return listing(f"{code} ({count} rows)" for code, count in zip(*np.unique(codes, return_counts=True)))


@dataclass(frozen=True)
class SurvivalTable:
    """Covariates and censored outcomes as numbers.

    Attributes
    ----------
    x : ndarray of shape (n_rows, n_features)
        NaN marks a missing value. A categorical column holds level numbers 0, 1, ...
    time, event : ndarray of shape (n_rows,)
        Follow-up, and whether it ended in the event.
    categorical : ndarray of shape (n_features,)
        Which columns are unordered categories.
    """

    x: np.ndarray
    time: np.ndarray
    event: np.ndarray
    categorical: np.ndarray

    def __post_init__(self) -> None:
        _validated(self.time, self.event, None)
        if self.event.dtype != bool:
            raise ValueError(f"event must be boolean, not {self.event.dtype}.")
        if self.x.shape != (len(self.time), len(self.categorical)):
            raise ValueError(
                f"x has shape {self.x.shape}, for {len(self.time)} rows and {len(self.categorical)} columns."
            )
        if np.isinf(self.x).any():
            raise ValueError("x holds infinite values. Use NaN for a missing one.")
