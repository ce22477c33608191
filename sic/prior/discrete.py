"""The discrete prior's event times: random monotone networks on a grid (paper Eq. 5 to 7, Appendix B)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from sic.prior.base import Events, Range, Rng, log_uniform

SMALLEST_RISE = 1e-9  # below this a network has saturated, and B.1 divides rounding errors


def positive_weights(rng: Rng, fan_in: int, fan_out: int, gain: float, concentration: float) -> np.ndarray:
    """Gamma weights with `E[W^2] = gain^2 / fan_in` (Eq. 6; the paper's alpha and k)."""
    scale = gain / np.sqrt(fan_in * concentration * (concentration + 1))
    return rng.gamma(concentration, scale, (fan_in, fan_out))


@dataclass(frozen=True)
class MonotoneNetwork:
    """Eq. 5. The first layer's rows weigh eta and time; later layers have no bias."""

    weights: list[np.ndarray]
    time_centre: float  # mu_t
    effect_scale: float  # lambda

    def survival(self, eta: np.ndarray, grid: np.ndarray) -> np.ndarray | None:
        """(n_rows, n_grid) curves that fall from 1 to 0 (B.1), or None if the network has saturated."""
        on_eta, on_time = self.weights[0]
        hidden = (
            self.effect_scale * eta[:, None, None] * on_eta + (grid[:, None] - self.time_centre) * on_time
        )
        hidden = hidden.reshape(-1, len(on_eta))
        for weights in self.weights[1:]:
            hidden = np.tanh(hidden) @ weights
        output = expit(hidden).reshape(len(eta), len(grid))
        rise = output[:, -1:] - output[:, :1]
        if rise.min() < SMALLEST_RISE:
            return None
        return np.minimum.accumulate((output[:, -1:] - output) / rise, axis=1).clip(0, 1)


def invert(survival: np.ndarray, grid: np.ndarray, u: np.ndarray) -> np.ndarray:
    """Solve `S(T) = u` for `u` in (0, 1], with a constant hazard within each interval.

    No constant hazard reaches 0, so an interval that ends there is interpolated linearly.
    """
    interval = (survival[:, 1:] >= u[:, None]).sum(1)
    start, end = (np.take_along_axis(survival, interval[:, None] + step, 1)[:, 0] for step in (0, 1))
    with np.errstate(divide="ignore"):
        share = np.where(end > 0, np.log(start / u) / np.log(start / end), 1 - u / start)
    return grid[interval] + np.diff(grid)[interval] * share


@dataclass
class MonotoneNetworks:
    """One random network per table, driven by the first target. Scale ranges are log-uniform."""

    gain: Range
    concentration: Range
    time_centre: Range
    effect_scale: Range
    longest_time: Range
    width: int
    most_hidden_layers: int
    grid_bins: int

    def network(self, rng: Rng) -> MonotoneNetwork:
        gain, concentration = log_uniform(rng, *self.gain), log_uniform(rng, *self.concentration)
        sizes = [2, *[self.width] * rng.integers(1, self.most_hidden_layers + 1), 1]
        weights = [positive_weights(rng, *fans, gain, concentration) for fans in pairwise(sizes)]
        return MonotoneNetwork(weights, rng.uniform(*self.time_centre), log_uniform(rng, *self.effect_scale))

    def sample(self, rng: Rng, targets: np.ndarray) -> Events:
        grid, longest = np.linspace(0, 1, self.grid_bins + 1), log_uniform(rng, *self.longest_time)

        def draw(eta: np.ndarray) -> np.ndarray:
            while (survival := self.network(rng).survival(eta, grid)) is None:
                pass
            survival = np.broadcast_to(survival, (len(targets), len(grid)))
            return longest * invert(survival, grid, 1 - rng.random(len(targets)))

        return Events(draw(targets[:, 0]), lambda: draw(np.zeros(1)))
