"""The coefficients' posterior under a normal prior: Newton's method and Laplace's approximation."""

from functools import cached_property

import torch
from torch import Tensor

from sic.model.backbones.compact.likelihood import Likelihood, Point

# Moves are measured by the variance of the change in the log hazard.
SMALL_MOVE = 0.03  # after such a step the next would be negligible
STALE_MOVE = 0.6  # this far from where it was computed, the information is computed again
MOST_STEPS = 30


class Posterior:
    """`mean` and `covariance` carry gradients to the prior's `log_sd`, through the last Newton step only."""

    def __init__(self, likelihood: Likelihood, beta: Tensor, log_sd: Tensor, point: Point | None = None):
        self.likelihood, self.beta, self.mean, self.log_sd = likelihood, beta, beta, log_sd
        self.point = point or Point.at(likelihood.scores(beta), likelihood.risk_sets)
        self.n_events = float(likelihood.risk_sets.deaths.sum())
        self._measure()

    def _measure(self) -> None:
        self.information, self.term_means = self.likelihood.information(self.point)
        self.measured_at = self.beta
        self._invert()

    def _invert(self) -> None:
        self.precision = (-2 * self.log_sd).exp()
        factor = torch.linalg.cholesky(self.information + self.precision.diag())
        self.covariance = torch.cholesky_inverse(factor)

    @cached_property
    def gradient(self) -> Tensor:
        return self.likelihood.gradient(self.point)

    def _step(self) -> Tensor:
        return self.covariance @ (self.gradient - self.precision * self.beta)

    def _size(self, move: Tensor) -> float:
        return float(move @ self.information @ move) / self.n_events

    def settle(self, log_sd: Tensor) -> None:
        """Move to the mode under a new prior."""
        self.log_sd = log_sd
        self._invert()
        for _ in range(MOST_STEPS):
            step = self._step()
            length, self.point = self._line_search(step.detach())
            self.mean = self.beta + length * step
            self.beta = self.mean.detach()
            del self.gradient
            if self._size(step.detach()) < SMALL_MOVE:
                break
            if length < 1 or self._size(self.beta - self.measured_at) > STALE_MOVE:
                self._measure()

    def _line_search(self, step: Tensor) -> tuple[float, Point]:
        """Halve the step while it lands far past the peak. Slopes alone tell, as the objective is concave."""
        change, pull = self.likelihood.scores(step), self.precision.detach() * step

        def slope(point: Point, length: float) -> float:
            return float((point.residuals * change).sum() - pull @ (self.beta + length * step))

        tolerated = -0.5 * slope(self.point, 0) - 1e-4 * self.n_events
        for halvings in range(12):
            length = 0.5**halvings
            point = Point.at(self.point.scores + length * change, self.likelihood.risk_sets)
            if slope(point, length) >= tolerated:
                break
        return length, point

    def evidence(self) -> Tensor:
        """(n_terms, 7): what the data say of each term without its own prior, as in expectation propagation."""
        mean, variance = self.beta + self._step(), self.covariance.diagonal()
        cavity = (1 / variance - self.precision).clamp(min=1e-2)
        z_squared = ((mean / variance) ** 2 / cavity).clamp(max=1e4)
        sizes = torch.stack([cavity, mean**2 + 1e-4, self.information.diagonal().clamp(min=1e-2)]).log() / 2
        evidence = [z_squared.log1p(), z_squared.clamp(max=16) / 6, self.log_sd + 3, cavity * variance]
        return torch.stack([*evidence, sizes[0] - 2, sizes[1] + 3, sizes[2] - 2], 1).float()
