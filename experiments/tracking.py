"""Run logs: always JSON lines on disk, and a mirror on Weights & Biases when asked for."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

KINDS = ("local", "wandb")
FORMAT = 1


class Tracker:
    """Appends to `log.jsonl`, so a resumed run continues its own log."""

    def __init__(self, path: Path, mirror: Any = None) -> None:
        self.path, self.mirror = path, mirror

    def log(self, values: dict[str, float], step: int | None = None) -> None:
        """Record some numbers. JSON has no NaN, so a number that is not finite is written as null."""
        numbers = {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
        self.append({"step": step, **numbers})
        if self.mirror is not None:
            self.mirror.log(values, step=step)

    def table(self, name: str, frame: pd.DataFrame) -> None:
        """Record the columns of a table; its index is left out."""
        self.append({"table": name, "rows": json.loads(frame.to_json(orient="records"))})
        if self.mirror is not None:
            import wandb

            self.mirror.log({name: wandb.Table(dataframe=frame)})

    def append(self, line: dict[str, Any]) -> None:
        # One unbuffered write a line keeps the lines of parallel jobs whole.
        with self.path.open("ab", buffering=0) as file:
            file.write((json.dumps(line) + "\n").encode())


@contextmanager
def open_tracker(kind: str, folder: Path, name: str, config: dict[str, Any]) -> Iterator[Tracker]:
    """Log to `folder/log.jsonl`; with `kind="wandb"`, to a W&B run called `name` as well.

    W&B's own variables (`WANDB_MODE`, `WANDB_PROJECT`, ...) apply. `config` must hold plain values.
    """
    if kind not in KINDS:
        raise ValueError(f"tracking={kind} is unknown. Choose from: {', '.join(KINDS)}.")
    folder.mkdir(parents=True, exist_ok=True)
    tracker = Tracker(folder / "log.jsonl")
    tracker.append({"format": FORMAT, "run": name, "config": config})
    if kind == "local":
        yield tracker
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # crash reports would go to a third party
    import wandb

    project = os.environ.get("WANDB_PROJECT", "survival-in-context")
    with wandb.init(project=project, name=name, config=config, dir=folder) as tracker.mirror:
        yield tracker
