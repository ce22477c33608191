"""Cohorts with a known truth. They share no code with the pretraining priors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sic import make_outcome

Rng = np.random.Generator


@dataclass(frozen=True)
class Simulation:
    """`truth(times)` is each row's survival, or under competing risks its (n_rows, 2, n_times) incidence."""

    X: pd.DataFrame
    y: np.ndarray
    truth: Callable[[np.ndarray], np.ndarray]
    entry: np.ndarray | None = None


def _censored(rng: Rng, time: np.ndarray, cause: np.ndarray | int = 1) -> np.ndarray:
    end = rng.uniform(0.3, 3, len(time))
    return make_outcome(np.minimum(time, end), cause * (time <= end))


def _weibull(rng: Rng, X: pd.DataFrame, log_risk: np.ndarray, shape: np.ndarray | float = 1.3) -> Simulation:
    rate, shape = 0.6 * np.exp(log_risk), np.broadcast_to(shape, len(X))
    y = _censored(rng, (rng.exponential(size=len(X)) / rate) ** (1 / shape))
    return Simulation(X, y, lambda times: np.exp(-rate[:, None] * times ** shape[:, None]))


def _patients(rng: Rng, n_rows: int) -> pd.DataFrame:
    age = rng.normal(size=n_rows)
    columns = {
        "age": age,
        "marker": 0.4 * age + rng.normal(size=n_rows),
        "treated": (rng.random(n_rows) < 0.5) * 1.0,
        "dose": rng.uniform(-1.7, 1.7, n_rows),
    }
    return pd.DataFrame(columns | {f"noise{number}": rng.normal(size=n_rows) for number in range(4)})


def trial(rng: Rng, n_rows: int, hazards: Literal["proportional", "crossing"]) -> Simulation:
    """Eight columns, half of them noise. Under crossing hazards treatment harms early and helps late."""
    X = _patients(rng, n_rows)
    log_risk = (0.5 * X.age + 0.3 * X.marker + 0.2 * X.dose).to_numpy()
    if hazards == "proportional":
        return _weibull(rng, X, log_risk - 0.5 * X.treated.to_numpy())
    return _weibull(rng, X, log_risk, np.where(X.treated, 0.8, 1.6))


def registry(rng: Rng, n_rows: int, n_columns: int) -> Simulation:
    """At least 12 columns, with bends, thresholds, interactions of two and three, and three of text."""
    x = rng.standard_normal((n_columns - 3, n_rows))
    x[1] += 0.5 * x[0]
    X = pd.DataFrame(x.T, columns=[f"x{number}" for number in range(len(x))])
    X["x2"] = np.exp(x[2])
    log_risk = (
        0.4 * x[0] - 0.3 * x[1] + 0.25 * x[2] + 0.2 * x[3] ** 2 + 0.6 * (x[4] > 0.8) + 0.35 * x[0] * x[5]
    )
    log_risk += 0.8 * (x[6] > 0) * (x[7] < -0.3) + 0.5 * (x[1] > 0.5) * (x[5] > 0) * x[8]
    for name, n_levels in (("sex", 2), ("stage", 4), ("centre", 15)):
        level = rng.integers(n_levels, size=n_rows)
        X[name] = np.array([f"{name} {number}" for number in range(n_levels)], dtype=object)[level]
        log_risk += rng.normal(0, 0.25, n_levels)[level] + 0.3 * (level == 1) * x[3] * (name == "stage")
    return _weibull(rng, X, log_risk - log_risk.mean())


def assay(rng: Rng, n_rows: int, n_columns: int) -> Simulation:
    """Like gene expression: 25 pathways of falling size, of which a few matter, and five single genes."""
    pathways = rng.standard_normal((n_rows, 25))
    loadings = rng.normal(size=(25, n_columns)) * (
        rng.random((25, n_columns)) < 1 / np.arange(2, 27)[:, None]
    )
    x = 0.7 * pathways @ loadings + rng.standard_normal((n_rows, n_columns))
    log_risk = pathways[:, rng.choice(25, 4, replace=False)] @ [0.6, -0.5, 0.4, 0.3] + 0.2 * x[:, :5].sum(1)
    return _weibull(rng, pd.DataFrame(x).add_prefix("gene"), log_risk)


def competing(rng: Rng, n_rows: int, effects: Literal["linear", "nonlinear"]) -> Simulation:
    """Two causes with constant hazards."""
    X = _patients(rng, n_rows)
    first, second = 0.5 * X.age + 0.4 * X.marker - 0.5 * X.treated, 0.6 * X.age - 0.3 * X.dose
    if effects == "nonlinear":
        first, second = (
            first + 0.6 * X.dose * X.marker - 0.4 * X.dose**2,
            second + 1.2 * (X.marker.abs() > 1) - 0.5,
        )
    rates = np.exp(np.stack([first, second], 1)) * [0.5, 0.25]
    latent = rng.exponential(size=rates.shape) / rates
    total = rates.sum(1)[:, None, None]
    y = _censored(rng, latent.min(1), latent.argmin(1) + 1)
    return Simulation(X, y, lambda times: rates[..., None] / total * -np.expm1(-total * times))


def delayed_entry(rng: Rng, n_rows: int) -> Simulation:
    """Only those still alive at a random entry time are ever seen."""
    X = _patients(rng, 5 * n_rows)
    rate = 0.6 * np.exp(0.5 * X.age + 0.3 * X.marker - 0.5 * X.treated).to_numpy()
    time, entry = (rng.exponential(size=len(X)) / rate) ** (1 / 1.5), rng.uniform(0, 1.5, len(X))
    seen = np.flatnonzero(time > entry)[:n_rows]
    time, entry, rate = time[seen], entry[seen], rate[seen]
    end = entry + rng.uniform(0.3, 2, n_rows)
    y = make_outcome(np.minimum(time, end), time <= end)
    return Simulation(X.iloc[seen], y, lambda times: np.exp(-rate[:, None] * times**1.5), entry)
