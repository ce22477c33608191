"""The estimator for competing risks: a hazard for each cause, joined into incidences."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid

from sic.base import InContextEstimator, from_first_event, normal_quantile
from sic.curves import SurvivalCurves, check_times
from sic.data import check_outcome, listing, make_outcome
from sic.incidence import IncidenceCurves
from sic.metrics import concordance
from sic.preprocessing import training_outcome

MOST_CAUSES = 20


class CompetingRisksInContext(InContextEstimator):
    """Cumulative incidence of several causes. The parameters are those of `SurvivalInContext`.

    Attributes
    ----------
    causes_ : ndarray
        The codes of the causes seen, in increasing order: the order of the incidences' second axis.
    follow_up_ : float
        The longest follow-up seen.
    """

    def fit(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> Self:
        """As `SurvivalInContext.fit`, with an event field of 0 for censored and 1, 2, ... for causes."""
        outcome = training_outcome(X, y, entry, competing=True)
        if len(codes := np.unique(outcome.cause[outcome.event])) > MOST_CAUSES:
            raise ValueError(
                f"The event has {len(codes)} causes ({listing(codes)}); the limit is {MOST_CAUSES}."
            )
        self._fit(X, outcome)
        return self

    def _position(self, cause: int | None) -> int:
        self._require_fit()
        if cause is not None and cause not in self.causes_:
            raise ValueError(
                f"Cause {cause!r} was not seen in training. The causes are {listing(self.causes_)}."
            )
        return 0 if cause is None else int(np.searchsorted(self.causes_, cause))

    def _incidence(self, x: np.ndarray) -> IncidenceCurves:
        return IncidenceCurves([self.network_.curves(fit, x) for fit in self.fits_], self.causes_)

    def predict_incidence(self, X: Any) -> IncidenceCurves:
        """Curves whose `at(times)` has shape (n_rows, n_causes, n_times)."""
        return self._incidence(self._encode(X))

    def predict_curves(self, X: Any) -> SurvivalCurves:
        """The probability of being free of every cause."""
        return self.predict_incidence(X).survival

    def predict(self, X: Any, cause: int | None = None) -> np.ndarray:
        """Each row's log relative hazard of one cause, by default the first."""
        position = self._position(cause)
        return self.network_.risk(self.fits_[position], self._encode(X))

    def explain(self, X: Any, cause: int | None = None) -> pd.DataFrame:
        """Split `predict(X, cause)` among the columns, as `SurvivalInContext.explain` does."""
        return self._explain(X, self._position(cause))

    def score(self, X: Any, y: np.ndarray, entry: ArrayLike | None = None) -> float:
        """Antolini's concordance for an event of any cause."""
        outcome = check_outcome(y, entry, competing=True)
        return concordance(self.predict_curves(X), make_outcome(outcome.time, outcome.event), entry=entry)

    def predict_interval(
        self, X: Any, times: ArrayLike, level: float = 0.9, cause: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pointwise band for the probability of being free of every cause, or for one cause's incidence.

        Returns
        -------
        low, high : ndarray of shape (n_rows, n_times)
        """
        position = self._position(cause)
        if cause is not None and len(self.causes_) > 1:
            return self._incidence_interval(
                self._encode(X), check_times(times), normal_quantile(level), position
            )
        low, high = self._survival_interval(X, times, level)
        return (low, high) if cause is None else (1 - high, 1 - low)

    def _incidence_interval(
        self, x: np.ndarray, times: np.ndarray, z: float, position: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The delta method, with each cause's hazard uncertain by a factor, on the scale `log(-log(1 - F))`.

        Scaling the hazard of cause d moves F by `F * (d is the cause) - integral of H_d dF`.
        """
        curves = self._incidence(x)
        own_times = curves.cause_curves[position].times
        later = from_first_event(times, curves.cause_curves[position])
        grid = np.unique(np.append(0, own_times[np.linspace(0, len(own_times) - 1, 32).astype(int)]))
        last = np.searchsorted(grid, later, "right") - 1
        on_grid, ceiling, estimate = np.split(
            curves.at(np.concatenate([grid, later, times]))[:, position],
            [len(grid), len(grid) + len(times)],
            1,
        )
        variance = np.zeros_like(ceiling)
        for other, (fit, cause_curves) in enumerate(zip(self.fits_, curves.cause_curves)):
            hazard, reference, hazard_variance = self._hazard_spread(x, later, fit, cause_curves)
            along = cause_curves.cumulative_hazard(grid)
            integral = cumulative_trapezoid(along, on_grid, initial=0)[:, last]
            integral += (along[:, last] + hazard) / 2 * (ceiling - on_grid[:, last])
            slope = ceiling * (other == position) - integral
            variance += (slope / np.maximum(reference, 1e-150)) ** 2 * hazard_variance
        ceiling = ceiling.clip(0, 1 - 1e-9)
        sd = np.sqrt(variance) / np.maximum(-np.log1p(-ceiling) * (1 - ceiling), 1e-300)
        factor = np.exp(np.minimum(z * sd, 50))
        return 1 - (1 - estimate).clip(0) ** (1 / factor), np.maximum(1 - (1 - ceiling) ** factor, estimate)
