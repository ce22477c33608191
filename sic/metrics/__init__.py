"""Scores for predicted curves, shared by every method. `docs/metrics.md` states their conventions."""

from sic.metrics.auc import horizon_auc
from sic.metrics.base import NotEstimableWarning
from sic.metrics.brier import brier_scores, cause_brier_scores, integrated_brier_score
from sic.metrics.censoring import horizon_weights
from sic.metrics.concordance import concordance
from sic.metrics.d_calibration import DCalibration, d_calibration
from sic.metrics.risk_concordance import cause_concordance, harrell_concordance

__all__ = [
    "DCalibration",
    "NotEstimableWarning",
    "brier_scores",
    "cause_brier_scores",
    "cause_concordance",
    "concordance",
    "d_calibration",
    "harrell_concordance",
    "horizon_auc",
    "horizon_weights",
    "integrated_brier_score",
]
