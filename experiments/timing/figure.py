"""Time and concordance against the number of rows."""

import pandas as pd
from matplotlib.figure import Figure

from experiments.reporting.drawing import BLUE, GREY, ORANGE, WIDTH

LINES = {
    "sic": ("SIC compact", BLUE, "o-"),
    "xgboost": ("XGBoost", ORANGE, "s-"),
    "forest": ("Survival forest", "#009e73", "^-"),
    "ridge_cox": ("Ridge Cox", GREY, "d-"),
    "lifelines_cox": ("lifelines' Cox", GREY, "x:"),
}


def against_rows(results: pd.DataFrame) -> Figure:
    """The simulated registries; of two with about as many rows, the narrower."""
    long = results[results.kind == "long"].sort_values(["columns", "rows"])
    long = long[long.rows >= long.groupby("method").rows.cummax().where(long["columns"] > 24, 0)].sort_values(
        "rows"
    )
    figure = Figure((WIDTH, 2.8))
    left, right = figure.subplots(1, 2)
    for method, (label, colour, style) in LINES.items():
        own = long[long.method == method]
        for axes, measure in ((left, "seconds"), (right, "ctd")):
            axes.plot(own.rows, own[measure], style, color=colour, label=label, markersize=3, linewidth=1)
            axes.grid(True)
    left.set(xscale="log", yscale="log", xlabel="Rows", ylabel="Seconds to fit and predict")
    right.set(xscale="log", xlabel="Rows", ylabel="Ctd")
    right.legend(loc="lower right")
    return figure
