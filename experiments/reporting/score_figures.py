"""Figures of a suite's scores (paper Figures 3, 4 and 6 to 10)."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from experiments.reporting.drawing import BLUE, GREY, ORANGE, WIDTH
from experiments.reporting.published import LABELS, PAPER_SIC, Published
from experiments.reporting.scores import Suite, ranks
from experiments.reporting.table import GAP, number
from experiments.store import FOLDS

AXIS_LABELS = {
    "ctd": "Time-dependent concordance (higher is better)",
    "ibs": "Integrated Brier score (lower is better)",
}
PANELS_ACROSS = 4


def by_cohort(suite: Suite, field: str, published: Published) -> Figure:
    """A panel per cohort, with each method's mean and standard deviation over the folds."""
    labels = {method: suite.labels[method] for method in suite.methods}
    if field == "ctd" and len(labels) > 1:
        labels.pop("km", None)  # always 0.5, and would squeeze the others together
    compared = field == "ctd" and bool(set(suite.datasets) & set(published.datasets(4)))
    if compared:
        labels = {PAPER_SIC: LABELS[PAPER_SIC]} | labels
    across = min(PANELS_ACROSS, len(suite.datasets))
    down = math.ceil(len(suite.datasets) / across)
    figure = Figure(figsize=(WIDTH, 0.45 + down * (0.5 + 0.15 * len(labels))))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for ax, dataset in zip(panels, suite.datasets):
        for row, method in enumerate(labels):
            if method != PAPER_SIC:
                _draw_score(ax, row, suite, dataset, method, field)
            if compared and method not in suite.pretrained:
                mean = published.value(4, dataset, method)
                ax.plot(mean, row, "D", color=ORANGE, fillstyle="none", markersize=3.2, markeredgewidth=0.7)
        ax.set_title(f"{dataset.upper()} (n = {suite.cohorts[dataset]['rows']:,})")
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        ax.grid(axis="y")
        ax.tick_params(axis="y", length=0)
        ax.margins(x=0.14)
    panels[0].set(yticks=range(len(labels)), yticklabels=labels.values(), ylim=(len(labels) - 0.4, -0.6))
    for ax in panels[len(suite.datasets) :]:
        ax.remove()
    figure.supxlabel(AXIS_LABELS[field])
    keys = {
        f"Mean and s.d. over {FOLDS} folds": _key("o", GREY, linestyle="-"),
        f"p < 0.05 against {suite.labels[suite.reference]}": _key((5, 2), "black"),
    }
    if compared:
        keys["Published mean"] = _key("D", ORANGE, fillstyle="none")
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=len(keys))
    return figure


def rank_spread(suite: Suite) -> Figure:
    """Each method's rank on each cohort, shaded by the cohort's size."""
    rank = ranks(suite.comparable())
    rank = rank[rank.mean().sort_values(kind="stable").index]
    sizes = [suite.cohorts[dataset]["rows"] for dataset in rank.index]
    figure = Figure(figsize=(WIDTH, 3.2))
    ax = figure.subplots()
    offsets = np.linspace(-0.36, 0.36, len(sizes) + 2)[1:-1]
    scale, shades = LogNorm(min(100, *sizes), max(10_000, *sizes)), colormaps["viridis_r"].resampled(8)
    for column, method in enumerate(rank):
        dots = ax.scatter(column + offsets, rank[method], s=12, c=sizes, norm=scale, cmap=shades, lw=0)
        ax.plot(column, rank[method].median(), "^", color="black", fillstyle="none", markersize=8, mew=0.7)
        ax.plot(column, rank[method].mean(), "*", color=ORANGE, markersize=9, markeredgewidth=0)
    names = [suite.labels[method].replace(" ", "\n", 1).replace("-", "-\n", 1) for method in rank]
    ax.set(xticks=range(len(names)), xticklabels=names, yticks=range(1, len(names) + 1))
    ax.set(
        ylabel="Rank by concordance (1 is best)", ylim=(len(names) + 0.5, 0.5), xlim=(-0.5, len(names) - 0.5)
    )
    for boundary in np.arange(0.5, len(names) - 1):
        ax.axvline(boundary, color="#e5e5e5", linewidth=0.5)
    figure.colorbar(
        dots, label="Rows in the cohort (smallest on the left)", format="{x:,.0f}", aspect=30, pad=0.02
    )
    keys = {
        "Mean": _key("*", ORANGE, markersize=7),
        "Median": _key("^", "black", fillstyle="none", markersize=6),
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=2)
    return figure


def miscalibration(suite: Suite) -> Figure:
    """How many folds of each cohort fail D-calibration."""
    counts = np.array([[suite.miscalibrated(d, m) for d in suite.datasets] for m in suite.methods])
    figure = Figure(figsize=(WIDTH, 1.0 + 0.22 * len(suite.methods)))
    ax = figure.subplots()
    ax.pcolormesh(counts, cmap="Oranges", vmin=0, vmax=FOLDS, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > FOLDS * 0.7 else "black"
        ax.text(column + 0.5, row + 0.5, number(count, ".0f"), ha="center", va="center", color=colour)
    names = [dataset.upper() for dataset in suite.datasets]
    ax.set_xticks(np.arange(len(names)) + 0.5, names, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(counts)) + 0.5, [suite.labels[method] for method in suite.methods])
    ax.set_title(f"Folds out of {FOLDS} that fail D-calibration (p < 0.05); cohorts in order of size")
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure


def _draw_score(ax: Axes, row: int, suite: Suite, dataset: str, method: str, field: str) -> None:
    values, across_panel = suite.folds(dataset, method, field), ax.get_yaxis_transform()
    if np.isnan(values).any():
        ax.text(1, row, GAP, transform=across_panel, ha="right", va="center", color=GREY, fontsize=6)
        return
    mean, sd = values.mean(), values.std(ddof=1)
    colour = BLUE if method in suite.pretrained else GREY
    ax.plot([mean - sd, mean, mean + sd], [row] * 3, "o-", markevery=[1], color=colour, markersize=3, lw=0.9)
    if suite.starred(dataset, method, field):
        ax.plot(0.96, row, marker=(5, 2), transform=across_panel, color="black", markersize=3.5, mew=0.5)


def _key(marker: str | tuple[int, int], colour: str, **style: object) -> Line2D:
    key = Line2D([], [], color=colour)
    key.update({"marker": marker, "linestyle": "", "linewidth": 0.9, "markersize": 3.5, "mew": 0.6} | style)
    return key
