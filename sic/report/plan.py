"""What the report is to assess: the user's choices, checked, and defaults for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sic.cohort.cohort import Cohort
from sic.data import listing
from sic.report.disclosure import SMALLEST_CELL, SMALLEST_GROUP, label
from sic.report.sample import Sample

MOST_HORIZONS = 12
CALENDAR = {
    "days": (1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1095, 1825, 3650, 5475, 7300),
    "weeks": (1, 2, 4, 8, 12, 26, 52, 104, 156, 260, 520),
    "months": (1, 3, 6, 12, 24, 36, 60, 120, 180, 240),
}


@dataclass(frozen=True)
class Plan:
    """The causes, the one in focus, and the horizons. Summaries at one time use `main`, if there is one."""

    causes: dict[int, str]
    cause: int
    horizons: list[float]
    main: float | None
    unit: str | None

    @property
    def competing(self) -> bool:
        """Whether there is more than one cause."""
        return len(self.causes) > 1

    @property
    def position(self) -> int:
        """Where the cause in focus comes among the causes."""
        return list(self.causes).index(self.cause)

    def when(self, time: float) -> str:
        """`5 years`, or `time 5` if the unit is unknown."""
        if self.unit is None:
            return f"time {label(time)}"
        return f"{label(time)} {self.unit.removesuffix('s') if time == 1 else self.unit}"


def make_plan(cohort: Cohort, horizons: Sequence[float] | None, cause: int | str | None) -> Plan:
    """If no horizon that was asked for can be checked, the default ones are added."""
    sample, code = Sample.of(cohort), _cause_code(cohort, cause)
    asked = np.unique(np.asarray([] if horizons is None else horizons, dtype=float))
    if len(wrong := asked[~(np.isfinite(asked) & (asked > 0))]):
        raise ValueError(f"A horizon must be a time after 0, not {listing(map(label, wrong))}.")
    if len(asked) > MOST_HORIZONS:
        raise ValueError(f"A report takes at most {MOST_HORIZONS} horizons, not {len(asked)}.")
    checked = [time for time in asked.tolist() if not sample.why_unchecked(code, time)]
    checked = checked or default_horizons(sample, code, cohort.unit)
    main = checked[-1] if checked and sample.cases(code).sum() >= SMALLEST_GROUP else None
    return Plan(
        dict(sorted(cohort.causes.items())), code, sorted({*asked.tolist(), *checked}), main, cohort.unit
    )


def default_horizons(sample: Sample, cause: int, unit: str | None) -> list[float]:
    """Up to three round times that can be checked, by which about 25%, 50% and 80% of the events are seen."""
    if sample.span is None or not sample.cases(cause).any():
        return []
    start, end = sample.span
    events = sample.outcome.time[sample.cases(cause)]
    targets = np.quantile(events[events > 0] if events.any() else events, [0.25, 0.5, 0.8])
    distinct, counts = np.unique(events, return_counts=True)
    visits = distinct[(counts >= SMALLEST_CELL) & (len(distinct) <= 5)]  # events are seen only at these
    decade = np.floor(np.log10(end - start))
    fine = np.round(np.linspace(start, end, 40), 1 - int(decade))
    if sample.entry is None:
        round_times = CALENDAR.get(unit or "", np.outer(10 ** (decade - np.arange(4)), [1, 2, 3, 5]).ravel())
    else:
        step = 10**decade / (10 if end - start < 2 * 10**decade else 2)
        round_times = np.arange(np.ceil(start / step), end / step + 1) * step
    for candidates in (visits, round_times, fine):
        times = [float(f"{time:.10g}") for time in candidates if time > 0]
        if usable := [time for time in times if not sample.why_unchecked(cause, time)]:
            return sorted({usable[np.abs(np.array(usable) - target).argmin()] for target in targets})
    return []


def _cause_code(cohort: Cohort, cause: int | str | None) -> int:
    if cause is None:
        return min(cohort.causes)
    for code, name in cohort.causes.items():
        if cause == code or (isinstance(cause, str) and cause.strip().casefold() == name.casefold()):
            return code
    known = listing(map(repr, cohort.causes.values()), 10)
    raise ValueError(f"{cohort.source} has no cause {cause!r}. Its causes are {known}.")


def extra_column(cohort: Cohort, name: str, purpose: str) -> pd.Series:
    """A column asked for as a subgroup or a fold group."""
    if name not in cohort.extras:
        raise ValueError(f"{cohort.source} has no column {name!r} to use for {purpose}.")
    return cohort.extras[name]


def fold_groups(cohort: Cohort, name: str) -> np.ndarray:
    """A group number for each row. Rows without a value are one group."""
    groups = pd.factorize(extra_column(cohort, name, "grouping the folds"), use_na_sentinel=False)[0]
    if groups.max() < 1:
        raise ValueError(f"Column {name!r} of {cohort.source} has one value, so it cannot group the folds.")
    return groups


def check_external(cohort: Cohort, external: Cohort) -> None:
    """Refuse an external cohort that does not describe the same things."""
    if absent := [repr(name) for name in cohort.X.columns if name not in external.X]:
        raise ValueError(f"{external.source} lacks columns that {cohort.source} uses: {listing(absent)}.")
    if cohort.unit and external.unit and cohort.unit != external.unit:
        raise ValueError(
            f"Time is in {cohort.unit} in {cohort.source}, but in {external.unit} in {external.source}."
        )
    competing = max(len(cohort.causes), len(external.causes)) > 1
    if competing and not external.causes.items() <= cohort.causes.items():
        raise ValueError(
            f"The causes in {external.source} ({listing(external.causes.values())}) are not those in "
            f"{cohort.source} ({listing(cohort.causes.values())})."
        )
