"""Where the command's results and messages go."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from sic.files import atomic_path

# A spreadsheet runs a cell that starts like this, and it may split cells at semicolons or tabs too.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=\s*[=+\-@])(?!-\d+$)")
_TABLES = {".csv", ".ods", ".parquet", ".pq", ".tsv", ".xls", ".xlsb", ".xlsm", ".xlsx"}


def say(message: str) -> None:
    """Messages go to standard error, so that standard output holds only results."""
    print(message, file=sys.stderr)


def as_text(cell: str) -> str:
    """The cell, with an apostrophe wherever a spreadsheet would see the start of a formula."""
    return _FORMULA.sub(r"\1'", cell)


def starts_with(path: Path, pattern: bytes) -> bool:
    """Whether the beginning of a file matches a regular expression."""
    with path.open("rb") as file:
        return re.match(pattern, file.read(2**20)) is not None


def check_output(name: str, inputs: Iterable[Path], kind: str, is_earlier: Callable[[Path], bool]) -> Path:
    """Refuse, before any work is done, an output of this kind that cannot or must not be written.

    `is_earlier` recognises an earlier output of the same command, which alone may be replaced.
    """
    path = Path(name).resolve()
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{name} is an input, and would be overwritten. Give -o another name.")
    if path.exists() and not path.is_file():
        raise ValueError(f"{name} is a folder or a device. Give -o the name of a file.")
    if path.suffix.lower() in _TABLES - {f".{kind.lower()}"}:
        raise ValueError(
            f"The output is {kind}, so its name cannot end in {path.suffix}. Give -o another name."
        )
    if path.exists() and path.stat().st_size and not is_earlier(path):
        raise ValueError(
            f"{name} exists and is not an earlier output of this command. Delete it, or give -o another name."
        )
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"{name} cannot be written, because {folder} is not a folder that you can write to.")
    return path


def write(text: str, path: Path | None) -> None:
    """Write UTF-8 to a file, all or nothing, or else to standard output."""
    if path:
        with atomic_path(path) as temporary:
            temporary.write_bytes(text.encode())
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)
    sys.stdout.flush()
