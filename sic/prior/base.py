"""What a prior is, and how one is composed of covariates, an event mechanism and censoring."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sic.data import SurvivalTable

Rng = np.random.Generator
Range = tuple[float, float]  # low and high


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(0)) / (values.std(0) + 1e-9)


@dataclass(frozen=True)
class Covariates:
    """Observed columns, and the z-scored hidden variables that drive the outcome."""

    x: np.ndarray  # (n_rows, n_features)
    categorical: np.ndarray  # (n_features,)
    targets: np.ndarray  # (n_rows, 2): the paper's eta


@dataclass(frozen=True)
class Events:
    """Uncensored event times, and a sampler of covariate-free times by the same mechanism."""

    time: np.ndarray
    neutral_times: Callable[[], np.ndarray]


class CovariateSource(Protocol):
    widest: float  # the most features that it can supply

    def draws(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[Covariates]:
        """An endless supply; neighbours may share expensive work."""


class Mechanism(Protocol):
    def sample(self, rng: Rng, targets: np.ndarray) -> Events: ...


class Censoring(Protocol):
    def observe(self, rng: Rng, events: Events, covariates: Covariates) -> tuple[np.ndarray, np.ndarray]:
        """Follow-up times and event flags."""


class Prior(ABC):
    """A distribution over tables. All randomness comes from the generator passed in."""

    @property
    def widest(self) -> float:
        """The most features that it can supply."""
        return np.inf

    @abstractmethod
    def tables(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[SurvivalTable]:
        """An endless supply of tables of one shape."""

    def sample(self, rng: Rng, n_rows: int, n_features: int) -> SurvivalTable:
        """One table."""
        return next(self.tables(rng, n_rows, n_features))


@dataclass
class Process:
    """One way of turning hidden targets into observed outcomes."""

    mechanism: Mechanism
    censoring: Censoring
    weight: float = 1.0


def pick(rng: Rng, weights: Sequence[float]) -> int:
    """A position, with probability proportional to its weight."""
    return int(np.searchsorted(np.cumsum(weights), rng.random() * sum(weights), "right"))


@dataclass
class ComposedPrior(Prior):
    """Covariates from one source; outcomes from one of several processes, chosen for each table."""

    covariates: CovariateSource
    processes: Mapping[str, Process]

    @property
    def widest(self) -> float:
        return self.covariates.widest

    def tables(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[SurvivalTable]:
        processes = list(self.processes.values())
        for covariates in self.covariates.draws(rng, n_rows, n_features):
            process = processes[pick(rng, [process.weight for process in processes])]
            events = process.mechanism.sample(rng, covariates.targets)
            time, event = process.censoring.observe(rng, events, covariates)
            yield SurvivalTable(covariates.x, time, event, covariates.categorical)


@dataclass
class MixturePrior(Prior):
    """Each table comes from one of several priors. A prior in `most_features` serves no wider table."""

    priors: Mapping[str, Prior]
    weights: Mapping[str, float]
    most_features: Mapping[str, int]

    def tables(self, rng: Rng, n_rows: int, n_features: int) -> Iterator[SurvivalTable]:
        names = [name for name in self.weights if n_features <= self.most_features.get(name, n_features)]
        supplies = [self.priors[name].tables(rng, n_rows, n_features) for name in names]
        while True:
            yield next(supplies[pick(rng, [self.weights[name] for name in names])])
