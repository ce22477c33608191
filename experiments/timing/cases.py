"""The tables to time, and one contender's run on one of them."""

import resource
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
import xgboost
from threadpoolctl import threadpool_limits

from experiments import simulations
from experiments.datasets import dataset_config, load_dataset
from experiments.nested_cv import outer_splits
from experiments.timing.peers import CONTENDERS
from sic.metrics import concordance, integrated_brier_score

SCORED_ROWS = 60_000
WIDE_NEW_ROWS = 600
Split = tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]


@dataclass(frozen=True)
class Case:
    """`kind` is "long", "wide" or the name of a cohort."""

    kind: str
    rows: int
    columns: int

    def splits(self, seed: int) -> Iterator[Split]:
        if self.kind not in ("long", "wide"):
            cohort = load_dataset(dataset_config(self.kind))
            for seen, new in outer_splits(cohort.y):
                yield cohort.X.iloc[seen], cohort.y[seen], cohort.X.iloc[new], cohort.y[new]
            return
        for repeat in range(3 if self.rows * self.columns <= 2_000_000 and self.rows <= 20_000 else 1):
            rng = np.random.default_rng([seed, repeat])
            if self.kind == "long":
                table, cut = simulations.registry(rng, self.rows, self.columns), self.rows * 4 // 5
            else:
                table, cut = simulations.assay(rng, self.rows + WIDE_NEW_ROWS, self.columns), self.rows
            yield table.X[:cut], table.y[:cut], table.X[cut:], table.y[cut:]


def _worth_repeating(seconds: list[float], contender: str) -> bool:
    """Seven runs of a quick fit. The closest rivals get three of a longer one: a first run is erratic."""
    if len(seconds) < 7 and sum(seconds) < 0.4:
        return True
    return contender in ("sic", "xgboost") and len(seconds) < 3 and seconds[0] < 10


def measure(case: Case, contender: str, threads: int, seed: int) -> dict[str, Any]:
    """Means over the case's splits. Call it in a process of its own, whose peak memory it reports."""
    torch.set_num_threads(threads)
    xgboost.set_config(nthread=threads)
    run, results = CONTENDERS[contender], []
    with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
        warm_up = simulations.trial(np.random.default_rng(0), 100, "proportional")
        run(warm_up.X, warm_up.y, warm_up.X)
        for X, y, X_new, y_new in case.splits(seed):
            seconds: list[float] = []
            timed = X_new[: len(X) // 4 + 1]  # as in a fold; a wide table is scored on more rows
            while _worth_repeating(seconds, contender):
                start = time.perf_counter()
                curves = run(X, y, timed)
                seconds.append(time.perf_counter() - start)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
                1 if sys.platform == "darwin" else 1024
            )
            curves = curves if len(timed) == len(X_new) else run(X, y, X_new)
            curves, y_new = curves[:SCORED_ROWS], y_new[:SCORED_ROWS]
            results.append(
                [np.median(seconds), concordance(curves, y_new), integrated_brier_score(curves, y_new, y)]
            )
    means = dict(zip(("seconds", "ctd", "ibs"), np.mean(results, 0)))
    return {**vars(case), "method": contender, **means, "peak_gb": peak / 1e9}
