import numpy as np
import pandas as pd
import pytest
from hydra import compose, initialize_config_module


@pytest.fixture
def cohort_frame():
    """A simulated cohort with a strong number, a category and some gaps."""
    rng = np.random.default_rng(0)
    marker, arm = rng.normal(size=120).round(3), rng.choice(["drug", "placebo"], 120)
    death, dropout = rng.exponential(np.exp(-1.5 * marker)) * 100, rng.exponential(300, 120)
    weight = np.where(rng.random(120) < 0.1, np.nan, rng.normal(70, 10, 120).round(1))
    outcome = {"time": np.minimum(death, dropout).round(2), "event": (death <= dropout).astype(int)}
    return pd.DataFrame({**outcome, "marker": marker, "arm": arm, "weight": weight})


@pytest.fixture
def cohort_overrides(cohort_frame, tmp_path, monkeypatch):
    """Moves to an empty folder, and gives the overrides that benchmark the simulated cohort there."""
    monkeypatch.chdir(tmp_path)
    cohort_frame.to_csv("cohort.csv", index=False)
    return ["dataset=csv", "dataset.loader.path=cohort.csv", "models=[]", "budget=smoke"]


@pytest.fixture
def benchmark_config(cohort_overrides):
    """Composes `conf/benchmark.yaml`; an override replaces the fixture's own of the same key."""

    def build(*overrides):
        by_key = {override.partition("=")[0]: override for override in (*cohort_overrides, *overrides)}
        with initialize_config_module("conf", version_base="1.3"):
            return compose("benchmark", list(by_key.values()))

    return build
