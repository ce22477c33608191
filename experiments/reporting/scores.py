"""A suite's fold records as means, ranks and paired comparisons, with the reasons for its gaps."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from experiments.errors import BenchmarkError
from experiments.store import FOLDS, Record

SIGNIFICANCE = 0.05
SIC_ORDER = ["sic", "sic_cipot", "sic_tabicl", "sic_tabicl_cipot"]
BASELINE_ORDER = ["coxph", "deepsurv", "deephit", "xgb", "rsf", "stacking", "consurv", "ridge_cox", "km"]
MAIN_ARMS = ["sic", "sic_tabicl", "mixed", "bins10", "deephit"]


class Suite:
    """The records of one suite. A method has a figure on a cohort only when all its folds have one."""

    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self.name, self.records = name, records
        self.cells: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self.cohorts: dict[str, Record] = {}
        for record in sorted(records, key=lambda record: record["fold"]):
            self.cells[record["dataset"], record["method"]].append(record)
            if self.cohorts.setdefault(record["dataset"], record["data"]) != record["data"]:
                raise BenchmarkError(
                    f"Suite {name} holds results on two different cohorts called {record['dataset']}, "
                    "which cannot be compared. Move or delete one set."
                )
        self.datasets = sorted(self.cohorts, key=lambda dataset: (self.cohorts[dataset]["rows"], dataset))
        labels = {record["method"]: record["label"] for record in records}
        shared = [label for label in labels.values() if list(labels.values()).count(label) > 1]
        self.labels = {m: f"{label} ({m})" if label in shared else label for m, label in labels.items()}
        self.pretrained = {record["method"] for record in records if "checkpoint" in record}
        self.methods = sorted(labels, key=self._position)

    def where(self, keep: Callable[[Record], bool]) -> "Suite":
        return Suite(self.name, [record for record in self.records if keep(record)])

    @property
    def reference(self) -> str:
        """The method that the others are tested against: SIC, an ablation's main arm, or the first scored."""
        scored = {record["method"] for record in self.records if record["status"] == "scored"}
        candidates = [method for method in MAIN_ARMS if method in self.pretrained] + self.methods
        return next((method for method in candidates if method in scored), candidates[0])

    def folds(self, dataset: str, method: str, field: str) -> np.ndarray:
        """A field's value on each fold, NaN where there is none."""
        values = np.full(FOLDS, np.nan)
        for record in self.cells.get((dataset, method), []):
            if record["status"] == "scored":
                values[record["fold"]] = np.nan if record[field] is None else record[field]
        return values

    def means(self, field: str) -> pd.DataFrame:
        """A row per cohort and a column per method."""
        means = [[self.folds(d, m, field).mean() for m in self.methods] for d in self.datasets]
        return pd.DataFrame(means, self.datasets, self.methods)

    def miscalibrated(self, dataset: str, method: str) -> float:
        """How many folds fail D-calibration."""
        p_values = self.folds(dataset, method, "d_calibration_p")
        return np.nan if np.isnan(p_values).any() else float((p_values < SIGNIFICANCE).sum())

    def comparable(self) -> pd.DataFrame:
        """Mean Ctd on the cohorts of the most widely scored method, for each method scored on all of them."""
        means = self.means("ctd")
        means = means[means[means.count().idxmax()].notna()]
        return means.dropna(axis="columns") if len(means) else pd.DataFrame()

    def p_value(self, dataset: str, method: str, other: str, field: str = "ctd") -> float:
        """Of a two-sided paired t-test over the folds."""
        differences = self.folds(dataset, method, field) - self.folds(dataset, other, field)
        if not differences.any():
            return 1.0
        with warnings.catch_warnings(action="ignore"):  # a constant difference has no variance
            return float(stats.ttest_1samp(differences, 0).pvalue)

    def starred(self, dataset: str, method: str, field: str) -> bool:
        return self.p_value(dataset, method, self.reference, field) < SIGNIFICANCE

    def gaps(self, field: str, methods: Sequence[str] = ()) -> list[str]:
        """A sentence for each reason that a figure is missing. `methods` are further ones to expect."""
        missing: dict[tuple[str, str], list[str]] = defaultdict(list)
        for method in dict.fromkeys([*self.methods, *methods]):
            for dataset in self.datasets:
                if np.isnan(self.folds(dataset, method, field)).any():
                    missing[method, self._reason(dataset, method, field)].append(dataset.upper())
        return [
            f"{self.labels.get(method, method)} on "
            f"{'every cohort' if len(where) == len(self.datasets) > 1 else ', '.join(where)}: {reason}"
            for (method, reason), where in missing.items()
        ]

    def provenance(self) -> list[str]:
        """Which weights, and which tuning budget, made the figures."""
        notes, trials = [], defaultdict(list)
        for method in self.methods:
            scored = [r for r in self.records if r["method"] == method and r["status"] == "scored"]
            weights = dict.fromkeys(_weights(r["checkpoint"]) for r in scored if "checkpoint" in r)
            if weights:
                notes.append(f"{self.labels[method]}: {'; also '.join(weights)}.")
            for budget in sorted({record["budget"] for record in scored if record["trials"]}):
                counts = [record["trials"] for record in scored if record["budget"] == budget]
                trials[budget].append(f"{self.labels[method]} {count_range(counts)}")
        return notes + [f"Trials a fold at budget={b}: {', '.join(runs)}." for b, runs in trials.items()]

    def _reason(self, dataset: str, method: str, field: str) -> str:
        records = self.cells.get((dataset, method), [])
        for record in records:
            if record["status"] != "scored" or record[field] is None:
                state = {"scored": "not estimable", "failed": "failed", "not_run": "not run"}[
                    record["status"]
                ]
                return f"{state}. {record['reason']}"
        return f"only {len(records)} of {FOLDS} folds have been run." if records else "not run in this suite."

    def _position(self, method: str) -> tuple[bool, int, str]:
        order = SIC_ORDER if method in self.pretrained else BASELINE_ORDER
        natural = re.sub(r"\d+", lambda digits: digits[0].zfill(9), method)  # bins50 before bins100
        return method not in self.pretrained, order.index(method) if method in order else len(order), natural


def ranks(ctd: pd.DataFrame) -> pd.DataFrame:
    """Each cohort's ranking of the methods: 1 is best, and ties share their average rank."""
    return ctd.rank(axis="columns", ascending=False)


def mean_interval(values: pd.Series) -> tuple[float, float]:
    """Student's 95% interval for the mean of one value per cohort."""
    half = stats.t.ppf(0.975, len(values) - 1) * values.sem() if len(values) > 1 else np.nan
    return values.mean() - half, values.mean() + half


def count_range(counts: Sequence[float]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"


def _weights(checkpoint: Record) -> str:
    settings = ", ".join(f"{key}={checkpoint[key]}" for key in ("model", "head", "prior", "budget", "stage"))
    if checkpoint.get("encoder"):
        settings += f", starting from the encoder of {checkpoint['encoder']}"
    size = f"{checkpoint['steps']:,} steps, {checkpoint['parameters']:,} parameters"
    return f"{settings}, {size}, weights {checkpoint['sha256'][:8]}"
