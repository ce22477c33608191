"""A data frame or an array becomes numbers, by an encoding that is frozen on the training rows."""

import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from sic.data import Outcome, check_outcome, listing
from sic.limits import check_size

FEW_LEVELS = 20
NUMERIC_KINDS = "biuf"
NUMERIC_OBJECTS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}


class UnseenLevelWarning(UserWarning):
    """A category holds a label that the model does not know."""


@dataclass(frozen=True)
class Schema:
    """The columns seen in training, and the levels of those that are categories."""

    names: list[str]
    levels: dict[int, list[str]]  # by column position
    named: bool  # False for an array, whose columns match by position

    @classmethod
    def infer(cls, X: Any, forget_lone_labels: bool = False) -> "Schema":
        """Numbers and booleans are numeric; text and pandas categories are unordered categories.

        In a column with many levels, a label seen once teaches nothing and may be a patient's name.
        """
        frame = as_frame(X)
        names, levels = _names(frame), {}
        for position in np.flatnonzero(~_numeric(frame)).tolist():
            column = frame.iloc[:, position]
            content = pd.api.types.infer_dtype(column)
            if content.startswith(("date", "time", "period", "complex")):
                raise ValueError(
                    f"Column {names[position]!r} holds {content} values. "
                    "Convert it to numbers, such as an age in years, or leave it out."
                )
            if content not in NUMERIC_OBJECTS or column.isna().all():
                codes, labels = _labels(column)
                _refuse_numbers_as_text(names[position], column, labels)
                if forget_lone_labels and len(labels) > FEW_LEVELS:
                    labels = list(compress(labels, np.bincount(codes + 1)[1:] > 1))
                levels[position] = sorted(set(labels))
        return cls(names, levels, named=isinstance(X, pd.DataFrame))

    @property
    def categorical(self) -> np.ndarray:
        """Which columns are categories."""
        mask = np.zeros(len(self.names), bool)
        mask[list(self.levels)] = True
        return mask

    def encode(self, X: Any) -> np.ndarray:
        """(n_rows, n_columns) floats: level numbers for categories, NaN for missing and unseen values.

        The result may share memory with `X`.
        """
        frame = self._aligned(X)
        plain = _numeric(frame) & ~self.categorical
        if plain.all():
            x = frame.to_numpy(float, na_value=np.nan)
        else:
            x = np.empty(frame.shape, order="F")
            x[:, plain] = frame.take(np.flatnonzero(plain), axis=1).to_numpy(float, na_value=np.nan)
        for position in np.flatnonzero(~plain).tolist():
            read = self._level_numbers if position in self.levels else self._numbers
            x[:, position] = read(position, frame.iloc[:, position])
        if np.isinf(x).any():
            position = np.isinf(x).any(0).argmax()
            rows = listing(np.flatnonzero(np.isinf(x[:, position])))
            raise ValueError(f"Column {self.names[position]!r} is infinite in rows {rows} (counted from 0).")
        return x

    def _aligned(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        if not (self.named and isinstance(X, pd.DataFrame)):
            if frame.shape[1] != len(self.names):
                raise ValueError(f"X has {frame.shape[1]} columns, but the model has {len(self.names)}.")
            return frame
        names = _names(frame)
        if names == self.names:
            return frame
        positions = pd.Index(names).get_indexer(self.names)
        if (positions < 0).any():
            absent = listing(repr(name) for name, at in zip(self.names, positions) if at < 0)
            raise ValueError(f"X lacks columns that the model was fitted with: {absent}.")
        return frame.iloc[:, positions]

    def _level_numbers(self, position: int, column: pd.Series) -> np.ndarray:
        codes, labels = _labels(column)
        known = {level: number for number, level in enumerate(self.levels[position])}
        if unseen := [repr(label) for label in labels if label not in known]:
            warnings.warn(
                f"Column {self.names[position]!r} has values not seen in training, which count as missing: "
                f"{listing(unseen)}.",
                UnseenLevelWarning,
                stacklevel=5,
            )
        return np.array([*(known.get(label, np.nan) for label in labels), np.nan])[codes]

    def _numbers(self, position: int, column: pd.Series) -> np.ndarray:
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
        if len(rows := np.flatnonzero(np.isnan(numbers) & column.notna())):
            raise ValueError(
                f"Column {self.names[position]!r} held numbers in training, but has {column.iloc[rows[0]]!r} "
                f"or other text in rows {listing(rows)} (counted from 0)."
            )
        return numbers


def as_frame(X: Any) -> pd.DataFrame:
    """`X` itself if it is a data frame, else a frame with columns `x0`, `x1`, ..."""
    if isinstance(X, pd.DataFrame):
        return X
    array = X.toarray() if issparse(X) else np.asarray(X, dtype=object if isinstance(X, list) else None)
    if array.ndim != 2:
        raise ValueError(f"X must be a table with a row per patient; its shape is {array.shape}.")
    return pd.DataFrame(array, columns=[f"x{position}" for position in range(array.shape[1])])


def training_outcome(
    X: Any, y: np.ndarray, entry: ArrayLike | None = None, *, competing: bool = False
) -> Outcome:
    """Validate what is given to `fit`: a table within the limits, an outcome a row, at least one event."""
    n_rows, n_columns = as_frame(X).shape
    check_size(n_rows, n_columns)
    outcome = check_outcome(y, entry, competing=competing)
    if n_rows != len(outcome):
        raise ValueError(f"X has {n_rows} rows, but y has {len(outcome)}.")
    if not outcome.event.any():
        raise ValueError(f"There are no events in the {n_rows} rows, so there is nothing to learn from.")
    return outcome


def _names(frame: pd.DataFrame) -> list[str]:
    names = list(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated = listing(repr(name) for name, count in Counter(names).items() if count > 1)
        raise ValueError(f"Column names must differ, but these repeat: {repeated}.")
    return names


def _numeric(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in NUMERIC_KINDS for dtype in frame.dtypes.tolist()], dtype=bool)


def _labels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code per row (-1 if missing) and the codes' labels. 2 and 2.0 are one level."""
    codes, values = pd.factorize(column.to_numpy() if column.dtype == object else column)
    return codes, [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values.tolist()]


def _refuse_numbers_as_text(name: str, column: pd.Series, levels: list[str]) -> None:
    """As categories, measurements would lose their order, and most would count as missing."""
    if len(levels) <= FEW_LEVELS or column.dtype == "category":
        return
    text = np.isnan(pd.to_numeric(np.array(levels, dtype=object), errors="coerce"))
    if text.mean() < 0.2:
        strays = listing(repr(level) for level in compress(levels, text))
        raise ValueError(
            f"Column {name!r} looks numeric but is text{f' ({strays})' if strays else ''}. Convert it with "
            f"pandas.to_numeric, or with .astype('category') if its {len(levels)} values are unordered codes."
        )
