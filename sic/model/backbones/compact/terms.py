"""A term is a value computed from a row, times one of the clock's three shapes."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


class Kind(IntEnum):
    MAIN = 0  # a number's normal score, or a yes/no column
    LEVEL = 1  # one level of a larger category
    BLANK = 2  # whether a number is missing
    COMPONENT = 3  # a principal component
    RAW = 4  # a number itself
    WAVE = 5  # a cosine of a number's rank
    DRIFT = 6  # a main term that changes steadily over time
    EARLY = 7  # a main term that acts early only
    PRODUCT = 8
    REFIT = 9  # an effect fitted so far, to carry its time trend
    REFIT_DRIFT = 10
    RISK_SQUARED = 11
    RISK_DRIFT = 12
    RISK_EARLY = 13


# By kind: the shape in time, and the prior standard deviation that the network revises.
SHAPE = np.array([0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 1, 0, 1, 2])
START_SD = np.array([0.2, 0.15, 0.06, 0.2, 0.06, 0.05, 0.05, 0.04, 0.03, 0.01, 0.03, 0.04, 0.08, 0.05])


class Note(IntEnum):
    """What the network is told about a term besides its kind. Counts and sizes are logs."""

    COMPONENT_VARIANCE = 0
    DISTINCT_VALUES = 1
    SKEW = 2
    HARMONIC = 3
    SPREAD = 4
    FITTED_FACTORS = 5
    RIVALS = 6
    WEAKER_FACTOR = 7
    STRONGER_FACTOR = 8


@dataclass(frozen=True)
class Terms:
    """Terms in order of their shape. The constant ones come first, and term `i` among them has value `i`.

    `parents (n_terms, 2)` are the groups that a term is built from. A group is a column, with all its
    levels, or a component; the number after the last group stands for the risk score.
    """

    kind: np.ndarray
    value: np.ndarray
    parents: np.ndarray
    notes: np.ndarray

    @classmethod
    def constant(cls, kind: ArrayLike, parents: np.ndarray, notes: np.ndarray) -> "Terms":
        """A time-constant term for each of some new values."""
        return cls(np.asarray(kind, int), np.arange(len(parents)), parents, notes)

    def with_trends(self, *trends: tuple[Kind, np.ndarray]) -> "Terms":
        """Add terms that vary in time, given as kinds and their values, in order of shape."""
        value = np.concatenate([self.value, *(values for _, values in trends)])
        kind = np.concatenate([self.kind, *(np.full(len(values), kind) for kind, values in trends)])
        return Terms(kind, value, self.parents[value], self.notes[value])

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def shape(self) -> np.ndarray:
        return SHAPE[self.kind]

    @property
    def n_values(self) -> int:
        return int((self.shape == 0).sum())

    @property
    def is_main(self) -> np.ndarray:
        return self.kind <= Kind.COMPONENT

    def renewed(self, kept: np.ndarray, new: "Terms") -> tuple["Terms", np.ndarray]:
        """The terms of the mask `kept` with `new` ones, and their positions among all old and new terms."""
        value = np.concatenate([np.cumsum(kept)[self.value] - 1, new.value + kept[: self.n_values].sum()])
        kind = np.concatenate([self.kind, new.kind])
        chosen = np.flatnonzero(np.concatenate([kept, np.ones(len(new), bool)]))
        order = chosen[np.argsort(SHAPE[kind[chosen]], kind="stable")]
        parents, notes = np.concatenate([self.parents, new.parents]), np.concatenate([self.notes, new.notes])
        return Terms(kind[order], value[order], parents[order], notes[order]), order
