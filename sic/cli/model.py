"""A fitted estimator together with what the command needs to read new patients for it."""

from argparse import Namespace
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import sic
from sic.cohort import Options, Reading, Template
from sic.cohort.spelling import name_key

NOTES_VERSION = 1
# The other options are settled by fitting.
_OF_EACH_FILE = {"id", "encoding", "decimal", "missing", "read_bounds"}


def options_from(arguments: Namespace) -> Options:
    """The arguments that concern reading."""
    return Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})


def unshrunk_columns(reading: Reading, typed: list[str]) -> list[str]:
    """The cohort's spelling of the names given to `--unshrunk`."""
    predictors = reading.cohort.X.columns
    spelling = {name_key(name): name for name in predictors} if typed else {}
    names = [name if name in predictors else spelling.get(name_key(name), name) for name in typed]
    if absent := [name for name in names if name not in predictors]:
        raise ValueError(
            f"--unshrunk names {absent[0]!r}, which is not a predictor in {reading.cohort.source}."
        )
    return names


@dataclass(frozen=True)
class Model:
    """`causes` names each cause by its code; the first is the event of interest."""

    estimator: Any
    template: Template
    causes: dict[int, str]
    first_entry: float

    @classmethod
    def fit(cls, reading: Reading, unshrunk: list[str]) -> "Model":
        """Give the cohort to the estimator that suits its outcome."""
        cohort = reading.cohort
        kind = sic.CompetingRisksInContext if len(cohort.causes) > 1 else sic.SurvivalInContext
        estimator = kind(unshrunk=unshrunk).fit(cohort.X, cohort.y, entry=cohort.entry)
        first_entry = 0.0 if cohort.entry is None else float(cohort.entry.min())
        return cls(estimator, reading.template, cohort.causes, first_entry)

    @property
    def always_known(self) -> list[str]:
        """The predictors that had no blank in the cohort, so that the model reads one as average."""
        indicators = self.estimator.fits_[0].columns.indicators
        with_blanks = set(indicators.column[indicators.knows_blank].tolist())
        return [name for at, name in enumerate(self.template.schema.names) if at not in with_blanks]

    def save(self, path: Path) -> None:
        """Write the estimator's file, with the command's part in its notes."""
        notes = {
            "version": NOTES_VERSION,
            "options": asdict(self.template.options),
            "separator": self.template.separator,
            "decimal": self.template.decimal,
            "causes": list(self.causes.items()),
            "first_entry": self.first_entry,
        }
        self.estimator.save(path, notes={"command": notes})

    @classmethod
    def load(cls, path: Path, given: Options, unshrunk: list[str]) -> "Model":
        """Open a model saved by `sic fit` or from Python. Options that would change it are refused."""
        estimator = sic.load(path)
        codes = getattr(estimator, "causes_", [1])
        notes = estimator.notes_.get("command") or {
            "version": NOTES_VERSION,
            "options": {},
            "causes": [(int(code), f"cause {code}") for code in codes],
        }
        if notes["version"] > NOTES_VERSION:
            raise ValueError(f"{path.name} was saved by a newer version of sic. Upgrade to use it.")
        saved = Options(**notes["options"])
        settled = asdict(saved) | {"unshrunk": estimator.unshrunk}
        for name, value in (asdict(given) | {"unshrunk": unshrunk}).items():
            if value and name not in _OF_EACH_FILE and _plain(value) != _plain(settled[name]):
                raise ValueError(
                    f"{path.name} is a fitted model, which --{name.replace('_', '-')} cannot change. "
                    "Leave that option out, or run `sic fit` again with it."
                )
        options = replace(
            saved,
            id=given.id or saved.id,
            encoding=given.encoding,
            decimal=given.decimal,
            missing=[*saved.missing, *given.missing],
            read_bounds=saved.read_bounds or given.read_bounds,
        )
        template = Template(estimator.schema_, options, notes.get("separator"), notes.get("decimal"))
        return cls(estimator, template, dict(notes["causes"]), notes.get("first_entry", 0.0))


def _plain(value: Any) -> set[str]:
    return {name_key(str(item)) for item in (value if isinstance(value, list | tuple) else [value])}
