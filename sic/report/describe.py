"""The cohort in tables: its columns, Table 1 and follow-up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sic.cohort.cohort import Cohort
from sic.data import Outcome, listing
from sic.nonparametric import kaplan_meier
from sic.report.disclosure import OTHER, SMALLEST_GROUP, common_levels, count, has_levels, label, rounded
from sic.report.plan import Plan
from sic.report.sample import Sample

MOST_COLUMNS = 40
MOST_LEVELS = 8
TOO_FEW = "too few to show"


@dataclass(frozen=True)
class Line:
    """A line of Table 1, with `values` and `missing` for each cohort. A level has no `missing`."""

    name: str
    values: list[str]
    missing: list[str]


def table_one(tables: list[pd.DataFrame], names: list[str]) -> list[Line]:
    """Quartiles or counts of the named columns. The first table decides which levels are listed."""
    lines = []
    for name in names:
        columns = [table[name] for table in tables]
        missing = [count(column.isna().sum(), len(column)) for column in columns]
        if not has_levels(columns[0]):
            lines.append(Line(name, [_quartiles(column) for column in columns], missing))
            continue
        lines.append(Line(name, [""] * len(columns), missing))
        levels = common_levels(columns[0], MOST_LEVELS)
        counts = [_level_counts(column, levels) for column in columns]
        lines += [
            Line(label(level), [each[position] for each in counts], [])
            for position, level in enumerate(levels)
        ]
        if any(each[-1] != "0" for each in counts):
            lines.append(Line(OTHER, [each[-1] for each in counts], []))
    return lines


def _quartiles(column: pd.Series) -> str:
    values = pd.to_numeric(column, errors="coerce").dropna()
    if len(values) < 2 * SMALLEST_GROUP:
        return TOO_FEW
    low, median, high = map(rounded, np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _level_counts(column: pd.Series, levels: list) -> list[str]:
    """Counts of the levels and then of all others.

    A lone small count could be had by subtraction, so the next smallest is blurred with it.
    """
    known = int(column.count())
    numbers = [int(column.isin([level]).sum()) for level in levels]
    numbers.append(known - sum(numbers))
    shown = [count(number, known) for number in numbers]
    small = [position for position, text in enumerate(shown) if text.startswith("<")]
    others = [position for position, number in enumerate(numbers) if number and position not in small]
    if len(small) == 1 and len(others) > 1:
        blurred = min(others, key=numbers.__getitem__)
        shown[blurred] = f"about {round(numbers[blurred], -1):,}"
    return shown


def missingness(X: pd.DataFrame) -> dict:
    """How many patients have every value, and the columns that lack most."""
    absent = X.isna()
    gaps = absent.sum().sort_values(ascending=False, kind="stable")
    return {
        "complete": count((~absent.any(axis=1)).sum(), len(X)),
        "columns": int((gaps > 0).sum()),
        "worst": listing((f"{name} for {count(n, len(X))}" for name, n in gaps[gaps > 0].items()), 5),
    }


def column_roles(cohort: Cohort) -> list[tuple[bool, str, str]]:
    """(used, role or reason, column names), with columns of one role together and those used first."""
    roles: dict[tuple[bool, str], list[str]] = {}
    for note in cohort.columns:
        roles.setdefault((note.used, note.role_or_reason), []).append(note.name)
    ordered = sorted(roles.items(), key=lambda item: not item[0][0])
    return [(used, role, listing(names, MOST_COLUMNS)) for (used, role), names in ordered]


def follow_up(sample: Sample, plan: Plan) -> dict[str, str]:
    """Numbers of patients and outcomes, and how long they were observed."""
    outcome, n = sample.outcome, len(sample)
    unit = f", {plan.unit}" if plan.unit else ""
    lines = {"Patients": f"{n:,}"}
    for code, name in plan.causes.items():
        lines[f"With “{name}”" if plan.competing else "With the event"] = count(sample.cases(code).sum(), n)
    lines["Censored"] = count((~outcome.event).sum(), n)
    if sample.entry is not None:
        lines[f"Entry{unit}: median (quartiles)"] = _quartiles(pd.Series(sample.entry))
    reverse = Outcome(sample.followed, (~outcome.event).astype(int))
    lines[f"Median follow-up{unit} (reverse Kaplan–Meier)"] = _median(reverse)
    lines[f"Median time to {'any' if plan.competing else 'the'} event{unit}"] = _median(outcome)
    lines[f"Total time observed{unit}"] = f"{sample.followed.sum():,.0f}" if n >= SMALLEST_GROUP else TOO_FEW
    return lines


def _median(outcome: Outcome) -> str:
    if len(outcome) < 2 * SMALLEST_GROUP:
        return TOO_FEW
    median = kaplan_meier(outcome).median()[0]
    return rounded(median) if np.isfinite(median) else "not reached"
