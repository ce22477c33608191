"""The committed results, and the README's figures, belong to the shipped weights."""

import json
from pathlib import Path

import numpy as np
import pytest

from experiments.methods import SHIPPED
from sic.checkpoint import describe

ROOT = Path(__file__).parents[1]


def folds(method, suite="cpu"):
    return [json.loads(path.read_text()) for path in ROOT.glob(f"results/{suite}/*/{method}/fold*.json")]


@pytest.mark.parametrize("method", SHIPPED)
@pytest.mark.parametrize(
    ("suite", "suffix"), [("cpu", ""), ("ablation_calibration", ""), ("ablation_calibration", "_cipot")]
)
def test_fold_results_come_from_the_shipped_weights(method, suite, suffix):
    checksums = [record["checkpoint"]["sha256"] for record in folds(method + suffix, suite)]
    assert checksums == 60 * [describe(SHIPPED[method])["sha256"]]


@pytest.mark.parametrize("study", ["speed", "truth"])
def test_measurements_come_from_the_default_weights(study):
    about = json.loads((ROOT / "results" / study / "about.json").read_text())
    assert about["checkpoint"]["sha256"] == describe(None)["sha256"]


@pytest.mark.parametrize(
    ("method", "label"),
    [
        ("sic", "SIC `compact`"),
        ("sic_tabicl", "SIC `tabicl_small`"),
        ("coxph", "CoxPH"),
        ("xgb", "XGBoost"),
        ("rsf", "Random survival forest"),
        ("consurv", "ConSurv"),
        ("deepsurv", "DeepSurv"),
        ("deephit", "DeepHit"),
        ("ridge_cox", "Ridge Cox"),
    ],
)
def test_the_readme_shows_the_committed_means(method, label):
    lines = (ROOT / "README.md").read_text(encoding="utf-8").splitlines()
    (row,) = (line for line in lines if line.startswith(f"| {label}"))
    ctd, ibs = (np.mean([record[metric] for record in folds(method)]) for metric in ("ctd", "ibs"))
    assert f"| {ctd:.3f} | {ibs:.3f} |" in row
