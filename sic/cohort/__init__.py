"""From a file as a hospital exports it to a cohort, and from a file of new patients to its predictors."""

from sic.cohort.cohort import Cohort, ColumnNote

__all__ = ["Cohort", "ColumnNote"]
