"""What the fitted model relies on: each column's share of its predictions, and how risk moves with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sic.report.disclosure import SMALLEST_GROUP, common_levels, has_levels, inner_range, label
from sic.report.validation import Models

LEVEL = 0.9
MOST_EXPLAINED = 2_000
MOST_EFFECTS = 6
MOST_LEVELS = 8


@dataclass(frozen=True)
class Effect:
    """Risk for a typical patient as one column changes.

    `values` is a grid of numbers, or a list of level names. `risk` is (3, n_values): the prediction and
    its band. `when_missing` is the same for a blank, where blanks are common.
    """

    column: str
    values: np.ndarray | list[str]
    risk: np.ndarray
    when_missing: np.ndarray | None


def _cause(models: Models) -> dict[str, Any]:
    return {"cause": models.plan.cause} if models.plan.competing else {}


def importance(models: Models, X: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """How far each column's part of the log hazard lies from its mean, on average; largest first."""
    parts = models.sic.explain(X.iloc[rng.permutation(len(X))[:MOST_EXPLAINED]], **_cause(models)).to_numpy()
    spread = np.abs(parts - parts.mean(axis=0)).mean(axis=0)
    return pd.Series(spread, X.columns).sort_values(ascending=False, kind="stable")


def typical_patient(X: pd.DataFrame) -> pd.DataFrame:
    """One row that is nobody's: medians, commonest levels, and blanks where most patients have one."""
    numbers = X.select_dtypes("number")
    values = dict(zip(numbers, numbers.quantile(0.5, interpolation="lower"))) if numbers.shape[1] else {}
    for name in X.columns.difference(numbers.columns):
        values[name] = next(iter(X[name].mode()), np.nan)
    values |= dict.fromkeys(X.columns[X.isna().mean() > 0.5], np.nan)
    return pd.DataFrame([[values[name] for name in X.columns]], columns=X.columns)


def effects(models: Models, X: pd.DataFrame, ranked: pd.Series, horizon: float) -> list[Effect]:
    """Effect curves of the columns that matter most, over values that several patients share or exceed."""
    typical, found = typical_patient(X), list[Effect]()
    for name in ranked.index[: 2 * MOST_EFFECTS]:
        column, blanks = X[name], int(X[name].isna().sum() >= SMALLEST_GROUP)
        values: Any = []
        if categorical := has_levels(column):
            values = common_levels(column, MOST_LEVELS)
        elif column.count() >= 2 * SMALLEST_GROUP:
            values = np.unique(np.linspace(*inner_range(column.dropna().to_numpy(float)), 30))
        if len(values) + blanks * categorical < 2 or len(found) == MOST_EFFECTS:
            continue
        patients = typical.iloc[np.zeros(len(values) + blanks, int)].reset_index(drop=True)
        patients[name] = [*values, *[np.nan] * blanks]
        risk = _risk_with_band(models, patients, horizon)
        if categorical:
            found.append(Effect(name, [*map(label, values), *["(missing)"] * blanks], risk, None))
        else:
            found.append(Effect(name, values, risk[:, : len(values)], risk[:, -1] if blanks else None))
    return found


def _risk_with_band(models: Models, X: pd.DataFrame, horizon: float) -> np.ndarray:
    risk = models.incidence(models.sic, X).at(horizon)[:, models.plan.position, 0]
    low, high = (limit[:, 0] for limit in models.sic.predict_interval(X, [horizon], LEVEL, **_cause(models)))
    return np.array([risk, low, high] if models.plan.competing else [risk, 1 - high, 1 - low])
