"""Scoring methods on one cohort: computing the folds that are missing, storing and showing them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from omegaconf import DictConfig, OmegaConf

from experiments import store
from experiments.datasets import Dataset
from experiments.errors import BenchmarkError
from experiments.methods import Method
from experiments.nested_cv import PROTOCOL, FoldResult, run_fold
from experiments.reporting.scores import Suite
from experiments.reporting.study_tables import cohort_table
from experiments.tracking import Tracker, open_tracker

OUTPUTS = Path("outputs/benchmark")


@dataclass(frozen=True)
class Fold:
    """One fold of one method, and the files that belong to it."""

    suite: str
    dataset: Dataset
    method: Method
    number: int

    @cached_property
    def fingerprint(self) -> str:
        return store.fingerprint(PROTOCOL, self.dataset.summary, self.method.identity)

    @property
    def path(self) -> Path:
        return store.fold_path(self.suite, self.dataset.name, self.method.name, self.number)

    def finished(self) -> store.Record | None:
        return store.finished_record(self.path, self.fingerprint)

    def complete(self, seed: int, tracker: Tracker) -> store.Record:
        """Compute the fold, unless a parallel job does so first."""
        work = OUTPUTS / self.path.relative_to(store.RESULTS).with_suffix("")
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock"):
            if record := self.finished():
                return record
            journal = work / f"study-{self.fingerprint}.log"
            result = run_fold(self.method, self.dataset, self.number, journal, seed)
            store.write_record(self.path, record := self._record(result))
            if journal.exists():  # so that deleting a fold's file starts its search afresh
                journal.replace(work / "last-study.log")
        if result.trials:
            trials = pd.json_normalize([asdict(trial) for trial in result.trials])
            tracker.table(f"{self.method.name}/fold{self.number}/trials", trials)
        return record

    def _record(self, result: FoldResult) -> store.Record:
        tuning_seconds = sum(trial.seconds for trial in result.trials)
        return {
            "dataset": self.dataset.name,
            "method": self.method.name,
            "label": self.method.label,
            "fold": self.number,
            "status": result.status,
            "reason": result.reason,
            **{metric: result.scores.get(metric) for metric in store.METRICS},
            "params": result.params,
            "trials": len(result.trials),
            "failed_trials": sum(trial.error is not None for trial in result.trials),
            "seconds": round(tuning_seconds + result.final_seconds, 4),
            "tuning_seconds": round(tuning_seconds, 4),
            "clock": self.method.budget.clock,
            **self.method.about,
            "data": self.dataset.summary,
            "fingerprint": self.fingerprint,
        }


def suite_name(cfg: DictConfig) -> str:
    """`cfg.suite`, except that a smoke run always stays inside the smoke suite."""
    suite = str(cfg.suite)
    if cfg.budget.name == "smoke" and suite.partition("/")[0] != cfg.budget.suite:
        return f"{cfg.budget.suite}/{suite}"
    return suite


def evaluate(cfg: DictConfig, dataset: Dataset, methods: list[Method]) -> list[store.Record]:
    """Score every method on every fold, print a table, and return the fold records."""
    suite = suite_name(cfg)
    folds = [Fold(suite, dataset, method, number) for method in methods for number in range(store.FOLDS)]
    pending = [fold for fold in folds if not fold.finished()]  # a stale result stops the run before any work
    print(_plan(dataset, len(folds), pending), flush=True)
    run_name = f"{suite}/{dataset.name}/{'+'.join(method.name for method in methods)}"
    config: Any = OmegaConf.to_container(cfg, resolve=True)
    with open_tracker(cfg.tracking, OUTPUTS / suite / dataset.name, run_name, config) as tracker:
        records = []
        for fold in folds:
            if not (record := fold.finished()):
                record = fold.complete(cfg.seed, tracker)
                print(_progress(record), flush=True)
            scores = {f"{record['method']}/{m}": record[m] for m in store.METRICS if record[m] is not None}
            tracker.log({"fold": fold.number, **scores})
            records.append(record)
        table = cohort_table(Suite(suite, records))
        tracker.table("scores", table.frame.reset_index())
    print(f"\n{table.text()}\n\nFold results: {store.RESULTS / suite / dataset.name}", flush=True)
    if failed := [record for record in records if record["status"] == "failed"]:
        raise BenchmarkError(f"{len(failed)} of {len(records)} folds failed. Run again to retry them.")
    return records


def _plan(dataset: Dataset, n_folds: int, pending: list[Fold]) -> str:
    size = "{rows:,} rows, {covariates} covariates, {events:,} events".format(**dataset.summary)
    plan = f"{dataset.name}: {size}. {len(pending)} of {n_folds} folds to compute."
    if budgets := [fold.method.budget for fold in pending if fold.method.space]:
        seconds, budget = sum(budget.seconds for budget in budgets), budgets[0]
        plan += (
            f"\nEstimated time: {_duration(seconds)} of tuning. Less if {budget.max_trials} trials take "
            f"under {_duration(budget.seconds)} a fold, more if {budget.min_trials} take longer."
        )
    return plan


def _progress(record: store.Record) -> str:
    outcome = record["reason"] if record["ctd"] is None else f"Ctd {record['ctd']:.3f}"
    trials = f", {record['trials']} trials" if record["trials"] else ""
    return f"  {record['method']} fold {record['fold']}: {outcome} ({_duration(record['seconds'])}{trials})"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
