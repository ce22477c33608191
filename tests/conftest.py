import os

# Tests run in parallel processes, which threads would only slow down.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
os.environ.setdefault("MPLBACKEND", "Agg")

import pytest


@pytest.fixture(scope="session")
def pretrain_config():
    """Composes `conf/pretrain.yaml`, by default at the smoke budget."""
    from hydra import compose, initialize_config_module

    from experiments.launch import quote_stages

    def build(*overrides, name="pretrain"):
        by_key = {override.partition("=")[0]: override for override in ("budget=smoke", *overrides)}
        with initialize_config_module("conf", version_base="1.3"):
            return compose(name, quote_stages(list(by_key.values())))

    return build
