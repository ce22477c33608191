"""The continuous prior's event times: extended hazards (paper Eq. 3 and 4)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sic.prior.base import Events, Range, Rng, log_uniform, pick
from sic.prior.hazards import FAMILIES, BaselineHazard

# Each maps the two targets to (eta1, eta2).
REGIMES = {
    "extended": np.array([[1, 0], [0, 1]]),
    "proportional_hazards": np.array([[0, 0], [0, 1]]),
    "accelerated_failure_time": np.array([[1, 1], [0, 0]]),
    "accelerated_hazards": np.array([[1, 0], [0, 0]]),
}
LONGEST_LOG_TIME = 300.0


def event_times(baseline: BaselineHazard, eta: np.ndarray, exponential: np.ndarray) -> np.ndarray:
    """Solve `H(T | eta) = exponential`, which stands for `-log U` (Eq. 4).

    `eta` is (n_rows, 2): column 0 speeds up the clock, column 1 scales the hazard.
    """
    log_speed, log_risk = eta.T
    log_time = baseline.log_inverse_cumulative_hazard(exponential * np.exp(log_speed - log_risk)) - log_speed
    return np.exp(log_time.clip(-LONGEST_LOG_TIME, LONGEST_LOG_TIME))


@dataclass
class ExtendedHazards:
    """One anchored baseline per table. Families are equally likely; shapes and times are log-uniform."""

    shapes: Mapping[str, Range]
    regimes: Mapping[str, float]
    anchor_time: Range
    anchor_survival: Range

    def sample(self, rng: Rng, targets: np.ndarray) -> Events:
        family = list(self.shapes)[rng.integers(len(self.shapes))]
        baseline = FAMILIES[family](
            shape=log_uniform(rng, *self.shapes[family]),
            anchor_time=log_uniform(rng, *self.anchor_time),
            anchor_survival=rng.uniform(*self.anchor_survival),
        )
        regime = REGIMES[list(self.regimes)[pick(rng, list(self.regimes.values()))]]

        def draw(eta: np.ndarray) -> np.ndarray:
            return event_times(baseline, eta, rng.exponential(size=len(eta)))

        return Events(draw(targets @ regime), lambda: draw(np.zeros_like(targets)))
