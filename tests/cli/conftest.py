import io
import shlex
from dataclasses import dataclass

import pandas as pd
import pytest

from sic.cli import main
from sic.cli.example import simulate


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False)

    @property
    def refusal(self):
        assert self.status != 0 and not self.out
        assert self.err.startswith("sic: error: ") and self.err.count("sic: error") == 1
        return self.err


@pytest.fixture
def cohort():
    return simulate(150).drop(columns=["site", "treatment"])


@pytest.fixture
def new():
    return pd.DataFrame(
        {
            "id": ["001", "002", "003"],
            "age": [50, 65, 78],
            "sex": ["female", "male", "male"],
            "stage": ["I", "II", "IV"],
            "bmi": [25.5, 27.0, 33.1],
            "albumin": [43, None, 33],
        }
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, cohort, new):
    """Run `sic` in a folder that has `cohort.csv`, `new.csv` and a CSV file for each further table."""
    monkeypatch.chdir(tmp_path)

    def run(line, **tables):
        for name, table in ({"cohort": cohort, "new": new} | tables).items():
            table.to_csv(f"{name}.csv", index=False)
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
