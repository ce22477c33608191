"""`sic example`: simulated patients to try the commands on."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from sic.cli.output import say, write

N_COHORT, N_NEW = 800, 5


def run(arguments: Namespace) -> None:
    """Write the two files, unless that would replace one."""
    cohort, new = (Path(arguments.folder, f"simulated_{name}.csv") for name in ("cohort", "new_patients"))
    patients = simulate(N_COHORT + N_NEW)
    tables = {cohort: patients[:N_COHORT], new: patients[N_COHORT:].drop(columns=["years", "died"])}
    texts = {path: table.to_csv(index=False, lineterminator="\n") for path, table in tables.items()}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise ValueError(f"{path} exists, and is left as it is. Name another folder: sic example FOLDER")
    for path, text in texts.items():
        if not path.exists():
            write(text, path)
    say(f"{cohort} has {N_COHORT} simulated patients, and {new} has {N_NEW}. None is a real person.")


def simulate(n_patients: int, seed: int = 0) -> pd.DataFrame:
    """An invented cancer registry. Risk is U-shaped in body mass, and treatment helps only late stages."""
    rng = np.random.default_rng(seed)
    age = rng.normal(64, 11, n_patients).clip(25, 92).round()
    male, treated = rng.random((2, n_patients)) < 0.5
    stage = rng.choice(4, n_patients, p=[0.25, 0.35, 0.25, 0.15])
    bmi = rng.lognormal(np.log(26), 0.17, n_patients).round(1)
    albumin = rng.normal(41 - 1.2 * stage, 4).round()
    log_hazard = (
        0.035 * (age - 64)
        + 0.2 * male
        + np.array([0, 0.4, 1.1, 1.8])[stage]
        - 0.7 * treated * (stage >= 2)
        + 14 * np.log(bmi / 26) ** 2
        + 0.12 * np.maximum(38 - albumin, 0)
    )
    death = 18 * (rng.exponential(size=n_patients) / np.exp(log_hazard)) ** (1 / 1.2)
    last_seen = rng.uniform(2, 10, n_patients)
    return pd.DataFrame(
        {
            "id": [f"SIM{number:04}" for number in range(1, n_patients + 1)],
            "age": age.astype(int),
            "sex": np.where(male, "male", "female"),
            "stage": np.array(["I", "II", "III", "IV"])[stage],
            "treatment": np.where(treated, "chemotherapy", "surgery only"),
            "bmi": bmi,
            "albumin": pd.Series(albumin, dtype="Int64").mask(rng.random(n_patients) < 0.06),
            "site": rng.choice(["North", "South", "East", "West"], n_patients),
            "years": np.minimum(death, last_seen).round(2),
            "died": (death <= last_seen).astype(int),
        }
    )
