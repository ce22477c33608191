"""How uncertain a predicted cumulative hazard is: from the coefficients, and from the baseline."""

import numpy as np
import torch

from sic.curves import HazardCurves, blocks
from sic.model.backbones.compact.regression import Regression
from sic.model.columns import Columns
from sic.model.heads.hazard import Baseline
from sic.model.tensors import array, indices

# Laplace's approximation takes the priors as known, though they were set from the same events. As with
# Student's t, that matters in small cohorts: the variance is doubled without events, and halfway back here.
EVENTS_TO_TRUST_THE_PRIORS = 35


def _blank_variance(
    regression: Regression, columns: Columns, baseline: Baseline, x: np.ndarray
) -> np.ndarray:
    """The spread of the log hazard that each row's blanks hide, in columns that had none in the context."""
    blank, variance = np.isnan(x), np.zeros(len(x))
    modelled = columns.source[indices(regression.additive.kept)]
    for column in np.intersect1d(np.flatnonzero(blank.any(0)), modelled):
        values, shares = columns.distribution(column)
        if len(values):
            probes = np.full((len(values), x.shape[1]), np.nan)
            probes[:, column] = values
            parts = regression.contributions(columns, probes, baseline.shape_weights)[:, column]
            variance[blank[:, column]] += shares @ array(parts) ** 2
    return variance


def hazard_variance(
    regression: Regression,
    columns: Columns,
    baseline: Baseline,
    x: np.ndarray,
    curves: HazardCurves,
    times: np.ndarray,
) -> np.ndarray:
    """The variance of each row's cumulative hazard at `times`, by the delta method: (n_rows, n_times)."""
    within = np.minimum(times, curves.follow_up)
    exposure = curves.exposure(within)
    jump_variance = baseline.jumps**2 / torch.as_tensor(baseline.deaths)
    variance = baseline.curves(curves.rates**2, jump_variance).cumulative_hazard(within)
    inflation = 1 + 1 / (1 + baseline.deaths.sum() / EVENTS_TO_TRUST_THE_PRIORS)
    for rows in blocks(len(x), exposure.shape[1] * max(len(regression.value), len(times))):
        covariance = array(regression.log_rate_covariance(columns, x[rows], baseline.shapes))
        by_period = curves.rates[rows, None] * exposure  # (n_rows, n_times, n_periods)
        variance[rows] += inflation * (by_period @ covariance * by_period).sum(2).clip(0)
    # Past follow-up the curve is a convention, which may be wrong by the factor of the extrapolation.
    beyond = np.maximum(times / curves.follow_up, 1) if curves.follow_up > 0 else np.ones(len(times))
    of_log = (np.log(beyond) / 2) ** 2 + _blank_variance(regression, columns, baseline, x)[:, None]
    return variance * beyond**2 + curves.cumulative_hazard(times) ** 2 * of_log
