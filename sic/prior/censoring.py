"""Independent and administrative censoring (paper Section 3.1.1 and Eq. 14)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sic.prior.base import Covariates, Events, Range, Rng


@dataclass
class IndependentAndAdministrative:
    """Drop-out by the event's own mechanism without covariates, then a common end of study.

    Parameters
    ----------
    seen_before_dropout : range of the share of events that precede drop-out. Drop-out times are rescaled
        to it; on the event's own time scale about half of every table would be censored.
    cutoff_quantile : range of the quantile at which the study ends.
    cutoff_of : whether that is a quantile of the follow-up or of the latent event times.
    """

    seen_before_dropout: Range
    cutoff_quantile: Range
    cutoff_of: Literal["follow_up", "events"]

    def observe(self, rng: Rng, events: Events, covariates: Covariates) -> tuple[np.ndarray, np.ndarray]:
        dropout = events.neutral_times() + 1e-100
        dropout *= np.quantile(events.time / dropout, rng.uniform(*self.seen_before_dropout))
        follow_up = np.minimum(events.time, dropout)
        reference = follow_up if self.cutoff_of == "follow_up" else events.time
        time = np.minimum(follow_up, np.quantile(reference, rng.uniform(*self.cutoff_quantile)))
        return time, events.time <= time
