"""The five baseline families of paper Table 1, each anchored to pass through a chosen point (Appendix A.3).

Inverses return log-times, since the table's formulas overflow as printed.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri_exp


@dataclass(frozen=True)
class BaselineHazard(ABC):
    """A family's member with the given `shape` and `S0(anchor_time) = anchor_survival`."""

    shape: float
    anchor_time: float
    anchor_survival: float

    @abstractmethod
    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        """`log H0^-1(hazard)` at unit scale."""

    def log_inverse_cumulative_hazard(self, hazard: np.ndarray) -> np.ndarray:
        """The log of the time at which the cumulative hazard reaches `hazard`."""
        at_anchor = self._log_time(-np.log(self.anchor_survival))
        return self._log_time(hazard) - at_anchor + np.log(self.anchor_time)


def _normal_quantile(hazard: np.ndarray) -> np.ndarray:
    """`Phi^-1(1 - exp(-hazard))`."""
    return -ndtri_exp(-hazard)


class Weibull(BaselineHazard):
    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        return np.log(hazard) / self.shape


class Gompertz(BaselineHazard):
    """`shape` is the unitless `alpha * anchor_time`: the log of the hazard's growth up to the anchor."""

    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        return np.log(np.log1p(hazard * np.expm1(self.shape) / -np.log(self.anchor_survival)))


class Lognormal(BaselineHazard):
    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        return self.shape * _normal_quantile(hazard)


class LogLogistic(BaselineHazard):
    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        return (hazard + np.log(-np.expm1(-hazard))) / self.shape


class BirnbaumSaunders(BaselineHazard):
    def _log_time(self, hazard: np.ndarray) -> np.ndarray:
        return 2 * np.arcsinh(self.shape * _normal_quantile(hazard) / 2)


FAMILIES: dict[str, type[BaselineHazard]] = {
    "weibull": Weibull,
    "gompertz": Gompertz,
    "lognormal": Lognormal,
    "loglogistic": LogLogistic,
    "birnbaum_saunders": BirnbaumSaunders,
}
