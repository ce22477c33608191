"""The scikit-learn estimator for one kind of event."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sic.base import InContextEstimator
from sic.curves import SurvivalCurves
from sic.metrics import harrell_concordance
from sic.preprocessing import training_outcome


@dataclass(frozen=True)
class PatientFunction:
    """One row's curve, used like scikit-survival's `StepFunction`, but also defined past follow-up."""

    curves: SurvivalCurves
    row: int
    of_survival: bool

    def __call__(self, times: ArrayLike) -> Any:
        curve = self.curves[self.row]
        values = (curve.at if self.of_survival else curve.cumulative_hazard)(times)[0]
        return values if np.ndim(times) else float(values[0])

    @property
    def x(self) -> np.ndarray:
        return self.curves.times

    @property
    def y(self) -> np.ndarray:
        return self(self.x)

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, self.curves.follow_up


class SurvivalInContext(InContextEstimator):
    """Survival curves from a cohort in one pass, with no tuning.

    Parameters
    ----------
    checkpoint : {"compact", "tabicl_small"}, path or None, default=None
        The pretrained network. None is the compact model; "tabicl_small" is the paper's architecture
        and needs the `train` extra.
    device : str, default="cpu"
        A torch device, such as "cuda".
    unshrunk : sequence of column names or positions, default=()
        Columns whose main effect is not shrunk towards zero, such as a randomised treatment.
    progress : bool, default=True
        Whether a fit that takes over two seconds shows a progress bar.

    Attributes
    ----------
    follow_up_ : float
        The longest follow-up seen. Later predictions are extrapolations.
    unique_times_ : ndarray
        The times at which the curves step.
    schema_ : Schema
        The columns seen, and the levels of the categories.
    """

    def fit(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> Self:
        """Read a cohort.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
            Numbers, booleans, text or categories. Values may be missing.
        y : structured array of shape (n_rows,)
            The event flag and the time, from `sic.make_outcome` or scikit-survival's `Surv`.
        entry : array-like of shape (n_rows,), optional
            When each row came under observation, on the same scale as the time.
        """
        self._fit(X, training_outcome(X, y, entry))
        return self

    def predict_curves(self, X: Any) -> SurvivalCurves:
        """A survival curve for each row."""
        x = self._encode(X)
        return self.network_.curves(self.fits_[0], x)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's log relative hazard, averaged over follow-up. Higher means riskier."""
        x = self._encode(X)
        return self.network_.risk(self.fits_[0], x)

    @property
    def unique_times_(self) -> np.ndarray:
        return self.network_.curves(self.fits_[0], np.empty((0, self.n_features_in_))).times

    def predict_survival_function(self, X: Any, return_array: bool = False) -> np.ndarray:
        """A function of time for each row; or, with `return_array`, their values at `unique_times_`."""
        curves = self.predict_curves(X)
        return curves.at(curves.times) if return_array else _functions(curves, of_survival=True)

    def predict_cumulative_hazard_function(self, X: Any, return_array: bool = False) -> np.ndarray:
        """As `predict_survival_function`, for `-log S(t)`."""
        curves = self.predict_curves(X)
        return (
            curves.cumulative_hazard(curves.times) if return_array else _functions(curves, of_survival=False)
        )

    def predict_interval(self, X: Any, times: ArrayLike, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """A pointwise band for the true survival probability.

        Returns
        -------
        low, high : ndarray of shape (n_rows, n_times)
        """
        return self._survival_interval(X, times, level)

    def explain(self, X: Any) -> pd.DataFrame:
        """Split `predict(X)` among the columns. The parts describe the model and are not causal effects.

        Returns
        -------
        DataFrame with a row per patient and a column per input column. Each row sums to its prediction.
        """
        return self._explain(X, 0)

    def score(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> float:
        """Harrell's concordance of `predict(X)`, as in scikit-survival."""
        return harrell_concordance(self.predict(X), y, entry=entry)


def _functions(curves: SurvivalCurves, of_survival: bool) -> np.ndarray:
    return np.array([PatientFunction(curves, row, of_survival) for row in range(len(curves))], dtype=object)
