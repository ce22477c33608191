"""Survival In-Context: survival curves from a cohort in one pass, with no tuning."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `sic --help` and the metrics do not wait for torch.
_HOMES = {
    "CiPOT": "sic.calibration",
    "CompetingRisksInContext": "sic.competing",
    "IncidenceCurves": "sic.incidence",
    "SurvivalCurves": "sic.curves",
    "SurvivalInContext": "sic.estimator",
    "SurvivalModel": "sic.curves",
    "SurvivalTable": "sic.data",
    "load": "sic.storage",
    "make_outcome": "sic.data",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sic' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
