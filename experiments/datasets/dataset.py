"""Loading a cohort from its config, and verifying that it is the expected one."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

import conf
from experiments.errors import BenchmarkError

CONFIGS = Path(conf.__file__).parent / "dataset"


@dataclass(frozen=True)
class Dataset:
    """A cohort: raw covariates (numbers, or text for categories) and a structured outcome."""

    name: str
    X: pd.DataFrame
    y: np.ndarray

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Rows, covariates, events and a checksum of the contents."""
        counts = {"rows": len(self.y), "covariates": self.X.shape[1], "events": int(self.y["event"].sum())}
        return {**counts, "checksum": self._checksum()}

    def _checksum(self) -> str:
        """Over single-precision values, so it does not depend on the file's format or on its parser."""
        digest = hashlib.sha256(json.dumps(list(map(str, self.X))).encode())
        for column in (pd.Series(self.y["time"]), pd.Series(self.y["event"]), *(self.X[c] for c in self.X)):
            present = column.dropna()
            digest.update(column.isna().to_numpy().tobytes())
            if pd.api.types.is_numeric_dtype(column):
                digest.update(present.to_numpy("<f4").tobytes())
            else:
                digest.update(json.dumps(list(map(str, present))).encode())
        return digest.hexdigest()[:16]


def load_dataset(config: DictConfig) -> Dataset:
    """Run the config's `loader`, and check whatever the config lists under `expected`."""
    if missing := sorted(OmegaConf.missing_keys(config.loader)):
        settings = " ".join(f"dataset.loader.{key.rpartition('.')[2]}=..." for key in missing)
        raise BenchmarkError(f"dataset={config.name} reads a file of yours. Describe it with: {settings}")
    try:
        dataset = Dataset(config.name, *instantiate(config.loader, _convert_="all"))
    except InstantiationException as error:
        raise BenchmarkError(f"Cannot load {config.name}. {error.__cause__ or error}") from error
    for key, expected in config.get("expected", {}).items():
        if dataset.summary[key] != expected:
            raise BenchmarkError(
                f"{config.name} should have {key} {expected}, but has {dataset.summary[key]}. If you changed "
                "the cohort on purpose, give it a name of its own: dataset.name=NAME '~dataset.expected'."
            )
    return dataset


def dataset_config(name: str) -> DictConfig:
    """The contents of `conf/dataset/<name>.yaml`."""
    return DictConfig(OmegaConf.load(CONFIGS / f"{name}.yaml"))


def public_datasets() -> list[str]:
    """The names of the cohorts that need no file from the user, smallest first."""
    configs = [dataset_config(path.stem) for path in CONFIGS.glob("*.yaml")]
    return [c.name for c in sorted((c for c in configs if "expected" in c), key=lambda c: c.expected.rows)]
