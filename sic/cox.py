"""Cox's coefficients from lifelines, on a grid of event times."""

import warnings

import numpy as np
import pandas as pd

from sic.data import Outcome

COX_TIMES = 64
# lifelines has no line search: from its usual first step, a rare level with an early event diverges.
QUICK, CAREFUL = {"max_steps": 10}, {"step_size": 0.03}


def event_grid(outcome: Outcome, most_times: int) -> np.ndarray:
    """The distinct event times or, if there are more than `most_times`, that many of their quantiles."""
    times = outcome.time[outcome.event]
    if len(np.unique(times)) > most_times:
        times = np.quantile(times, np.arange(1, most_times + 1) / most_times, method="inverted_cdf")
    return np.unique(times)


def grid_steps(outcome: Outcome, grid: np.ndarray) -> np.ndarray:
    """Each row's last step at risk, counted from 1: events move up to the grid, and censorings down."""
    return np.searchsorted(grid, outcome.time, "right") + (outcome.event & ~np.isin(outcome.time, grid))


def cox_coefficients(
    x: np.ndarray, outcome: Outcome, penalizer: float | np.ndarray, l1_ratio: float = 0.0
) -> np.ndarray:
    """Fit lifelines' Cox model, with its elastic-net penalty on standardised coefficients.

    lifelines loops over the distinct times in Python, so the events are gathered into 64 quantile steps,
    which Efron's rule treats as ties.
    """
    from lifelines import CoxPHFitter  # slow to import, and SIC itself does not need it
    from lifelines.exceptions import ConvergenceError, ConvergenceWarning

    grid = event_grid(outcome, COX_TIMES)
    stop = grid_steps(outcome, grid)
    start = np.zeros(len(stop), int)
    if outcome.entry is not None:
        start = np.searchsorted(grid, outcome.entry, "right") * (outcome.entry > 0)
    seen = (start < stop) | ~start.any()  # lifelines refuses an entrant who reaches no step
    varying = np.ptp(x[seen], axis=0) > 0
    coefficients = np.zeros(x.shape[1])
    if varying.any():
        table = pd.DataFrame(x[seen][:, varying]).add_prefix("x")
        table = table.assign(time=stop[seen], event=outcome.event[seen], entry=start[seen])
        model = CoxPHFitter(penalizer=np.broadcast_to(penalizer, len(varying))[varying], l1_ratio=l1_ratio)
        layout = {"entry_col": "entry"} if start.any() else {"batch_mode": True}
        table = table if start.any() else table.drop(columns="entry")
        with warnings.catch_warnings(action="ignore"):  # its advice is about unpenalised models
            warnings.filterwarnings("error", "Newton-Raphson failed")  # it would return wrong coefficients
            try:
                model.fit(table, "time", "event", fit_options=CAREFUL if l1_ratio else QUICK, **layout)
            except (ConvergenceError, ConvergenceWarning):
                if l1_ratio:
                    raise
                model.fit(table, "time", "event", fit_options=CAREFUL, **layout)
        coefficients[varying] = model.params_
    return coefficients
