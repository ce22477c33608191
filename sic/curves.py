"""Predicted survival curves: the one form of prediction that every model returns and every metric takes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

CELLS_AT_ONCE = 2**21
LARGEST_HAZARD = 700.0  # exp(-700) is still a positive double
Rows = slice | np.ndarray


def blocks(length: int, width: int) -> Iterator[slice]:
    """Slices of `range(length)` that keep a (slice, width) matrix within a fixed memory."""
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    return (slice(start, start + step) for start in range(0, length, step))


def check_times(times: ArrayLike) -> np.ndarray:
    """One or more finite, non-negative times as a vector."""
    checked = np.atleast_1d(np.asarray(times, dtype=float))
    if checked.ndim != 1 or not (np.isfinite(checked) & (checked >= 0)).all():
        raise ValueError("times must be a number or a flat list of numbers, finite and not negative.")
    return checked


class SurvivalCurves(ABC):
    """One survival curve per row.

    Past `follow_up` no data speak, and each curve continues at its own average hazard:
    `S(t) = S(follow_up) ** (t / follow_up)`.

    Attributes
    ----------
    times : ndarray
        Increasing times at which the curves step or bend. The last is the longest follow-up.
    interpolation : {"step", "linear"}
        How survival runs between `times`. Steps are continuous from the right.
    """

    times: np.ndarray
    interpolation: Literal["step", "linear"] = "step"

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _select(self, rows: Rows) -> "SurvivalCurves": ...

    @abstractmethod
    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        """A new (n_rows, n_times) array of finite cumulative hazards, at times up to `follow_up`."""

    def __getitem__(self, rows: int | slice | ArrayLike) -> "SurvivalCurves":
        """The curves of some rows, chosen by position, slice or mask."""
        return self._select(rows if isinstance(rows, slice) else np.atleast_1d(rows))

    def __repr__(self) -> str:
        return f"<{len(self)} survival curves with follow-up to {self.follow_up:g}>"

    @property
    def follow_up(self) -> float:
        """The longest follow-up that the model saw."""
        return float(self.times[-1])

    def cumulative_hazard(self, times: ArrayLike) -> np.ndarray:
        """`-log S(t)`, of shape (n_rows, n_times)."""
        times = check_times(times)
        hazard = self._hazard_within(np.minimum(times, self.follow_up))
        if self.follow_up > 0 and (times > self.follow_up).any():
            hazard *= np.maximum(times / self.follow_up, 1)
        return hazard

    def at(self, times: ArrayLike) -> np.ndarray:
        """Survival probabilities, of shape (n_rows, n_times)."""
        hazard = self.cumulative_hazard(times)
        return np.exp(np.negative(hazard, out=hazard), out=hazard)

    def at_own(self, times: ArrayLike) -> np.ndarray:
        """Each row's survival at its own time, of shape (n_rows,)."""
        times = np.broadcast_to(check_times(times), len(self))
        survival = np.empty(len(self))
        for start in range(0, len(self), 128):
            rows = slice(start, start + 128)
            survival[rows] = self[rows].at(times[rows]).diagonal()
        return survival

    def median(self) -> np.ndarray:
        """The first time at which survival is at most 1/2; infinite where follow-up does not reach it."""
        half = 0.5 + 1e-12
        grid = np.r_[0, self.times]
        low, high = np.zeros(len(self), int), np.full(len(self), len(grid) - 1)
        while (high - low > 1).any():
            middle = (low + high + 1) // 2
            reached = self.at_own(grid[middle]) <= half
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        median, after = grid[high], self.at_own(grid[high])
        if self.interpolation == "linear":
            before = self.at_own(grid[low])
            share = (before - 0.5) / np.maximum(before - after, 1e-300)
            median = grid[low] + (median - grid[low]) * share.clip(0, 1)
        return np.where(after <= half, median, np.inf)

    def restricted_mean(self, horizon: float) -> np.ndarray:
        """Expected time without the event up to `horizon`: the area under each curve."""
        (horizon,) = check_times(horizon)
        grid = np.r_[0, self.times[self.times < horizon]]
        grid = np.r_[grid, np.linspace(grid[-1], horizon, 257 if horizon > self.follow_up else 2)[1:]]
        middles, widths = (grid[1:] + grid[:-1]) / 2, np.diff(grid)  # exact for steps and for lines
        area = np.empty(len(self))
        for rows in blocks(len(self), len(grid)):
            area[rows] = self[rows].at(middles) @ widths
        return area

    def conditional(self, survived: ArrayLike) -> "SurvivalCurves":
        """`S(t | T > survived)` on the same time axis; `survived` is one time, or one per row."""
        start = np.broadcast_to(check_times(survived), len(self))
        return _ConditionalCurves(self, -np.log(np.maximum(self.at_own(start), np.exp(-LARGEST_HAZARD))))

    def to_frame(self, times: ArrayLike | None = None) -> "pd.DataFrame":
        """A row per patient and a column per time; by default 101 even times over the follow-up."""
        import pandas as pd

        times = np.linspace(0, self.follow_up, 101) if times is None else check_times(times)
        return pd.DataFrame(self.at(times), columns=pd.Index(times, name="time"))

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw every curve over the follow-up; `style` goes to `Axes.plot`."""
        import matplotlib.pyplot as plt

        ax = ax or plt.gca()
        grid = np.unique(np.r_[0, self.times[:: 1 + len(self.times) // 500], self.follow_up])
        style.setdefault("drawstyle", "steps-post" if self.interpolation == "step" else "default")
        ax.plot(grid, self.at(grid).T, **style)
        ax.set(xlabel="Time", ylabel="Survival probability", ylim=(0, 1.02))
        return ax


class GridCurves(SurvivalCurves):
    """Curves given by `survival (n_rows, n_times)` on increasing `times`, starting from (0, 1)."""

    def __init__(
        self, times: ArrayLike, survival: ArrayLike, interpolation: Literal["step", "linear"] = "step"
    ) -> None:
        self.times, self.interpolation = check_times(times), interpolation
        self.survival = np.asarray(survival, dtype=float)
        if not np.isfinite(self.survival).all():
            raise FloatingPointError("A predicted survival probability is not finite.")

    def __len__(self) -> int:
        return len(self.survival)

    def _select(self, rows: Rows) -> "GridCurves":
        return GridCurves(self.times, self.survival[rows], self.interpolation)

    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(self.times, times, "right")
        survival = np.where(passed > 0, self.survival[:, passed - 1], 1.0)
        if self.interpolation == "linear":
            following = np.minimum(passed, len(self.times) - 1)
            start = np.r_[0, self.times][passed]
            share = (times - start) / np.maximum(self.times[following] - start, 1e-300)
            survival += share * (self.survival[:, following] - survival)
        return -np.log(survival.clip(np.exp(-LARGEST_HAZARD), 1))


class HazardCurves(SurvivalCurves):
    """Step curves stored as one shared baseline and a few rates per row, so memory is linear in the rows.

    `baseline` is the cumulative hazard at `times`. `edges` cut its range into periods, and a row's hazard
    is the baseline's times `rates[row, period]`. Without `edges` there is one period: Cox's model.
    """

    # Before the first event every curve is 1. This much baseline hazard keeps the rows in order there.
    HEAD_START = 1e-9

    def __init__(
        self, times: ArrayLike, baseline: ArrayLike, rates: ArrayLike, edges: ArrayLike = (0, np.inf)
    ) -> None:
        self.times, self.baseline = check_times(times), np.asarray(baseline, dtype=float)
        self.edges = np.asarray(edges, dtype=float)
        self.rates = np.asarray(rates, dtype=float).reshape(-1, len(self.edges) - 1)
        if not (np.isfinite(self.rates).all() and np.isfinite(self.baseline).all()):
            raise FloatingPointError("A predicted hazard is not finite.")

    def __len__(self) -> int:
        return len(self.rates)

    def _select(self, rows: Rows) -> "HazardCurves":
        chosen = object.__new__(HazardCurves)  # metrics select often: skip validating the long baseline
        vars(chosen).update(vars(self), rates=self.rates[rows])
        return chosen

    def exposure(self, times: np.ndarray) -> np.ndarray:
        """Baseline hazard gathered in each period by each time, (n_times, n_periods)."""
        passed = np.searchsorted(self.times, times, "right")
        gathered = np.maximum(self.baseline[passed - 1] * (passed > 0), self.HEAD_START * (times > 0))
        return (gathered[:, None] - self.edges[:-1]).clip(0, np.diff(self.edges))

    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        return self.rates @ self.exposure(times).T


class _ConditionalCurves(SurvivalCurves):
    def __init__(self, curves: SurvivalCurves, spent: np.ndarray) -> None:
        self.curves, self.spent = curves, spent
        self.times, self.interpolation = curves.times, curves.interpolation

    def __len__(self) -> int:
        return len(self.spent)

    def _select(self, rows: Rows) -> "_ConditionalCurves":
        return _ConditionalCurves(self.curves[rows], self.spent[rows])

    def _hazard_within(self, times: np.ndarray) -> np.ndarray:
        return np.maximum(self.curves.cumulative_hazard(times) - self.spent[:, None], 0)

    def cumulative_hazard(self, times: ArrayLike) -> np.ndarray:
        return self._hazard_within(check_times(times))  # the tail is that of the original curves


class SurvivalModel(Protocol):
    """A scikit-learn estimator that predicts curves: SIC, each baseline, and either under CiPOT."""

    def fit(self, X: Any, y: np.ndarray) -> Self: ...

    def predict_curves(self, X: Any) -> SurvivalCurves: ...
