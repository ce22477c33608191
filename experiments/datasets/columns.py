"""Picking a cohort's rows, outcome and covariates out of a source's table."""

from typing import Any

import numpy as np
import pandas as pd

from sic.data import make_outcome


def select(
    table: pd.DataFrame,
    time: str,
    event: str,
    covariates: list[str] | dict[str, str],
    rows: str | None = None,
    levels: dict[str, dict[Any, Any]] | None = None,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return `(X, y)`. A covariate whose values all read as numbers is numeric; any other is a category.

    Parameters
    ----------
    covariates : the columns to keep, or a mapping from their new names to the source's.
    rows : a `DataFrame.query` expression for the rows to keep.
    levels : for some covariates, replacements for their codes. Text makes a numbered column a category.
    """
    if rows is not None:
        table = table.query(rows).reset_index(drop=True)
    sources = covariates if isinstance(covariates, dict) else {name: name for name in covariates}
    X = pd.DataFrame({name: _numbers_or_text(table[source]) for name, source in sources.items()})
    for name, replacements in (levels or {}).items():
        X[name] = X[name].replace(
            {code: np.nan if new is None else new for code, new in replacements.items()}
        )
    return X, make_outcome(table[time], table[event])


def _numbers_or_text(column: pd.Series) -> pd.Series:
    try:
        return column.astype(object).astype(float)
    except ValueError:
        return column.astype(object)
