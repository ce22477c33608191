"""The page's charts, each as inline SVG whose text is real text."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sic.nonparametric import at_risk
from sic.report.agreement import Group, HorizonCheck
from sic.report.disclosure import count
from sic.report.effects import Effect
from sic.report.plan import Plan
from sic.report.sample import Sample

BLUE, ORANGE, GREY = "#14639e", "#c4590f", "#6b7480"
COLOURS = (BLUE, ORANGE, "#1a7f5a", "#8a4f9e", "#7a6a10", GREY)
DASHES = ("-", "--", "-.", ":")  # so that lines differ on a black-and-white printer
STYLE = {
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e9ecef",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "sic",
    "text.parse_math": False,  # a user's `$` is a dollar sign
}
PERCENT = FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")
Arguments = ParamSpec("Arguments")


def chart(draw: Callable[Arguments, Axes]) -> Callable[Arguments, Markup]:
    """Draw in the page's style, whatever the user's own settings, and return the SVG element."""

    @wraps(draw)
    def svg(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        buffer = io.StringIO()
        with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph|Matplotlib currently"
            )  # the browser's fonts draw the text
            figure = draw(*args, **kwargs).get_figure(root=True)
            assert figure is not None
            figure.savefig(
                buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
            )
        text = buffer.getvalue()
        # Group ids would repeat from chart to chart, and the style element would reach the whole page.
        text = re.sub(r"<style.*?</style>", "", re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :]))
        return Markup(re.sub(r">\s+<", "><", text))

    return svg


def _axes(width: float, height: float, left: float = 0.66, below: float = 0.48, above: float = 0.1) -> Axes:
    """Fixed margins, in inches, take a third of the time of a layout engine."""
    figure = Figure((width, height))
    ax = figure.add_axes(
        (left / width, below / height, 1 - (left + 0.22) / width, 1 - (below + above) / height)
    )
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return ax


def _short(text: str, width: int) -> str:
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _over_time(
    curves: list[tuple[str, Sample, int]],
    counted: list[tuple[str, Sample]],
    whole: Sample,
    plan: Plan,
    survival: bool,
) -> Axes:
    """Curves with bands, above numbers at risk. They are read on a grid, which hides exact event times."""
    start, end = whole.span or (0, 1)
    legend_rows = 0 if len(curves) == 1 else (len(curves) + 2) // 3
    below, above = 0.78 + 0.18 * len(counted), 0.1 + 0.22 * legend_rows
    ax = _axes(7.2, 2.3 + below + above, left=1.25, below=below, above=above)
    lines = []
    for position, (_, sample, cause) in enumerate(curves):
        times = np.linspace(*(sample.span or (start, start)), 60)
        risk = sample.incidence(cause, times) * (1 if sample.span else np.nan)
        middle, *band = 1 - risk if survival else risk
        colour = COLOURS[position % len(COLOURS)]
        lines += ax.plot(times, middle, color=colour, linestyle=DASHES[position % len(DASHES)])
        ax.fill_between(times, *band, color=colour, alpha=0.15, linewidth=0)
    if legend_rows:
        legend = ax.legend(
            lines, ["."] * len(lines), loc="lower left", bbox_to_anchor=(0, 0.99), ncols=3, borderpad=0
        )
        for text, (name, _, _) in zip(legend.get_texts(), curves):
            text.set_text(_short(name, 20))  # set afterwards, since legends hide names like `_x`
    steps = [1, 1.2, 2.4, 3, 6, 10] if plan.unit == "months" else [1, 2, 5, 10]
    round_times = MaxNLocator(8, steps=steps).tick_values(start, end)
    ticks = np.array([tick for tick in round_times if start <= tick <= end])
    ax.set_xticks(ticks, [f"{tick:.10g}" for tick in ticks])
    ax.set(xlim=(start, end), ylim=(0, 1.02 if survival else min(ax.get_ylim()[1], 1.02)))
    ax.set(xlabel=f"Time ({plan.unit})" if plan.unit else "Time")
    ax.set(ylabel="Free of the event" if survival else "Cumulative risk")
    ax.yaxis.set_major_formatter(PERCENT)
    ax.text(-0.21, -0.62 / 2.3, "Number at risk", transform=ax.transAxes, weight="bold")
    for row, (name, sample) in enumerate(counted):
        height = -(0.8 + 0.18 * row) / 2.3
        ax.text(-0.21, height, name, transform=ax.transAxes)
        for tick, number in zip(ticks, at_risk(sample.outcome, ticks)):
            ax.text(tick, height, count(number), transform=ax.get_xaxis_transform(), ha="center")
    return ax


@chart
def cohort_curves(sample: Sample, plan: Plan) -> Axes:
    """Kaplan-Meier survival, or each cause's Aalen-Johansen incidence."""
    curves = [(name, sample, code) for code, name in plan.causes.items()]
    return _over_time(curves, [("All patients", sample)], sample, plan, survival=not plan.competing)


@chart
def group_curves(groups: list[Group], whole: Sample, plan: Plan) -> Axes:
    """Observed risk in each risk group."""
    curves = [(group.name, group.sample, plan.cause) for group in groups]
    return _over_time(curves, [(group.name, group.sample) for group in groups], whole, plan, survival=False)


@chart
def calibration(check: HorizonCheck) -> Axes:
    """Observed against predicted risk, in groups."""
    ax, top = _axes(3.5, 2.7), 0.01
    for name, points, colour, marker in zip(("SIC", "Cox"), check.points, (BLUE, ORANGE), "os"):
        rows = [
            (point.predicted, point.observed.value, point.observed.low, point.observed.high)
            for point in points
        ]
        predicted, observed, low, high = np.reshape(rows, (-1, 4)).T
        top = max([top, *predicted, *high])
        if name == "SIC":
            ax.vlines(predicted, low, high, color=colour, linewidth=1)
        style = {"zorder": 3} if name == "SIC" else {"markerfacecolor": "none"}
        ax.plot(predicted, observed, marker, color=colour, markersize=4.5, label=name, clip_on=False, **style)
    top = min(1.08 * top, 1)
    ax.plot([0, top], [0, top], color=GREY, linewidth=0.8, label="Ideal", zorder=1)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed risk")
    ax.xaxis.set_major_formatter(PERCENT)
    ax.yaxis.set_major_formatter(PERCENT)
    ax.legend(loc="upper left", borderpad=0, labelspacing=0.3)
    return ax


@chart
def decision_curve(check: HorizonCheck) -> Axes:
    """Net benefit of acting on each model's risks, at each threshold."""
    ax, top = _axes(3.5, 2.7), max(100 * check.treat_all[0], 0.1)
    ax.plot(check.thresholds, 100 * check.benefits[0], color=BLUE, label="SIC", zorder=3)
    ax.plot(check.thresholds, 100 * check.benefits[1], "--", color=ORANGE, label="Cox")
    ax.plot(check.thresholds, 100 * check.treat_all, color=GREY, linewidth=1, label="Treat all")
    ax.axhline(0, color="black", linewidth=1, linestyle=":", label="Treat none")
    ax.set(xlim=check.thresholds[[0, -1]], ylim=(-0.12 * top, 1.3 * top))
    ax.set(xlabel="Risk at which one would treat", ylabel="Net benefit per 100 patients")
    ax.xaxis.set_major_formatter(PERCENT)
    ax.legend(loc="upper right", borderpad=0, labelspacing=0.3, ncols=2, columnspacing=1)
    return ax


@chart
def effect_curve(effect: Effect, top: float) -> Axes:
    """A typical patient's risk, from 0 to `top`, against one column."""
    risk, low, high = effect.risk
    if isinstance(effect.values, list):
        names = [
            "\n".join(textwrap.wrap(_short(name, 26), 14, max_lines=2, placeholder="…"))
            for name in effect.values
        ]
        ax, places = _axes(3.5, 1.9, left=1.2, below=0.45), np.arange(len(names))
        ax.hlines(places, low, high, color=BLUE, linewidth=5, alpha=0.25)
        ax.plot(risk, places, "o", color=BLUE, markersize=4.5, clip_on=False)
        ax.set_yticks(places, names if len(names) <= 5 else [_short(name, 14) for name in effect.values])
        ax.set(xlim=(0, top), ylim=(len(names) - 0.5, -0.5), xlabel="Predicted risk")
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        ax.xaxis.set_major_formatter(PERCENT)
        return ax
    ax = _axes(3.5, 1.9, below=0.25)
    ax.plot(effect.values, risk, color=BLUE)
    ax.fill_between(effect.values, low, high, color=BLUE, alpha=0.18, linewidth=0)
    ax.set(xlim=effect.values[[0, -1]], ylim=(0, top), ylabel="Predicted risk")
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 12):g}"))
    ax.yaxis.set_major_formatter(PERCENT)
    return ax
