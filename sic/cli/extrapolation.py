"""Predictions about which the cohort says little."""

from collections.abc import Iterator

import numpy as np

from sic.cli.model import Model
from sic.cli.patients import Patients

MOST_REASONS = 5
UNSEEN_SHARE = 0.01  # so little of the time scale before the first entry changes no risk

Findings = Iterator[tuple[str, np.ndarray]]  # a reason, and a mask of the patients to whom it applies


def reasons_of(model: Model, patients: Patients, horizons: dict[str, float]) -> np.ndarray:
    """For each patient, why the prediction is an extrapolation; "" if it is none."""
    reasons, n_found = np.full(len(patients.X), "", dtype=object), np.zeros(len(patients.X), int)
    for reason, rows in (*_of_time(model, patients, horizons), *_of_predictors(model, patients)):
        if rows.any():
            n_found += rows
            reasons[rows & (n_found > 1) & (n_found <= MOST_REASONS)] += "; "
            reasons[rows & (n_found <= MOST_REASONS)] += reason
    reasons[n_found > MOST_REASONS] += "; and more"
    return reasons


def _of_time(model: Model, patients: Patients, horizons: dict[str, float]) -> Findings:
    follow_up = model.estimator.follow_up_
    start = np.zeros(len(patients.X)) if patients.survived is None else patients.survived
    for text, time in horizons.items():
        yield f"horizon {text} is beyond follow-up", np.full(len(start), time > follow_up)
        yield f"horizon {text} has already passed", (start >= time) & (start > 0)
    early = start < model.first_entry - UNSEEN_SHARE * follow_up
    yield f"nobody in the cohort was observed before {model.first_entry:.6g}", early


def _of_predictors(model: Model, patients: Patients) -> Findings:
    blank = patients.X.isna()
    unknown = blank.to_numpy().all(axis=1)
    yield "no predictor is known", unknown
    for name, rows in patients.unseen.items():
        blank[name] &= ~rows
        yield f"{name} has a value that the cohort lacks", rows
    for name, rows in zip(model.always_known, blank[model.always_known].to_numpy(bool).T):
        yield f"{name} is missing but never is in the cohort", rows & ~unknown
    outside = model.estimator.outside_range(patients.X)
    for name, rows in zip(outside.columns, outside.to_numpy().T):
        yield f"{name} is outside the cohort's range", rows
