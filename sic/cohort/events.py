"""Which codes of the event column are the event, a competing event or censoring."""

import difflib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sic.cohort.labels import Labels, read_labels
from sic.cohort.options import Options
from sic.cohort.sheet import Column, among, row_list
from sic.cohort.spelling import MISSING_VALUES, UNKNOWN, label_key, words

_BOOLEANS = {"true": "1", "false": "0"}
# In a column with such a name, 1 may well mean that there was no event.
_NO_EVENT_WORDS = {"alive", "cens", "censor", "censored", "censoring", "cnsr", "survived"}
_DEATH_WORDS = {"dead", "death", "deceased", "died"}
_EVENT_WORDS = {*_DEATH_WORDS, "d", "event", "y", "yes"}


@dataclass(frozen=True)
class Events:
    """Each row's cause (0 if censored, NaN if unknown), the causes' names, and the codes that occur."""

    cause: np.ndarray
    names: dict[int, str]
    codes: Sequence[str]
    meaning: str


def read_events(column: Column, options: Options, known: Events | None = None) -> Events:
    """Apply `--event-value` and `--competing`. With `known`, only that cohort's codes may occur."""
    named = set(map(_key, [*options.event_value, *options.competing]))
    labels = read_labels(column, MISSING_VALUES - named - {"none"})
    keys = [_key(level) for level in labels.levels]
    if known and (new := [number for number, key in enumerate(keys) if key not in known.codes]):
        raise ValueError(
            f"{column.holding(np.isin(labels.codes, new))} The cohort has no such code. "
            "Code the event in the same way in both files."
        )
    if (
        keys
        and not options.event_value
        and (set(keys) - {"0", "1"} or _NO_EVENT_WORDS & set(words(column.name)))
    ):
        raise ValueError(_question(column, labels))
    if not known and (absent := sorted(named - set(keys))):
        raise ValueError(column.about(f"has no code {absent[0]!r}. Its codes are {labels.tally()}"))
    groups = [options.event_value or ["1"], *([code] for code in options.competing)]
    cause_of = {_key(code): cause for cause, group in enumerate(groups, 1) for code in group}
    if len(cause_of) < len(groups) - 1 + len(set(map(_key, groups[0]))):
        raise ValueError("A code can be given only once in --event-value and --competing.")
    _refuse_respelled_events(column, labels, named)
    causes = np.array([cause_of.get(key, 0) for key in keys], dtype=float)
    meaning = "; ".join(
        f"{role} {labels.tally(np.flatnonzero(chosen).tolist())}"
        for role, chosen in (("event", causes == 1), ("competing", causes > 1), ("censored", causes == 0))
        if chosen.any()
    )
    spelling = dict(zip(keys, labels.levels))
    names = {
        cause: _name(column, [spelling.get(_key(code), code) for code in group])
        for cause, group in enumerate(groups, 1)
    }
    if len(groups) == 1 and len(keys) <= 2 and names[1].startswith(column.name):
        names = {1: "event"}
    return Events(np.r_[causes, np.nan][labels.codes], names, keys, meaning)


def events_from_dates(column: Column, days: np.ndarray, options: Options) -> Events:
    """The event happened where it has a date. A cell such as `unknown` is not taken for its absence."""
    if options.event_value:
        raise ValueError(column.about("holds dates, so it has no codes for --event-value or --competing"))
    unknown = among(column.text, UNKNOWN)
    happened = np.isfinite(days)
    meaning = f"event where it has a date ({happened.sum():,}); censored ({(~happened).sum():,})"
    return Events(np.where(unknown, np.nan, happened), {1: "event"}, [], meaning)


def _refuse_respelled_events(column: Column, labels: Labels, named: set[str]) -> None:
    """Every code that is not named is censored, which would hide `deceased` or `daed` beside `dead`."""
    for number, key in enumerate(map(_key, labels.levels)):
        if key in named or not key.replace(" ", "").isalpha():
            continue
        if key in _DEATH_WORDS:
            alike = sorted(named & _DEATH_WORDS)
        else:
            as_long = [code for code in named if abs(len(code) - len(key)) < 2 and number in labels.lone]
            alike = difflib.get_close_matches(key, as_long, n=1, cutoff=0.75)
        if alike:
            raise ValueError(
                f"{column.holding(labels.codes == number)} That would count as censored, but looks like "
                f"{alike[0]!r}. Correct it, or add it to --event-value or --competing."
            )


def _key(code: str) -> str:
    key = label_key(code)
    return _BOOLEANS.get(key, key)


def _name(column: Column, codes: list[str]) -> str:
    """`Relapse` speaks for itself, but `2` or `yes` needs the column's name."""
    joined = " or ".join(codes)
    speaks = all(
        len(code) > 2 and code[0].isalpha() and _key(code) not in {"1", "0", "yes"} for code in codes
    )
    return joined if speaks else f"{column.name} {joined}"


def _question(column: Column, labels: Labels) -> str:
    found = column.about(f"has the codes {labels.tally()}")
    if len(labels.levels) > 10:
        return f"{found} --event needs a column that says whether follow-up ended in the event."
    if len(labels.lone):
        lone = column.sheet.rows[np.isin(labels.codes, labels.lone)]
        found += f" Check {row_list(lone)}, with a code that no other row has."
    *events, censored = map(shlex.quote, sorted(labels.levels, key=_seems_an_event, reverse=True))
    if len(events) < 2:
        choices = " or ".join(f"--event-value {code}" for code in [*events, censored])
        return f"{found} Which is the event? Give {choices}."
    first, others = events[0], " ".join(events[1:])
    return (
        f"{found} Which is the event? If it is {first}, for example:\n"
        f"  --event-value {first} --competing {others}  treats {others} as a competing risk\n"
        f"  --event-value {first}  treats every other code as censored\n"
        f"  --event-value {first} {others}  counts them all as one event"
    )


def _seems_an_event(code: str) -> tuple[bool, bool, str]:
    """Orders the examples in a message, and decides nothing."""
    key = _key(code)
    return key in _EVENT_WORDS, key not in {*_NO_EVENT_WORDS, "0", "no", "none"}, key
