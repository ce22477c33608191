"""Figures drawn from the paper's two priors, as `conf/prior/process/` sets them (paper Figures 2 and 5)."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from hydra.utils import instantiate
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from omegaconf import OmegaConf
from sksurv.linear_model import CoxnetSurvivalAnalysis

import conf
from experiments.reporting.drawing import BLUE, ORANGE, WIDTH
from sic.data import check_outcome, make_outcome
from sic.metrics import harrell_concordance
from sic.nonparametric import kaplan_meier
from sic.prior.base import Covariates, Process, Rng, standardised

ROWS = 256
GRID = np.linspace(0, 1, 65)
CONTROLS = {"gain": "α", "concentration": "k", "time_centre": "μₜ", "effect_scale": "λ"}
TIME_LABEL = "Time, as a share of follow-up"


def diversity(n_tables: int = 512) -> Figure:
    """How hard the tables of each prior are for Cox, and what their curves look like."""
    rng, figure = np.random.default_rng(0), Figure(figsize=(WIDTH, 3.8))
    cox = CoxnetSurvivalAnalysis(alphas=[0.01], l1_ratio=0.01)  # compiled, for a thousand small fits
    for name, (left, middle, right) in zip(("continuous", "discrete"), figure.subplots(2, 3, sharex="col")):
        process, scores, observed, latent = _process(name), [], [], []
        for _ in range(n_tables):
            x, y, event_times = _table(rng, process)
            # Cox's curves never cross, so its time-dependent concordance is Harrell's.
            scores.append(harrell_concordance(cox.fit(x, y).predict(x), y))
            observed.append(_kaplan_meier(y))
            latent.append((event_times[:, None] > GRID * y["time"].max()).mean(0))
        left.hist(scores, np.linspace(0.4, 1, 31), color=BLUE, edgecolor="white", linewidth=0.3)
        left.set(title=f"{name.capitalize()} prior: difficulty", ylabel="Tables")
        for ax, curves, title in (
            (middle, observed, "Kaplan–Meier"),
            (right, latent, "Uncensored event times"),
        ):
            _bundle(ax, curves, BLUE, opacity=0.08)
            ax.plot(GRID, np.median(curves, 0), color="black", linewidth=1, label="Median")
            ax.set(title=title, ylabel="Survival")
    left.set_xlabel("Time-dependent concordance of Cox")
    for ax in (middle, right):
        ax.set_xlabel(TIME_LABEL)
    right.legend(loc="lower left")
    return figure


def controls(n_tables: int = 100) -> Figure:
    """Each control of the discrete prior at both ends of its range, with the others at mid-range."""
    rng, process = np.random.default_rng(0), _process("discrete")
    ranges = {name: getattr(process.mechanism, name) for name in CONTROLS}
    middle = {name: [np.mean(ends)] * 2 for name, ends in ranges.items()}
    figure = Figure(figsize=(WIDTH, 3.6))
    panels = figure.subplots(2, len(CONTROLS), sharex=True, sharey=True)
    for (name, symbol), (upper, lower) in zip(CONTROLS.items(), panels.T):
        for value, colour in zip(ranges[name], (BLUE, ORANGE)):
            mechanism = replace(process.mechanism, **middle | {name: [value] * 2})  # type: ignore[type-var]
            networks = (mechanism.network(rng) for _ in range(n_tables))  # type: ignore[attr-defined]
            patients = [network.survival(rng.normal(size=1), GRID) for network in networks]
            _bundle(upper, [curve[0] for curve in patients if curve is not None], colour, opacity=0.25)
            tables = (_table(rng, replace(process, mechanism=mechanism)) for _ in range(n_tables))
            _bundle(lower, [_kaplan_meier(y) for _, y, _ in tables], colour, opacity=0.25)
            upper.plot([], color=colour, label=f"{symbol} = {value:g}")
        upper.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, handlelength=1, columnspacing=1)
        upper.set_xlabel("Normalised time")
        lower.set_xlabel("Share of follow-up")
    panels[0, 0].set_ylabel("Survival of a random patient")
    panels[1, 0].set_ylabel("Kaplan–Meier of a table")
    return figure


def _process(name: str) -> Process:
    config = OmegaConf.load(Path(conf.__file__).parent / "prior" / "process" / f"{name}.yaml")
    return instantiate(config, _convert_="all")


def _table(rng: Rng, process: Process) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Covariates, outcomes and latent event times under Figure 2's structural model."""
    x = rng.normal(size=(ROWS, 3))
    targets = standardised(np.c_[x[:, 0] + x[:, 1] * x[:, 2], x[:, 0] * x[:, 1]])
    events = process.mechanism.sample(rng, targets)
    time, event = process.censoring.observe(rng, events, Covariates(x, np.zeros(3, bool), targets))
    return x, make_outcome(time, event), events.time


def _kaplan_meier(y: np.ndarray) -> np.ndarray:
    return kaplan_meier(check_outcome(y)).at(GRID * y["time"].max())[0]


def _bundle(ax: Axes, curves: list[np.ndarray], colour: str, opacity: float) -> None:
    lines = [np.c_[GRID, curve] for curve in curves]
    ax.add_collection(LineCollection(lines, colors=colour, alpha=opacity, linewidths=0.4))
    ax.set(xlim=(0, 1), ylim=(0, 1.01), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
