"""Rebuild every table and figure from the fold files: `python -m experiments.tables`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from experiments.errors import BenchmarkError
from experiments.reporting import drawing, prior_figures, score_figures, study_tables
from experiments.reporting.published import RESTRICTED, Published
from experiments.reporting.scores import Suite
from experiments.reporting.table import Table
from experiments.store import RESULTS, read_suites

IGNORED_SUITES = ("local", "smoke")
MAIN_SUITE = "cpu"
ABLATION_FIGURES = {
    "ablation_priors": "figure6_priors",
    "ablation_compact_priors": "figure6_priors",
    "ablation_bins": "figure7_bins",
    "ablation_heads": "figure8_heads",
}


def output_folder(results: Path, suite: str) -> Path:
    """`tables/<suite>`, except that the tables of a git-ignored suite stay inside it."""
    top, _, rest = suite.partition("/")
    return results / top / "tables" / rest if top in IGNORED_SUITES else results / "tables" / suite


def suite_tables(whole: Suite, published: Published) -> Iterator[Table | None]:
    """The paper gives no numbers for its ablations, CiPOT apart, so theirs have nothing published beside."""
    suite, ablation = _public(whole), _is_ablation(whole)
    if suite.records:
        comparison = Published() if ablation else published
        name, title = ("concordance", "") if ablation else ("table4_concordance", "Table 4. ")
        yield study_tables.summary(suite, comparison)
        yield study_tables.concordance(suite, comparison, name, title)
        yield study_tables.calibration_effect(suite, published)
        yield study_tables.brier(suite)
        yield study_tables.d_calibration(suite)
        for reference in dict.fromkeys([suite.reference, "sic_tabicl"]):
            if reference in suite.methods and len(suite.methods) > 1:
                yield study_tables.paired_tests(suite, reference)
        yield study_tables.run_times(suite)
        yield study_tables.trials(suite)
    if not ablation:
        yield study_tables.cohorts(whole, published)
    if not ablation or len(suite.records) < len(whole.records):
        yield study_tables.restricted_cohorts(whole.where(lambda r: r["dataset"] in RESTRICTED), published)


def suite_figures(suite: Suite, main: Suite, published: Published) -> Iterator[tuple[str, Figure]]:
    """`main` supplies the baselines that the calibration ablation is drawn beside."""
    kind = suite.name.rpartition("/")[2]
    if kind == "ablation_calibration":
        baselines = main.where(
            lambda r: r["method"] not in main.pretrained and r["data"] == suite.cohorts.get(r["dataset"])
        )
        suite = Suite(suite.name, [*suite.records, *baselines.records])
    elif _is_ablation(suite):
        yield ABLATION_FIGURES.get(kind, "concordance"), score_figures.by_cohort(suite, "ctd", Published())
        return
    else:
        yield "figure3_concordance", score_figures.by_cohort(suite, "ctd", published)
        if suite.comparable().shape[1] > 1:
            yield "figure4_ranks", score_figures.rank_spread(suite)
    yield "figure9_d_calibration", score_figures.miscalibration(suite)
    yield "figure10_brier", score_figures.by_cohort(suite, "ibs", Published())


def write_suite(suite: Suite, main: Suite, published: Published, folder: Path) -> None:
    """A CSV and a LaTeX file per table, a PNG per figure, and one Markdown page that shows them all."""
    folder.mkdir(parents=True, exist_ok=True)
    page = [f"# Suite {suite.name}", "Built from the fold files by `python -m experiments.tables`."]
    for table in filter(None, suite_tables(suite, published)):
        table.write(folder)
        page.append(table.markdown())
    if (public := _public(suite)).records:
        for name, figure in suite_figures(public, main, published):
            drawing.save(figure, folder / f"{name}.png")
            page.append(f"![{name.replace('_', ' ')}]({name}.png)")
    (folder / "README.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


def write_suites(results: Path) -> None:
    suites = {name: Suite(name, records) for name, records in read_suites(results).items()}
    if not suites:
        raise BenchmarkError(f"{results} holds no fold results. Run `python -m experiments.benchmark` first.")
    published = Published(results / "paper.csv")
    for name, suite in suites.items():
        main = suites.get(name.rpartition("/")[0] or MAIN_SUITE, Suite(MAIN_SUITE, []))
        write_suite(suite, main, published, folder := output_folder(results, name))
        print(f"{name}: {len(suite.records)} folds -> {folder / 'README.md'}", flush=True)


def write_priors(results: Path) -> None:
    folder = results / "tables" / "priors"
    folder.mkdir(parents=True, exist_ok=True)
    drawing.save(prior_figures.diversity(), folder / "figure2_priors.png")
    drawing.save(prior_figures.controls(), folder / "figure5_discrete_controls.png")
    print(f"priors -> {folder}")


def _is_ablation(suite: Suite) -> bool:
    return suite.name.rpartition("/")[2].startswith("ablation_")


def _public(suite: Suite) -> Suite:
    return suite.where(lambda record: record["dataset"] not in RESTRICTED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=RESULTS, help="default: %(default)s")
    results = parser.parse_args().results
    matplotlib.rcParams.update(drawing.STYLE)
    try:
        write_suites(results)
    except BenchmarkError as error:
        sys.exit(str(error))
    write_priors(results)


if __name__ == "__main__":
    main()
