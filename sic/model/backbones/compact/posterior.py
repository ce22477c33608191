"""The coefficients' posterior under a normal prior: Newton's method and Laplace's approximation."""

from functools import cached_property

import torch
from torch import Tensor

from sic.model.backbones.compact.likelihood import Likelihood, Point
from sic.model.risk_sets import LARGEST_LOG_RATE

# Moves are measured by the variance of the change in the log hazard.
SMALL_MOVE = 0.03  # within this, the likelihood's quadratic approximation is trusted
SMALL_MOVE_IN_ALL = 600.0  # the same, summed over events: large cohorts resolve smaller errors
STALE_MOVE = 0.6  # this far from where it was computed, the information is computed again
SMALL_CHANGE = 0.4  # of one coefficient: a rare value adds little variance, however far it moves
MOST_SMALL_STEPS = 2  # after these, only all but redundant terms are still trading places
LONGEST_STRIDE = 8.0  # of any row's log hazard in one step: Newton overshoots on an exponential


class Posterior:
    """The likelihood is expanded around `beta`, and `mean` is the mode of that expansion times the prior.

    `mean` and `covariance` carry gradients to the prior's `log_sd`.
    """

    def __init__(self, likelihood: Likelihood, beta: Tensor, log_sd: Tensor, point: Point | None = None):
        self.likelihood, self.beta, self.log_sd = likelihood, beta, log_sd
        self.point = point or Point.at(likelihood.scores(beta), likelihood.risk_sets)
        self.n_events = likelihood.risk_sets.n_events
        self._measure()

    def _measure(self) -> None:
        self.information, self.term_means = self.likelihood.information(self.point)
        self.measured_at = self.beta
        self._invert()

    def _invert(self) -> None:
        self.precision = (-2 * self.log_sd).exp()
        factor = torch.linalg.cholesky(self.information + self.precision.diag())
        self.covariance = torch.cholesky_inverse(factor)
        self._solve()

    @cached_property
    def gradient(self) -> Tensor:
        return self.likelihood.gradient(self.point)

    def _solve(self) -> None:
        self.mean = self.beta + self.covariance @ (self.gradient - self.precision * self.beta)

    def _size(self, move: Tensor) -> float:
        return float(move @ self.information @ move) / self.n_events

    def settle(self, log_sd: Tensor, most_steps: int) -> None:
        """Take a new prior, and move the expansion until the mode lies where it can be trusted."""
        self.log_sd = log_sd
        self._invert()
        small = min(SMALL_MOVE, SMALL_MOVE_IN_ALL / self.n_events)
        small_steps = 0
        for _ in range(most_steps):
            step = self.mean.detach() - self.beta
            if self._size(step) < small:
                if not (step.abs() > SMALL_CHANGE).any():
                    return
                small_steps += 1
            if small_steps > MOST_SMALL_STEPS or not (length := self._advance(step)):
                break
            if (length < 0.5 and not small_steps) or self._size(self.beta - self.measured_at) > STALE_MOVE:
                self._measure()
            else:
                self._solve()
        if most_steps > 1:  # the mode is out of reach, or not worth reaching: stay at the last safe point
            self.mean = self.beta + self.mean - self.mean.detach()

    def _advance(self, step: Tensor) -> float:
        """Go along `step`, halving it while it lands far past the peak; return the share taken.

        The objective is concave, so its slope tells.
        """
        risk_sets, start = self.likelihood.risk_sets, self.point
        change, pull = self.likelihood.scores(step), self.precision.detach() * step

        def slope(point: Point, length: float) -> float:
            return float((point.residuals * change).sum() - pull @ (self.beta + length * step))

        def reach(scores: Tensor) -> float:
            return float((risk_sets.shapes @ scores).abs_().max())

        tolerated = -0.5 * slope(start, 0) - 1e-4 * self.n_events
        length = min(1, LONGEST_STRIDE / max(reach(change), 1e-9))
        for _ in range(6):
            scores = start.scores.add(change, alpha=length)
            if reach(scores) < LARGEST_LOG_RATE or reach(scores) < reach(start.scores):
                point = Point.at(scores, risk_sets)
                if slope(point, length) >= tolerated:
                    self.beta, self.point = self.beta + length * step, point
                    del self.gradient
                    return length
            length /= 2
        return 0.0

    def evidence(self) -> Tensor:
        """(n_terms, 7): what the data say of each term, its own prior aside (expectation propagation)."""
        variance, squared = self.covariance.diagonal(), self.mean.square()
        cavity = (variance.reciprocal() - self.precision).clamp(min=1e-2)
        kept = cavity * variance  # the share of the estimate that survives shrinking
        z_squared = (squared / (kept * variance)).clamp(max=1e4)
        sizes = torch.stack([cavity, squared + 1e-4, self.information.diagonal() + 1e-2]).log() / 2
        evidence = torch.stack([z_squared.log1p(), z_squared.clamp(max=16) / 6, self.log_sd + 3, kept], 1)
        return torch.cat([evidence, sizes.T + torch.tensor([-2, 3, -2])], 1).float()
