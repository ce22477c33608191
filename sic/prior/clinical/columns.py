"""Correlated columns of the types found in clinical tables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from sic.prior.base import Rng, log_uniform, standardised

WIDE = 60  # wider tables are mostly assays: continuous, with many shared factors


@dataclass(frozen=True)
class Patients:
    recorded: np.ndarray  # (n_rows, n_features)
    acting: np.ndarray  # the standardised scale on which each column acts on the risk
    categorical: np.ndarray
    factors: np.ndarray  # the hidden causes that correlate the columns, scaled by their reach


# Each maps normal columns (n_rows, k) to their recorded values and their acting values.
ColumnType = Callable[[Rng, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _bounded(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x = ndtr(z * rng.uniform(0.5, 1.1, z.shape[1]) + rng.normal(0, 0.4, z.shape[1]))
    return x, x


def _skewed(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    log_x = rng.uniform(0.3, 1.4, z.shape[1]) * z
    power = rng.choice([0.01, 0.3, 0.5, 1], z.shape[1], p=[0.5, 0.17, 0.17, 0.16])
    return np.exp(log_x) * np.where(rng.random(z.shape[1]) < 0.85, 1, -1), np.exp(log_x * power)


def _binary(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x = z > ndtri(np.clip(rng.beta(0.9, 0.9, z.shape[1]), 0.02, 0.98))
    return x, x


def _ordinal(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x = np.stack([np.searchsorted(np.sort(rng.normal(size=rng.integers(2, 9))), each) for each in z.T], 1)
    return x, np.where(rng.random(z.shape[1]) < 0.7, x, z)


def _count(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    k = z.shape[1]
    x = np.floor(np.exp(rng.uniform(0.6, 1.3, k) * z + rng.uniform(-0.5, 1.5, k)))
    return x, np.where(rng.random(k) < 0.7, np.log1p(x), np.minimum(x, rng.integers(2, 12, k)))


def _category(rng: Rng, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few levels, or the many and uneven ones of a centre or a diagnosis."""
    x, acting = np.empty_like(z), np.empty_like(z)
    for column, latent in enumerate(z.T):
        n_levels = int(log_uniform(rng, 3, 8) if rng.random() < 0.8 else log_uniform(rng, 8, 120))
        shares = rng.dirichlet(np.full(n_levels, log_uniform(rng, 0.6, 5)))
        level = np.searchsorted(np.cumsum(shares)[:-1], ndtr(latent))
        trend = ndtri((np.cumsum(shares) - shares / 2).clip(1e-3, 1 - 1e-3))
        effects = rng.standard_t(6, n_levels) + trend * rng.choice([0, 1, 3], p=[0.5, 0.25, 0.25])
        x[:, column], acting[:, column] = rng.permutation(n_levels)[level], effects[level]
    return x, acting


# With each type's concentration in the Dirichlet draw of a table's mixture.
TYPES: dict[ColumnType, float] = {
    lambda rng, z: (z, z): 1.1,
    _bounded: 0.5,
    _skewed: 1.2,
    _binary: 2.2,
    _ordinal: 0.7,
    _count: 0.4,
    _category: 0.7,
}


def _correlated(rng: Rng, n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    n_factors = rng.integers(1, 7) if n_features <= WIDE else rng.integers(3, 40)
    reach = np.arange(1, n_factors + 1) ** -(rng.uniform(0.2, 0.9) if n_features > WIDE else 0.0)
    loads = rng.random((n_factors, n_features)) < rng.uniform(0.15, 0.8)
    loadings = rng.normal(size=loads.shape) * loads * log_uniform(rng, 0.2, 1.4)
    factors = rng.standard_normal((n_rows, n_factors)) * reach
    z = standardised(factors @ loadings + rng.standard_normal((n_rows, n_features)))
    copies = np.flatnonzero(rng.random(n_features) < 0.05)  # a second measurement of the same thing
    noise = rng.uniform(0.1, 0.6, len(copies))
    z[:, copies] = standardised(z[:, rng.integers(n_features, size=len(copies))] + noise * z[:, copies])
    return z, factors


def draw_patients(rng: Rng, n_rows: int, n_features: int) -> Patients:
    z, factors = _correlated(rng, n_rows, n_features)
    shares = rng.dirichlet(list(TYPES.values()))
    if n_features > WIDE:
        shares *= WIDE / n_features / 3
        shares[rng.choice([0, 2], p=[0.75, 0.25])] += 1 - shares.sum()
    types = rng.choice(len(TYPES), n_features, p=shares)
    recorded, acting = np.empty_like(z), np.empty_like(z)
    for number, column_type in enumerate(TYPES):
        if len(columns := np.flatnonzero(types == number)):
            recorded[:, columns], acting[:, columns] = column_type(rng, z[:, columns])
    # Ordered levels often arrive as text, and a small category now and then as plain codes.
    as_text = np.array([0.9 * (each is _category) + 0.3 * (each is _ordinal) for each in TYPES])[types]
    return Patients(recorded, standardised(acting).clip(-5, 5), rng.random(n_features) < as_text, factors)
