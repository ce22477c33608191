"""Telling the user how the cohort was read."""

import textwrap
from collections import defaultdict

from sic.cohort import Reading
from sic.cohort.spelling import counted
from sic.data import listing

FEW_EVENTS = 20


def account(reading: Reading) -> str:
    """The outcome, the columns used and as what, those left out and why, and any remarks."""
    cohort = reading.cohort
    n_events = int((cohort.y["event"] == 1).sum())
    unit = f" {cohort.unit}" if cohort.unit else ""
    lines = [
        f"{cohort.source}: {counted(len(cohort.y), 'patient')}, {counted(n_events, 'event')}.",
        f"  Follow-up: {cohort.time_column}, up to {cohort.y['time'].max():,.6g}{unit}",
        f"  Outcome: {cohort.event_column}: {reading.events.meaning}",
    ]
    if cohort.entry is not None:
        lines.append(f"  Delayed entry: from {cohort.entry.min():,.6g} to {cohort.entry.max():,.6g}{unit}")
    groups, gaps = defaultdict(list), []
    for note in cohort.columns:
        if not note.used:
            groups[f"Left out ({note.role_or_reason})"].append(note.name)
        elif note.name in cohort.X:
            kind, _, levels = note.role_or_reason.partition(" with ")
            groups[f"Used as {kind}"].append(f"{note.name} ({levels})" if levels else note.name)
            gaps += [f"  {note.name}: {note.gaps}"] if note.gaps else []
    for title in sorted(groups, key=lambda title: title.startswith("Left")):
        names = f"{title}: {listing(groups[title], most=100)}"
        lines.append(
            textwrap.fill(names, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
        )
    lines += abridged(gaps) + abridged(reading.remarks)
    if n_events < FEW_EVENTS:
        lines.append(f"With only {counted(n_events, 'event')}, every risk is very uncertain.")
    return "\n".join(lines)


def abridged(lines: list[str], most: int = 50) -> list[str]:
    """Each line once, and no more than a wide table's reader can take in."""
    lines = list(dict.fromkeys(lines))
    return lines[:most] + ([f"  ... and {len(lines) - most:,} more like these"] if lines[most:] else [])
