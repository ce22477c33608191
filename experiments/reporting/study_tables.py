"""The study's tables. Those named `table<n>` repeat the paper's table of that number."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.reporting.published import LABELS, NOTE, PAPER_SIC, RESTRICTED, Published
from experiments.reporting.scores import Suite, count_range, mean_interval, ranks
from experiments.reporting.table import GAP, Table, mean_and_sd, number
from experiments.store import FOLDS

SPREAD = f"mean (standard deviation) over {FOLDS} folds"


def cohort_table(suite: Suite) -> Table:
    """What a benchmark prints for its one cohort."""
    (dataset,) = suite.datasets
    rows = [
        {
            "Method": method,
            "Ctd": _spread(suite, dataset, method, "ctd"),
            "Brier score": _spread(suite, dataset, method, "ibs"),
            "Miscalibrated folds": number(suite.miscalibrated(dataset, method), ".0f"),
            "Trials a fold": _trials(suite, dataset, method),
            "Seconds": number(suite.folds(dataset, method, "seconds").sum(), ".1f"),
        }
        for method in suite.methods
    ]
    caption = f"{dataset.upper()}, {SPREAD}. A higher Ctd and a lower Brier score are better."
    return Table.of("scores", caption, rows, 1, _notes(suite))


def summary(suite: Suite, published: Published) -> Table:
    """One row per method, over the cohorts on which the methods can be compared."""
    ctd = suite.comparable()
    cohorts, paper = list(ctd.index), published.means(list(ctd.index))
    anchor = "coxph" if "coxph" in suite.methods else suite.reference
    ibs, rows = suite.means("ibs").loc[cohorts], []
    for method in suite.methods:
        failing = np.sum([suite.miscalibrated(d, method) for d in cohorts]) if method in ctd else np.nan
        row = {"Method": suite.labels[method], **_standing(ctd, method, anchor)}
        row["Brier score"] = number(ibs[method].mean(skipna=False), ".4f")
        row["Miscalibrated folds"] = number(failing, ".0f")
        rows.append(row | ({} if method in suite.pretrained else _published_standing(paper, method)))
    if len(paper):
        rows.append({"Method": LABELS[PAPER_SIC], **_published_standing(paper, PAPER_SIC)})
    notes = [
        f"Lead is the mean difference in Ctd from {suite.labels[anchor]}, with Student's 95% interval across "
        f"cohorts. Ranks are among the {ctd.shape[1]} methods that have every cohort; 1 is best. A fold is "
        f"miscalibrated if D-calibration gives p < 0.05, out of {FOLDS * len(cohorts)}.",
        f"{NOTE} Their ranks are among the paper's {len(LABELS)} methods." if len(paper) else "",
    ]
    caption = f"Means over cohorts: {', '.join(cohorts).upper() or 'none is complete'}."
    return Table.of("summary", caption, rows, 1, notes + _notes(suite))


def cohorts(suite: Suite, published: Published) -> Table:
    rows = []
    for dataset in dict.fromkeys([*published.datasets(2), *suite.datasets]):
        data = suite.cohorts.get(dataset, dict.fromkeys(("rows", "covariates", "events"), np.nan))
        row = {
            "Dataset": dataset.upper(),
            "Rows": number(data["rows"], ".0f"),
            "Covariates": number(data["covariates"], ".0f"),
            "Events (%)": number(100 * data["events"] / data["rows"], ".1f"),
        }
        if dataset in published.datasets(2):
            row["Published rows"] = number(published.value(2, dataset, None, "rows"), ".0f")
            row["Published features"] = number(published.value(2, dataset, None, "features"), ".0f")
            row["Published events (%)"] = number(published.value(2, dataset, None, "event_percent"), ".1f")
        rows.append(row)
    note = (
        f"{GAP}: the cohort has no result in this suite. Covariates are counted before encoding; the paper "
        "does not say what it counts as a feature. Its 288 rows for LUNG are a misprint of 228."
    )
    return Table.of(
        "table2_cohorts", "Table 2. The cohorts.", rows, 1, [note] if published.datasets(2) else []
    )


def concordance(suite: Suite, published: Published, name: str, title: str) -> Table:
    """Ctd on each cohort, above the published figures where there are any."""
    compared = any(dataset in published.datasets(4) for dataset in suite.datasets)
    notes = [_star_note(suite), f"{NOTE} Their * is against the paper's SIC." if compared else ""]
    notes += suite.provenance() + suite.gaps("ctd", list(LABELS)[1:] if compared else [])
    rows = _beside_published(suite, suite.datasets, published, 4)
    return Table.of(name, f"{title}Time-dependent concordance, {SPREAD}.", rows, 2, notes)


def restricted_cohorts(suite: Suite, published: Published) -> Table:
    """`suite` holds only the results on UNOS and SEER, which may be none."""
    absent = " and ".join(dataset.upper() for dataset in RESTRICTED if dataset not in suite.datasets)
    notes = [f"{absent}: not run. Access is restricted, and no file was supplied." if absent else ""]
    if published.datasets(5):
        notes.append(f"{NOTE} Their * is against the paper's SIC, and the paper's RSF ran out of memory.")
    if suite.records:
        notes += [_star_note(suite), *_notes(suite)]
    caption = f"Table 5. Time-dependent concordance on the restricted cohorts, {SPREAD}."
    return Table.of(
        "table5_restricted", caption, _beside_published(suite, RESTRICTED, published, 5), 2, notes
    )


def calibration_effect(suite: Suite, published: Published) -> Table | None:
    """Ctd before and after CiPOT, if the suite has both."""
    if not (models := [method for method in suite.methods if f"{method}_cipot" in suite.methods]):
        return None
    rows, means = [], suite.means("ctd")
    for dataset in suite.datasets:
        for model in models:
            change = means.at[dataset, f"{model}_cipot"] - means.at[dataset, model]
            before, after = (_spread(suite, dataset, method, "ctd") for method in (model, f"{model}_cipot"))
            rows.append((dataset, suite.labels[model], before, after, change))
        if dataset in published.datasets(6):
            before, after = (mean_and_sd(*published.ctd(6, dataset, PAPER_SIC + s)) for s in ("", "_cipot"))
            change = published.value(6, dataset, f"{PAPER_SIC}_cipot", "ctd_change")
            rows.append((dataset, f"{LABELS[PAPER_SIC]} (published)", before, after, change))
    cells = [
        {"Dataset": d.upper(), "Model": m, "As it comes": a, "With CiPOT": b, "Change": number(c, "+z.3f")}
        for d, m, a, b, c in rows
    ]
    caption = f"Table 6. Time-dependent concordance before and after CiPOT, {SPREAD}."
    return Table.of(
        "table6_cipot", caption, cells, 2, [NOTE if published.datasets(6) else "", *_notes(suite)]
    )


def brier(suite: Suite) -> Table:
    rows = _grid(suite, lambda dataset, method: _spread(suite, dataset, method, "ibs", stars=True))
    caption = f"Integrated Brier score, {SPREAD}. Lower is better."
    return Table.of("brier", caption, rows, 1, [_star_note(suite), *_notes(suite, "ibs")])


def d_calibration(suite: Suite) -> Table:
    rows = _grid(suite, lambda dataset, method: number(suite.miscalibrated(dataset, method), ".0f"))
    caption = f"Folds out of {FOLDS} that fail D-calibration (p < 0.05)."
    return Table.of("d_calibration", caption, rows, 1, _notes(suite, "d_calibration_p"))


def paired_tests(suite: Suite, reference: str) -> Table:
    rows, means = [], suite.means("ctd")
    others = {suite.labels[method]: method for method in suite.methods if method != reference}
    for dataset, ctd in means.iterrows():
        leads = {label: number(ctd[reference] - ctd[method], "+z.3f") for label, method in others.items()}
        tests = {label: number(suite.p_value(dataset, reference, method)) for label, method in others.items()}
        rows.append({"Dataset": dataset.upper(), "Statistic": "lead", **leads})
        rows.append({"Dataset": dataset.upper(), "Statistic": "p", **tests})
    caption = f"Lead in Ctd of {suite.labels[reference]} over each method, with two-sided paired t-tests."
    note = "As in the paper, nothing corrects for the many comparisons or for overlapping training sets."
    return Table.of(f"paired_tests_{reference}", caption, rows, 2, [note, *_notes(suite)])


def run_times(suite: Suite) -> Table:
    rows = _grid(suite, lambda dataset, method: number(suite.folds(dataset, method, "seconds").sum(), ".1f"))
    settings = sorted({f"{record['clock']} time on {record['device']}" for record in suite.records})
    notes = [
        f"Measured as {', '.join(settings)}. Tuning is included, and stops at the budget's limit, so these "
        "times mostly reflect the budget. Pretraining is not included."
    ]
    if "support" in suite.datasets:
        notes.append(
            "Published for SUPPORT, on 24 cores and a GPU: SIC 10.25 s, XGB 0.028 h, "
            "TabICL + Stacking 0.281 h, CoxPH 1.82 h, DeepHit 3.37 h, DeepSurv 3.63 h, RSF 4.65 h, "
            "ConSurv over 25 h."
        )
    return Table.of("run_times", f"Seconds for all {FOLDS} folds.", rows, 1, notes + _notes(suite))


def trials(suite: Suite) -> Table | None:
    if not (tuned := {record["method"] for record in suite.records if record["trials"]}):
        return None
    suite = suite.where(lambda record: record["method"] in tuned)
    rows = _grid(suite, lambda dataset, method: _trials(suite, dataset, method))
    return Table.of("trials", "Trials run in a fold, and failures over all folds.", rows, 1, _notes(suite))


def _notes(suite: Suite, field: str = "ctd") -> list[str]:
    return suite.provenance() + suite.gaps(field)


def _star_note(suite: Suite) -> str:
    return f"* Differs from {suite.labels[suite.reference]} at p < 0.05 in a two-sided paired t-test."


def _grid(suite: Suite, cell: Callable[[str, str], str]) -> list[dict[str, str]]:
    return [
        {"Dataset": d.upper()} | {suite.labels[m]: cell(d, m) for m in suite.methods} for d in suite.datasets
    ]


def _spread(suite: Suite, dataset: str, method: str, field: str, stars: bool = False) -> str:
    values = suite.folds(dataset, method, field)
    if np.isnan(values).any():
        return GAP
    return mean_and_sd(values.mean(), values.std(ddof=1), stars and suite.starred(dataset, method, field))


def _trials(suite: Suite, dataset: str, method: str) -> str:
    counts, failed = (suite.folds(dataset, method, field) for field in ("trials", "failed_trials"))
    if np.isnan(counts).any():
        return GAP
    return count_range(list(counts)) + (f" ({failed.sum():.0f} failed)" if failed.any() else "")


def _standing(ctd: pd.DataFrame, method: str, anchor: str) -> dict[str, str]:
    row = dict.fromkeys(("Ctd", "Mean rank", "Median rank", "Lead", "Lead interval"), GAP)
    if method in ctd:
        rank = ranks(ctd)[method]
        row |= {"Ctd": number(ctd[method].mean()), "Mean rank": number(rank.mean(), ".2f")}
        row["Median rank"] = number(rank.median(), ".1f")
    if method == anchor:
        return row | {"Lead": "", "Lead interval": ""}
    if method in ctd and anchor in ctd:
        low, high = mean_interval(lead := ctd[method] - ctd[anchor])
        row["Lead"] = number(lead.mean(), "+z.3f")
        row["Lead interval"] = GAP if np.isnan(low) else f"({low:+z.3f}, {high:+z.3f})"
    return row


def _published_standing(paper: pd.DataFrame, method: str) -> dict[str, str]:
    if method not in paper:
        return {}
    row = _standing(paper, method, "coxph")
    return {"Published Ctd": row["Ctd"], "Published rank": row["Mean rank"], "Published lead": row["Lead"]}


def _beside_published(suite: Suite, datasets: list[str], published: Published, table: int) -> list[dict]:
    """Two rows a cohort. The paper's SIC has a column of its own: none of our models is that network."""
    in_paper = LABELS if set(datasets) & set(published.datasets(table)) else {}
    ours = {suite.labels[method]: method for method in suite.methods}
    baselines = {method: label for label, method in ours.items() if method not in suite.pretrained}
    theirs = {baselines.get(method, label): method for method, label in in_paper.items()}
    columns = [label for label, method in ours.items() if method in suite.pretrained] + [*theirs, *ours]
    rows = []
    for dataset in datasets:
        blank = {"Dataset": dataset.upper(), "Source": "ours"} | dict.fromkeys(columns, "")
        gaps = {label: GAP for label, method in theirs.items() if method != PAPER_SIC}
        scores = {label: _spread(suite, dataset, method, "ctd", stars=True) for label, method in ours.items()}
        rows.append(blank | gaps | scores)
        if dataset in published.datasets(table):
            figures = {label: mean_and_sd(*published.ctd(table, dataset, m)) for label, m in theirs.items()}
            rows.append(blank | {"Source": "published"} | figures)
    return rows
