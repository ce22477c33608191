"""From a file as a hospital exports it to a cohort, and from a file of new patients to its predictors."""

from sic.cohort.cohort import Cohort, ColumnNote
from sic.cohort.options import Options
from sic.cohort.reading import Reading, Template, read_cohort, read_external

__all__ = ["Cohort", "ColumnNote", "Options", "Reading", "Template", "read_cohort", "read_external"]
