"""Score SIC and a baseline by nested cross-validation: `python -m experiments.benchmark dataset=metabric`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from experiments.datasets import dataset_config, load_dataset
from experiments.errors import BenchmarkError
from experiments.evaluate import evaluate
from experiments.launch import launch
from experiments.methods import checkpoint_method, chosen_methods
from experiments.store import Record


def score_checkpoint(
    cfg: DictConfig, checkpoint: str | Path, method: str, datasets: Sequence[str] | None = None
) -> list[Record]:
    """Score a checkpoint under the name `method`, and return its fold records.

    Parameters
    ----------
    cfg : needs `suite`, `budget`, `seed` and `tracking`, and may set `device` and `calibration`.
        Under CiPOT the method's name ends in `_cipot`. The folds do not depend on `seed`.
    checkpoint : a path, or the name of a shipped model.
    datasets : names from `conf/dataset/`. By default, the one cohort in `cfg.dataset`.
    """
    methods = [checkpoint_method(cfg, str(checkpoint), method)]
    configs = [cfg.dataset] if datasets is None else [dataset_config(name) for name in datasets]
    return [record for config in configs for record in evaluate(cfg, load_dataset(config), methods)]


def benchmark(cfg: DictConfig) -> list[Record]:
    """Score everything that a config composed from `conf/benchmark.yaml` names."""
    if not (methods := chosen_methods(cfg)):
        raise BenchmarkError("There is nothing to score. Name a baseline, a checkpoint or some models.")
    return evaluate(cfg, load_dataset(cfg.dataset), methods)


@hydra.main(config_path="../conf", config_name="benchmark", version_base="1.3")
def main(cfg: DictConfig) -> None:
    run = HydraConfig.get()
    try:
        # The group is optional so that `none` needs no file, which would also let a misspelling pass.
        if "baseline" not in cfg and (name := run.runtime.choices.get("baseline")) not in ("none", None):
            raise BenchmarkError(f"baseline={name} is unknown. Choose from those in --help, or none.")
        benchmark(cfg)
    except BenchmarkError as error:
        if run.mode == RunMode.MULTIRUN:
            raise  # Hydra reports it after the sweep's other jobs
        sys.exit(str(error))


if __name__ == "__main__":
    launch(main)
