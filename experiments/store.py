"""Fold results on disk: `results/<suite>/<dataset>/<method>/fold<k>.json`."""

import hashlib
import json
import os
import platform
import re
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.errors import BenchmarkError, StaleResultError
from sic.files import atomic_path

FORMAT = 1
FOLDS = 5
METRICS = ("ctd", "ibs", "d_calibration_p")
RESULTS = Path("results")
Record = dict[str, Any]


def fingerprint(*parts: Any) -> str:
    """A digest of plain values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def fold_path(suite: str, dataset: str, method: str, fold: int) -> Path:
    """Where a fold is kept. A suite may lie inside another, as `local/ablation_bins` does."""
    for name in (*suite.split("/"), dataset, method):
        if not re.fullmatch(r"\w[\w.+-]*", name):
            raise BenchmarkError(f"{name!r} cannot name a folder of results. Use letters, digits, _ and -.")
    return RESULTS / suite / dataset / method / f"fold{fold}.json"


def write_record(path: Path, record: Record) -> None:
    """Write the whole file or nothing."""
    with atomic_path(path) as temporary:
        text = json.dumps({"format": FORMAT, **record}, indent=1, allow_nan=False)
        temporary.write_text(text + "\n", encoding="utf-8")


def read_record(path: Path) -> Record:
    """One fold file, in any format that this release knows."""
    try:
        record = json.loads(path.read_bytes())
        version = record["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise BenchmarkError(f"{path} is not a fold result. Delete it to compute the fold again.") from error
    if version != FORMAT:
        raise BenchmarkError(f"{path} has format {version}, and this release reads {FORMAT}. Upgrade it.")
    return record


def finished_record(path: Path, expected_fingerprint: str) -> Record | None:
    """The stored scores, or None if the fold is still to do. One that failed or was not run is to do."""
    if not path.exists() or (record := read_record(path))["status"] != "scored":
        return None
    if record["fingerprint"] != expected_fingerprint:
        raise StaleResultError(
            f"{path} was computed with other settings, data or weights. "
            f"Pass suite=local/<new name> to keep both, or delete {path.parent} to compute it again."
        )
    return record


def read_suites(results: Path) -> dict[str, list[Record]]:
    """Every fold file under `results`, by suite. The folders name the dataset and the method."""
    suites: dict[str, list[Record]] = {}
    for path in sorted(results.glob("*/**/*/*/fold*.json")):
        *suite, dataset, method, _ = path.relative_to(results).parts
        record = read_record(path) | {"dataset": dataset, "method": method}
        suites.setdefault("/".join(suite), []).append(record)
    return suites


def write_measurements(suite: str | None, name: str, tables: dict[str, pd.DataFrame]) -> Path:
    """Print tables measured with the default model, and keep them with its checksum. Returns their folder."""
    from sic.checkpoint import describe

    folder, weights = RESULTS / (suite or "") / name, describe(None)
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(4).to_string(index=False)}")
        with atomic_path(folder / f"{title}.csv") as temporary:
            table.to_csv(temporary, index=False, float_format="%.5g", lineterminator="\n")
    write_record(
        folder / "about.json", {"checkpoint": weights, "machine": platform.machine(), "cores": os.cpu_count()}
    )
    print(f"\nWritten to {folder}")
    return folder
