import pytest

from sic.cohort import Options, read_cohort


@pytest.fixture
def file(tmp_path):
    def write(text, name="cohort.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def read(file):
    """Read a cohort from CSV text, or from a file, whose outcome is by default in `t` and `e`."""

    def read(source, **options):
        outcome = {"event": "e"} | ({"unit": "days"} if "start" in options else {"time": "t"})
        return read_cohort(file(source) if isinstance(source, str) else source, Options(**outcome | options))

    return read
