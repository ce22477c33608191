import numpy as np
import pandas as pd
import pytest

from sic import make_outcome
from sic.cohort.cohort import Cohort, ColumnNote


def simulate(n=600, seed=0, *, competing=False, delayed=False, bend=1.0, signal=1.0, shift=0.0):
    """A cohort with constant hazards, whose true rates are in `extras["rate"]`.

    `bend` scales a U-shaped effect that Cox cannot follow, and `shift` is added to every log hazard.
    """
    rng = np.random.default_rng(seed)
    size = 4 * n if delayed else n
    X = pd.DataFrame(
        {
            "age": rng.normal(64, 11, size).round(),
            "sodium": rng.normal(139, 4, size).round(1),
            "stage": rng.choice(["I", "II", "III"], size, p=[0.4, 0.35, 0.25]),
            "smoker": rng.binomial(1, 0.3, size).astype(float),
            "albumin": rng.normal(38, 5, size).round(1),
            "sex": rng.choice(["female", "male"], size),
        }
    )
    linear = 0.04 * (X.age - 64) + X.stage.map({"I": -0.4, "II": 0, "III": 0.7}) + 0.4 * X.smoker
    curved = 0.5 * (np.minimum(((X.sodium - 139) / 4) ** 2, 5) - 1)
    rate = 0.09 * np.exp(signal * (linear - 0.04 * (X.albumin - 38) + bend * curved) + shift).to_numpy()
    rival = 0.06 * np.exp(0.05 * (X.age.to_numpy() - 64)) * competing
    time = rng.exponential(1 / (rate + rival))
    cause = 1 + (rng.random(size) < rival / (rate + rival))
    entry = rng.uniform(0, 5, size) * delayed
    end = entry + rng.uniform(1, 11, size)
    X.loc[rng.random(size) < 0.12, "albumin"] = np.nan
    rows = np.flatnonzero(time > entry)[:n]
    extras = X[["sex", "age"]].assign(centre=rng.choice(list("ABCD"), size), rate=rate)
    return Cohort(
        X.iloc[rows].reset_index(drop=True),
        make_outcome(np.minimum(time, end)[rows], (cause * (time <= end))[rows]),
        entry=entry[rows] if delayed else None,
        source="simulated.csv",
        unit="years",
        causes={1: "relapse", 2: "death"} if competing else {1: "death"},
        columns=[
            ColumnNote("id", False, "an identifier"),
            *(ColumnNote(name, True, "predictor") for name in X),
        ],
        flow=[("Rows in the file", n), ("Analysed", n)],
        extras=extras.iloc[rows].reset_index(drop=True),
    )


@pytest.fixture(scope="session", name="simulate")
def simulate_fixture():
    return simulate
