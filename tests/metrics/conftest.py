import numpy as np
import pytest

from sic import make_outcome
from sic.curves import HazardCurves


@pytest.fixture
def recorded():
    """Crossing curves and untied outcomes, on which other libraries' values were recorded."""
    rng = np.random.default_rng(0)
    rates, grid = rng.lognormal(size=(200, 2)), np.linspace(0.01, 4, 400)
    latent, censored = rng.exponential(1 / rates[:, 0]), rng.uniform(0, 3, 200)
    curves = HazardCurves(grid, grid, rates, [0, 0.5, np.inf])
    return curves, make_outcome(np.minimum(latent, censored), latent < censored)


@pytest.fixture
def late_entrants():
    """True curves, outcomes and entry times of a cohort that is censored by time since entry."""
    rng = np.random.default_rng(1)
    rates, entry = rng.lognormal(-1, 0.7, 30_000), rng.uniform(0, 2, 30_000)
    latent, censored = rng.exponential(1 / rates), entry + rng.uniform(0, 3, 30_000)
    seen, grid = latent > entry, np.linspace(0.001, 5, 5000)
    y = make_outcome(np.minimum(latent, censored), latent < censored)
    return HazardCurves(grid, grid, rates)[seen], y[seen], entry[seen]
