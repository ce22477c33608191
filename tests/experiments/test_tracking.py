import json
from pathlib import Path

import pytest

from experiments.benchmark import benchmark
from experiments.tracking import open_tracker


def test_a_resumed_run_appends_strict_json(tmp_path):
    for step, loss in enumerate((0.5, float("nan"))):
        with open_tracker("local", tmp_path, "run", {"seed": 0}) as tracker:
            tracker.log({"loss": loss}, step)
    lines = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert lines[0] == lines[2] == {"format": 1, "run": "run", "config": {"seed": 0}}
    assert lines[1::2] == [{"step": 0, "loss": 0.5}, {"step": 1, "loss": None}]
    assert [path.name for path in tmp_path.iterdir()] == ["log.jsonl"]


def test_an_unknown_tracker_is_refused(tmp_path):
    with pytest.raises(ValueError, match="local, wandb"), open_tracker("mlflow", tmp_path, "run", {}):
        pass


def test_wandb_gets_the_config_the_fold_scores_and_the_tables(benchmark_config, tmp_path, monkeypatch):
    import wandb

    monkeypatch.setenv("WANDB_MODE", "offline")
    for folder in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(folder, str(tmp_path / "wandb"))
    benchmark(benchmark_config("tracking=wandb"))
    wandb.teardown()
    (run,) = Path("outputs").rglob("offline-run-*")
    logged = next(run.glob("*.wandb")).read_bytes()
    assert b"coxph/ctd" in logged and b"startup_trials" in logged
    (scores,) = run.rglob("scores*.table.json")
    assert json.loads(scores.read_text())["data"][0][0] == "coxph"
    assert len(list(run.rglob("trials*.table.json"))) == 5
