import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from experiments import tables
from experiments.errors import BenchmarkError
from experiments.reporting import drawing, prior_figures, study_tables
from experiments.reporting.published import Published
from experiments.reporting.scores import Suite, ranks
from experiments.reporting.table import Table
from experiments.store import write_record

PAPER_CSV = Path(__file__).parents[2] / "results" / "paper.csv"
PAPER = Published(PAPER_CSV)
TEMPLATE = json.loads((Path(__file__).parents[1] / "formats/fold_format1.json").read_text())
WEIGHTS = {
    "sha256": "ab" * 32,
    "model": "tiny",
    "head": "h",
    "prior": "p",
    "budget": "smoke",
    "stage": 1,
    "steps": 3,
    "parameters": 9,
}
DATASETS = ["lung", "pbc", "veteran"]
SCORES = np.random.default_rng(0).normal(np.array([0.72, 0.68, 0.6])[:, None, None], 0.01, (3, 3, 5))


def folds(dataset, method, ctd, pretrained=False, **fields):
    fields |= {"checkpoint": WEIGHTS, "trials": 0} if pretrained else {}
    named = TEMPLATE | {"dataset": dataset, "method": method, "label": method} | fields
    return [named | {"fold": fold, "ctd": value} for fold, value in enumerate(ctd)]


def study():
    return [
        record
        for method, by_dataset in zip(("sic", "coxph", "rsf"), SCORES)
        for dataset, ctd in zip(DATASETS, by_dataset)
        for record in folds(dataset, method, ctd, pretrained=method == "sic")
    ]


def test_the_transcription_gives_the_papers_lead_and_ranks():
    means = PAPER.means(PAPER.datasets(4))
    assert means.shape == (12, 8) and PAPER.rows.query("table == 4")["starred"].sum() == 28
    assert round((means["sic_paper"] - means["coxph"]).mean(), 3) == 0.011
    assert ranks(means).mean().round(2).tolist() == [2.33, 3.96, 5.33, 4.25, 3.79, 3.5, 7.58, 5.25]


def test_the_lead_its_interval_and_the_paired_tests_match_scipy():
    suite = Suite("cpu", study())
    summary = study_tables.summary(suite, PAPER).frame
    test = stats.ttest_rel(SCORES[0].mean(1), SCORES[1].mean(1))
    assert summary.at["sic", "Lead"] == f"{(SCORES[0] - SCORES[1]).mean():+.3f}"
    assert summary.at["sic", "Lead interval"] == "({:+.3f}, {:+.3f})".format(*test.confidence_interval())
    assert summary["Mean rank"].tolist() == ["1.00", "2.00", "3.00", ""]
    assert summary.at["coxph", "Published Ctd"] == "0.710"  # over these three cohorts
    assert suite.p_value("pbc", "sic", "rsf") == pytest.approx(stats.ttest_rel(*SCORES[::2, 1]).pvalue)
    lead = study_tables.paired_tests(suite, "sic").frame.at[("PBC", "lead"), "rsf"]
    assert lead == f"{(SCORES[0, 1] - SCORES[2, 1]).mean():+.3f}"


def test_a_fold_is_miscalibrated_when_its_p_value_is_small():
    p_values = [0.001, 0.049, 0.051, 0.5, 0.9]
    records = [r | {"d_calibration_p": p} for r, p in zip(folds("lung", "rsf", [0.6] * 5), p_values)]
    assert study_tables.d_calibration(Suite("cpu", records)).frame.at["LUNG", "rsf"] == "2"


def test_published_figures_never_stand_in_for_ours():
    table = study_tables.concordance(Suite("cpu", study()), PAPER, "table4", "")
    ours, published = table.frame.loc["LUNG", "ours"], table.frame.loc["LUNG", "published"]
    assert ours["rsf"] == f"{SCORES[2, 0].mean():.3f}* ({SCORES[2, 0].std(ddof=1):.3f})"
    assert (published["rsf"], published["SIC of the paper"]) == ("0.587* (0.072)", "0.615 (0.060)")
    assert (ours["XGB"], ours["SIC of the paper"], published["sic"]) == ("n/a", "", "")
    assert (
        "model=tiny, head=h, prior=p, budget=smoke" in table.markdown() and "Trials a fold" in table.latex()
    )


def test_gaps_have_reasons_and_stay_out_of_the_summary():
    extra = folds("lung", "xgb", [0.9] * 3) + folds("pbc", "xgb", [0.9] * 5)
    extra += folds("veteran", "xgb", [None] * 5, status="not_run", reason="No weights.")
    table = study_tables.summary(Suite("cpu", study() + extra), PAPER)
    assert (table.frame.at["xgb", "Ctd"], table.frame.at["sic", "Mean rank"]) == ("n/a", "1.00")
    assert "xgb on LUNG: only 3 of 5 folds have been run." in table.notes
    assert "xgb on VETERAN: not run. No weights." in table.notes
    assert Suite("cpu", extra[-5:] + folds("lung", "km", [0.5] * 5)).reference == "km"


def test_different_cohorts_of_one_name_are_not_compared():
    other = folds("lung", "xgb", [0.9], data=TEMPLATE["data"] | {"checksum": "other"})
    with pytest.raises(BenchmarkError, match="two different cohorts"):
        Suite("local", study() + other)


def test_text_stays_text_in_markdown_and_latex():
    table = Table.of("t", "Caption", [{"Method": "a_b|<i>", "Share": "5% & *"}], 1, [])
    assert r"| a_b\|\<i> | 5% & \* |" in table.markdown()
    assert r"a\_b\textbar{}\textless{}i\textgreater{} & 5\% \& * \\" in table.latex()


def test_every_kind_of_suite_is_written_and_ignored_ones_stay_ignored(tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "DOTS_PER_INCH", 30)
    suites = {
        "cpu": [r for r in study() if r["dataset"] == "lung"] + folds("seer", "coxph", SCORES[0, 0]),
        "local/ablation_heads": folds("lung", "deephit", SCORES[0, 0], pretrained=True),
        "ablation_calibration": [
            *folds("lung", "sic", SCORES[0, 0], pretrained=True),
            *folds("lung", "sic_cipot", SCORES[0, 0] - 0.02, pretrained=True),
        ],
        "smoke": folds("mine", "rsf", [None], status="failed", reason="MemoryError"),
    }
    shutil.copy(PAPER_CSV, tmp_path)
    for suite, records in suites.items():
        for r in records:
            write_record(tmp_path / suite / r["dataset"] / r["method"] / f"fold{r['fold']}.json", r)
    tables.write_suites(tmp_path)

    assert sorted(path.name for path in (tmp_path / "tables").iterdir()) == ["ablation_calibration", "cpu"]
    assert {path.name.partition("_")[0] for path in (tmp_path / "tables/cpu").glob("*[0-9]_*")} == {
        *("table2", "table4", "table5", "figure3", "figure4", "figure9", "figure10")
    }
    assert "UNOS: not run" in (tmp_path / "tables/cpu/README.md").read_text()
    assert "SEER" not in (tmp_path / "tables/cpu/table4_concordance.csv").read_text()
    assert pd.read_csv(tmp_path / "tables/ablation_calibration/table6_cipot.csv")["Change"].tolist() == [
        -0.02,
        0,
    ]
    assert "ublished" not in (tmp_path / "local/tables/ablation_heads/README.md").read_text()
    assert (tmp_path / "local/tables/ablation_heads/figure8_heads.png").exists()
    assert "failed. MemoryError" in (tmp_path / "smoke/tables/README.md").read_text()


@pytest.mark.parametrize("draw", [prior_figures.diversity, prior_figures.controls])
def test_the_prior_figures_are_the_same_each_time(draw, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "DOTS_PER_INCH", 30)
    for name, n_tables in (("a", 2), ("b", 2), ("c", 3)):
        drawing.save(draw(n_tables), tmp_path / f"{name}.png")
    first, second, other = (Image.open(tmp_path / f"{name}.png").tobytes() for name in "abc")
    assert first == second != other
