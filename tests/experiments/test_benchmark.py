import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hydra import compose, initialize_config_module

import baselines
from experiments import datasets, evaluate
from experiments.benchmark import benchmark, score_checkpoint
from experiments.errors import BenchmarkError, StaleResultError
from experiments.nested_cv import FoldResult
from experiments.store import read_record, read_suites, write_record
from sic.checkpoint import describe, resolve

FIXTURE = Path(__file__).parents[1] / "formats/fold_format1.json"


@pytest.fixture
def computed(monkeypatch):
    """The numbers of the folds that are really computed."""
    numbers, run_fold = [], evaluate.run_fold

    def counting(method, dataset, fold, *rest):
        numbers.append(fold)
        return run_fold(method, dataset, fold, *rest)

    monkeypatch.setattr(evaluate, "run_fold", counting)
    return numbers


def command(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    line = [sys.executable, "-m", "experiments.benchmark", *arguments]
    return subprocess.run(line, capture_output=True, text=True, env=environment)


def test_a_run_prints_and_stores_five_scored_folds(benchmark_config, capsys):
    benchmark(benchmark_config())
    records = [read_record(Path(f"results/smoke/csv/coxph/fold{k}.json")) for k in range(5)]
    assert all(r["trials"] == 2 and set(r["params"]) == {"l1_ratio", "penalizer"} for r in records)
    assert all(0 < r["ibs"] < 0.25 and 0 <= r["d_calibration_p"] <= 1 and r["seconds"] > 0 for r in records)
    ctd, printed = sum(record["ctd"] for record in records) / 5, capsys.readouterr().out
    assert ctd > 0.7 and f"{ctd:.3f}" in printed and "Estimated time" in printed


def test_a_killed_run_recomputes_no_finished_fold(benchmark_config, computed, monkeypatch):
    def killed_in_the_third(path, record):
        if len(computed) == 3:
            raise KeyboardInterrupt
        write_record(path, record)

    monkeypatch.setattr(evaluate.store, "write_record", killed_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        benchmark(benchmark_config("baseline=km"))
    benchmark(benchmark_config("baseline=km"))
    assert computed == [0, 1, 2, 2, 3, 4]


def test_parallel_jobs_compute_each_fold_once(benchmark_config, computed):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(benchmark, [benchmark_config("baseline=km") for _ in range(3)])
    assert sorted(computed) == [0, 1, 2, 3, 4]
    assert all([r["seconds"] for r in other] == [r["seconds"] for r in first] for other in others)


def test_only_what_matters_to_a_fold_makes_it_stale(benchmark_config, computed, cohort_frame):
    benchmark(benchmark_config())
    benchmark(benchmark_config("+budget.unrelated=1", "baseline.label=Other", "device=cuda"))
    for change in ("budget.tuning.seconds=9", "baseline.space.penalizer.high=0.5", "seed=1"):
        with pytest.raises(StaleResultError, match="suite="):
            benchmark(benchmark_config(change))
    cohort_frame.assign(marker=-cohort_frame["marker"]).to_csv("cohort.csv", index=False)
    with pytest.raises(StaleResultError):
        benchmark(benchmark_config())
    assert len(computed) == 5


def test_a_failed_fold_is_recorded_reported_and_retried(benchmark_config, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(BenchmarkError, match="5 of 5 folds failed"):
        patch.setattr(evaluate, "run_fold", lambda *_: FoldResult("failed", "MemoryError"))
        benchmark(benchmark_config("baseline=km"))
    assert read_record(Path("results/smoke/csv/km/fold4.json"))["reason"] == "MemoryError"
    assert [record["ctd"] for record in benchmark(benchmark_config("baseline=km"))] == [0.5] * 5


def test_smoke_runs_stay_in_the_smoke_suite(benchmark_config):
    benchmark(benchmark_config("baseline=km", "budget=cpu"))
    benchmark(benchmark_config("baseline=km", "suite=cpu"))
    assert set(read_suites(Path("results"))) == {"local", "smoke/cpu"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("suite=../elsewhere", "cannot name a folder"),
        ("models=[compact]", "sic, sic_tabicl"),
        ("checkpoint=absent.pt", "absent.pt"),
        ("baseline=none", "nothing to score"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(override, message, benchmark_config):
    with pytest.raises(BenchmarkError, match=message):
        benchmark(benchmark_config(override))
    assert list(Path().iterdir()) == [Path("cohort.csv")]


def test_a_users_checkpoint_is_scored_under_its_own_name(benchmark_config):
    Path("mine.pt").write_bytes(resolve("compact").read_bytes())
    records = benchmark(benchmark_config("baseline=none", "models=[sic]", "checkpoint=mine.pt"))
    weights = describe("compact")
    assert [r["method"] for r in records[::5]] == ["sic", f"compact_{weights['sha256'][:8]}"]
    assert [r["ctd"] for r in records[:5]] == [r["ctd"] for r in records[5:]]
    assert all(record["checkpoint"] == weights and record["trials"] == 0 for record in records)


def test_an_ablation_arm_is_scored_with_and_without_cipot(benchmark_config):
    plain = score_checkpoint(benchmark_config("suite=ablation_x"), "compact", "arm")
    repaired = score_checkpoint(benchmark_config("suite=ablation_x", "calibration=cipot"), "compact", "arm")
    assert {r["method"] for r in read_suites(Path("results"))["smoke/ablation_x"]} == {"arm", "arm_cipot"}
    assert all(before["ibs"] != after["ibs"] for before, after in zip(plain, repaired))


def test_a_sweep_runs_under_joblib(cohort_overrides):
    run = command(
        "-m", "baseline=km,ridge_cox", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", *cohort_overrides
    )
    assert run.returncode == 0, run.stderr
    assert [record["status"] for record in read_suites(Path("results"))["smoke"]] == ["scored"] * 10


def test_a_misspelt_baseline_is_an_error(cohort_overrides):
    run = command("baseline=cox", *cohort_overrides)
    assert run.returncode == 1 and "baseline=cox is unknown" in run.stderr and "Traceback" not in run.stderr


def test_the_first_fold_format_still_opens_and_others_are_refused(tmp_path):
    assert read_record(FIXTURE)["status"] == "scored"
    for content, message in ((json.dumps({"format": 99}), "format 99"), ('{"ctd": 0.', "not a fold result")):
        (tmp_path / "fold0.json").write_text(content)
        with pytest.raises(BenchmarkError, match=message):
            read_record(tmp_path / "fold0.json")


def test_the_manuals_new_baseline_and_cohort_run_as_written(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "benchmark.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    for package, folder in ((baselines, "baselines"), (datasets, "experiments/datasets")):
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / folder)])
    monkeypatch.chdir(tmp_path)
    overrides = ["dataset=simulated", "baseline=weibull", "models=[]", "budget=smoke"]
    with initialize_config_module("conf", version_base="1.3"):
        records = benchmark(compose("benchmark", [*overrides, f"hydra.searchpath=['{tmp_path}/conf']"]))
    assert all(record["method"] == "weibull" and record["ctd"] > 0.6 for record in records)
