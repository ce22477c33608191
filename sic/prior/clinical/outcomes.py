"""The clinical prior's event times and censoring."""

from dataclasses import dataclass

import numpy as np

from sic.prior.base import Covariates, Events, Range, Rng, log_uniform, pick, standardised

# In each process `risk` is the main log hazard, and `other` is a second one of the same strength.


def _proportional_hazards(rng: Rng, risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    frailty = rng.choice([0, rng.random()]) * rng.normal(size=len(risk))
    return rng.exponential(size=len(risk)) * np.exp(-risk - frailty)


def _proportional_odds(rng: Rng, risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.expm1(rng.exponential(size=len(risk))) * np.exp(-1.3 * risk)


def _lognormal(rng: Rng, risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    spread = np.exp(rng.uniform(0, 0.35) * standardised(other))
    return np.exp(-0.8 * risk + spread * rng.normal(size=len(risk)))


def _drifting(rng: Rng, risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The log hazard moves from an early score to a late one."""
    edges = np.append(0, np.geomspace(0.005, 30, 16))
    earliness = np.exp(-edges[:-1] / log_uniform(rng, 0.03, 1))
    early, late = risk * rng.uniform(1, 1.5) + log_uniform(rng, 0.15, 1.1) * other, risk * rng.uniform(0.2, 1)
    rates = np.exp(np.outer(early, earliness) + np.outer(late, 1 - earliness))
    spent = np.column_stack([np.zeros(len(risk)), np.cumsum(rates * np.diff(edges), 1)[:, :-1]])
    allowed = rng.exponential(size=len(risk))
    rows, period = np.arange(len(risk)), (spent[:, 1:] < allowed[:, None]).sum(1)
    return edges[period] + (allowed - spent[rows, period]) / rates[rows, period]


def _acute_and_chronic(rng: Rng, risk: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The first of two processes, one with a falling hazard and one with a rising hazard."""
    acute_risk = risk * rng.uniform(0.3, 1.3) + log_uniform(rng, 0.15, 1.1) * other
    acute, chronic = rng.exponential(size=(2, len(risk))) * np.exp([-acute_risk, -risk])
    return np.minimum(
        (acute / log_uniform(rng, 0.15, 1)) ** rng.uniform(1, 3.5), chronic ** rng.uniform(0.4, 1)
    )


PROCESSES = {
    _proportional_hazards: 0.25,
    _proportional_odds: 0.15,
    _lognormal: 0.1,
    _drifting: 0.3,
    _acute_and_chronic: 0.2,
}


@dataclass
class ClinicalEvents:
    """The log hazard's spread is around `typical_strength`; in `strong_share` of tables it is 2 to 10."""

    typical_strength: float
    strong_share: float

    def sample(self, rng: Rng, targets: np.ndarray) -> Events:
        if rng.random() < self.strong_share:
            strength, process = log_uniform(rng, 2, 10), _proportional_hazards
        else:
            strength = min(self.typical_strength * np.exp(0.55 * rng.normal()), 2.4)
            process = list(PROCESSES)[pick(rng, list(PROCESSES.values()))]
        risk, other = strength * targets.T
        return Events(process(rng, risk, other), lambda: process(rng, 0 * risk, 0 * other))


@dataclass
class ClinicalFollowUp:
    """Drop-out and an end of study, scaled to a drawn event rate; times are sometimes recorded coarsely."""

    event_rate: Range
    coarse_share: float

    def observe(self, rng: Rng, events: Events, covariates: Covariates) -> tuple[np.ndarray, np.ndarray]:
        n_rows, (low, high) = len(events.time), self.event_rate
        spread = rng.choice([0.05, 0.4, 1.0]) * np.log(events.time).std() / 1.3
        end = np.minimum(rng.exponential(size=n_rows) ** spread, log_uniform(rng, 0.7, 8))
        if rng.random() < 0.25:  # follow-up depends on a column, as it does on the year of recruitment
            column = np.nan_to_num(covariates.x[:, rng.integers(covariates.x.shape[1])])
            end *= np.exp(0.5 * spread * rng.normal() * standardised(column).clip(-3, 3))
        end *= np.quantile(events.time / end, low + (high - low) * rng.beta(1.1, 1.4))
        time, event = np.minimum(events.time, end), events.time <= end
        if rng.random() < self.coarse_share:
            time = np.ceil(time / np.quantile(time, 0.95) * log_uniform(rng, 4, 200))
        return time, event
