"""What the user says about a cohort's file."""

from collections.abc import Sequence
from dataclasses import dataclass

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


@dataclass(frozen=True)
class Options:
    """How to read a cohort. Each field is the option of that name in `sic fit --help`."""

    time: str | None = None
    start: str | None = None
    end: Sequence[str] = ()
    unit: str | None = None
    entry: str | None = None
    event: str = ""
    event_value: Sequence[str] = ()
    competing: Sequence[str] = ()
    drop_incomplete: bool = False
    id: str | None = None
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    read_bounds: bool = False
    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @property
    def outcome_columns(self) -> list[str]:
        """Every column that the outcome comes from."""
        return [name for name in (self.time, self.start, *self.end, self.entry, self.event) if name]

    def check_outcome_is_named(self) -> None:
        """Raise `ValueError` unless the options describe follow-up in exactly one way."""
        if self.time and (self.start or self.end):
            raise ValueError("Give the follow-up as --time or as --start and --end, not as both.")
        if not (self.event and (self.time or (self.start and self.end))):
            raise ValueError(
                "Name the outcome's columns: --time COL --event COL, "
                "or with dates --start COL --end COL --unit UNIT --event COL."
            )
        if self.start and not self.unit:
            raise ValueError(f"Dates need --unit, the unit of the horizons: one of {', '.join(DAYS_IN)}.")
        if self.competing and not self.event_value:
            raise ValueError("--competing needs --event-value, which names the event of interest.")
