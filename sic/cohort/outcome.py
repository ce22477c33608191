"""Follow-up, from a duration or from dates."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from sic.cohort.dates import looks_like_dates, read_dates
from sic.cohort.events import Events, events_from_dates, read_events
from sic.cohort.numbers import only_numbers
from sic.cohort.options import DAYS_IN, Options
from sic.cohort.sheet import Column, Sheet, row_list
from sic.cohort.spelling import counted, words
from sic.data import OutcomeError, check_outcome, make_outcome


@dataclass(frozen=True)
class FollowUp:
    """The outcomes of the rows of `sheet`, which are those of the file whose outcome is known."""

    sheet: Sheet
    y: np.ndarray
    entry: np.ndarray | None
    events: Events
    time_column: str
    roles: dict[str, str]


def read_follow_up(sheet: Sheet, options: Options, known: Events | None = None) -> FollowUp:
    """Read and validate the outcome. `known` is the event coding of a cohort that this one must share."""
    event = sheet.column(options.event)
    entering = sheet.column(options.entry) if options.entry else None
    roles = {entering.name: "entry"} if entering else {}
    if options.time:
        timing = sheet.column(options.time)
        if timing.name == event.name:
            raise ValueError(f"--time and --event both name the column {event.name!r}.")
        _refuse_other_unit(timing, set(DAYS_IN) & set(words(timing.name)), options.unit)
        time = _durations(timing, options.unit)
        entry = _durations(entering, options.unit) if entering else None
        time_column, needed = timing.name, [(timing, time)]
        roles[timing.name] = "time"
        events = read_events(event, options, known)
    else:
        start, ends = sheet.column(options.start or ""), [sheet.column(name) for name in options.end]
        dated = [start, *ends, *([entering] if entering else [])]
        days = dict(zip((column.name for column in dated), read_dates(dated, options.date_format)))
        timing, end = ends[0], days[ends[0].name]
        for later in ends[1:]:
            end = np.where(np.isnan(end), days[later.name], end)
        unit = DAYS_IN[options.unit or ""]
        time = (end - days[start.name]) / unit
        entry = (days[entering.name] - days[start.name]) / unit if entering else None
        time_column = f"{start.name} to {' or '.join(column.name for column in ends)}"
        needed = [(start, days[start.name]), (ends[-1], end)]
        roles |= {start.name: "start of follow-up"} | {column.name: "end of follow-up" for column in ends}
        if event.name in days and len(ends) > 1:
            if (other := np.abs(days[event.name] - end) > 0).any():
                raise ValueError(
                    f"{event.about('differs from the date at which follow-up would end', other)} "
                    "Name it first in --end, which takes the first date that is filled in."
                )
            events = events_from_dates(event, days[event.name], options)
        else:
            events = read_events(event, options, known)
    roles[event.name] = "event"
    needed += [(event, events.cause), *([(entering, entry)] if entering and entry is not None else [])]

    keep = _complete_rows(sheet, needed, events, options.drop_incomplete)
    if not keep.all():  # read again, so that every count describes the rows that remain
        return read_follow_up(sheet.filter(keep), options, known)
    try:
        y = make_outcome(time, events.cause)
        entry = check_outcome(y, entry, competing=True).entry
    except OutcomeError as error:
        column = entering if entering and error.field == "entry" else timing
        early = options.start and "negative" in error.problem
        problem = f"is before {options.start!r}" if early else error.problem
        raise ValueError(column.about(problem, error.rows)) from None
    if not (events.cause == 1).any():
        raise ValueError(event.about(f"has no events ({events.meaning}), so there is nothing to learn from"))
    return FollowUp(sheet, y, entry, events, time_column, roles)


def _durations(column: Column, unit: str | None) -> np.ndarray:
    if looks_like_dates(column):
        raise ValueError(
            f"{column.about('holds dates')} Give the follow-up as --start COL --end COL --unit UNIT."
        )
    if pc.all(pc.ends_with(column.text, " days")).as_py():  # as pandas writes a time span
        _refuse_other_unit(column, {"days"}, unit)
        column.sheet.remarks.append(column.about("is in days"))
        column = column.rewritten(pc.utf8_slice_codeunits(column.text, 0, -len(" days")))
    return only_numbers(column, "It needs a number in every row.")


def _refuse_other_unit(column: Column, shown: set[str], unit: str | None) -> None:
    if unit and shown and unit not in shown:
        raise ValueError(
            f"{column.about(f'is in {min(shown)}, but --unit is {unit}')} "
            "--unit names the unit of a duration and does not convert it: give --at in the column's unit."
        )


def _complete_rows(
    sheet: Sheet, needed: list[tuple[Column, np.ndarray]], events: Events, drop: bool
) -> np.ndarray:
    keep = np.ones(len(sheet), bool)
    for column, values in needed:
        missing = np.isnan(values)
        if missing.all():
            raise ValueError(column.about("is empty"))
        if (event_free := ~(events.cause > 0)).any() and missing[event_free].all():
            raise ValueError(
                f"{column.about('is missing', missing)} No other patient is censored, so leaving these out "
                "would overstate every risk. Fill it in for them too, or remove those that are truly unknown."
            )
        if missing.any() and not drop:
            raise ValueError(
                f"{column.about('is missing', missing)} Fill it in, or give --drop-incomplete to leave out "
                "rows whose outcome is unknown."
            )
        keep &= ~missing
    if not keep.any():
        raise ValueError(f"{sheet.source} has no row with a complete outcome.")
    if not keep.all():
        rows = sheet.rows[~keep]
        sheet.remarks.append(
            f"{sheet.source}: left out {counted(len(rows), 'row')} with unknown outcome ({row_list(rows)})."
        )
    return keep
