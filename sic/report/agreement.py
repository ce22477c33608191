"""Held-out risks against what happened by a horizon: calibration, net benefit, risk groups and subgroups."""

import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from sic.metrics import horizon_auc
from sic.metrics.censoring import Censoring
from sic.report.disclosure import OTHER, SMALLEST_CELL, SMALLEST_GROUP, common_levels, label, rounded
from sic.report.intervals import Estimate, deal_blocks, jackknife, wilson
from sic.report.sample import Sample
from sic.report.validation import TOO_FEW, Validation

MOST_SUBGROUPS = 12
SMALLEST_SUBGROUP = 20


@dataclass(frozen=True)
class Agreement:
    """A group's mean predicted risk beside its observed risk."""

    predicted: float
    observed: Estimate

    @property
    def ratio(self) -> Estimate:
        """Observed over expected."""
        return self.observed.scaled(1 / max(self.predicted, 1e-12))


class AtHorizon:
    """Patients' states at a horizon, weighted so that those whose state is known stand for the censored.

    Under delayed entry only those are `eligible` who entered before the horizon, and not long before it.
    """

    def __init__(self, sample: Sample, cause: int, horizon: float) -> None:
        self.sample, self.cause, self.horizon = sample, cause, horizon
        censoring = Censoring(sample.outcome, sample.y, sample.entry)
        self.weights = censoring.weights(np.array([horizon]))[0][:, 0]
        self.eligible = (censoring.start < horizon) & (
            censoring.weight(horizon - censoring.start.clip(0)) > 0
        )
        self.cases = sample.cases(cause, horizon)

    def within(self, rows: np.ndarray) -> "AtHorizon":
        """Some of the patients, with censoring estimated among them alone."""
        return AtHorizon(self.sample[rows], self.cause, self.horizon)

    def agreement(self, risk: np.ndarray) -> Agreement:
        """Without delayed entry the observed risk equals Kaplan-Meier's, or Aalen-Johansen's."""
        weights = self.weights
        if np.count_nonzero(weights * self.eligible) < SMALLEST_GROUP:
            return Agreement(np.nan, Estimate(reason="too few patients are followed that far"))
        shares = weights / weights.sum()
        observed = shares @ self.cases
        low, high = wilson(observed, shares**2 @ (self.cases - observed) ** 2, 1 / (shares @ shares))
        return Agreement(
            float(risk[self.eligible].mean()), Estimate(float(observed), float(low), float(high))
        )

    def calibration_points(self, risk: np.ndarray) -> list[Agreement]:
        """Agreement in up to ten groups of similar risk; fewer where events or patients are few."""
        rows = np.flatnonzero(self.eligible)
        n_groups = int(np.clip(min(self.cases[rows].sum() // 10, len(rows) // 30), 2, 10))
        groups = [rows[group] for group in quantile_groups(risk[rows], n_groups)]
        points = [self.within(group).agreement(risk[group]) for group in groups]
        return [point for point in points if point.observed.known]

    def slope(self, risk: np.ndarray, blocks: np.ndarray) -> Estimate:
        """The coefficient of the predicted log odds in a weighted logistic regression; ideally 1."""
        log_odds = logit(risk.clip(1e-6, 1 - 1e-6))
        reason = "the predictions hardly vary, or separate the outcomes completely"
        return jackknife(
            lambda rows: _logistic_slope(log_odds, self.cases, self.weights * rows), blocks, reason
        )

    def auc(self, risk: np.ndarray, blocks: np.ndarray) -> Estimate:
        """The area under the ROC curve, with a jackknife interval."""

        def statistic(rows: np.ndarray) -> float:
            part, whole = self.sample[rows], self.sample
            return horizon_auc(
                risk[rows],
                part.y,
                whole.y,
                self.horizon,
                cause=self.cause,
                entry=part.entry,
                entry_train=whole.entry,
            )

        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return jackknife(statistic, blocks, TOO_FEW)

    def net_benefit(self, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """True positives per patient, less false positives weighted by each threshold's odds."""
        passed = np.searchsorted(thresholds, risk, "right")
        true, false = (
            np.bincount(passed, self.weights * kind, len(thresholds) + 1)[:0:-1].cumsum()[::-1]
            for kind in (self.cases, ~self.cases)
        )
        return (true - false * thresholds / (1 - thresholds)) / self.weights.sum()


def _logistic_slope(x: np.ndarray, cases: np.ndarray, weights: np.ndarray) -> float:
    x, cases, weights = x[weights > 0], cases[weights > 0], weights[weights > 0]
    if cases.all() or not cases.any() or x.std() < 1e-6:
        return np.nan
    if x[cases].min() >= x[~cases].max() or x[cases].max() <= x[~cases].min():
        return np.nan
    design, coefficients = np.c_[np.ones(len(x)), (x - x.mean()) / x.std()], np.zeros(2)
    for _ in range(50):
        fitted = expit(design @ coefficients)
        information = (design.T * (weights * fitted * (1 - fitted))) @ design
        step = np.linalg.lstsq(information, design.T @ (weights * (cases - fitted)))[0]
        coefficients += step
        if np.abs(step).max() < 1e-7:
            return float(coefficients[1] / x.std())
    return np.nan


def quantile_groups(values: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """Positions of up to `n_groups` groups of like size, lowest first. Equal values stay together."""
    group = np.searchsorted(np.quantile(values, np.arange(1, n_groups) / n_groups), values)
    return [np.flatnonzero(group == each) for each in np.unique(group)]


@dataclass(frozen=True)
class HorizonCheck:
    """Calibration and net benefit at one horizon. Lists hold SIC's and then Cox's."""

    horizon: float
    overall: list[Agreement]
    slopes: list[Estimate]
    points: list[list[Agreement]]
    thresholds: np.ndarray
    benefits: list[np.ndarray]
    treat_all: np.ndarray


@dataclass(frozen=True)
class Group:
    """A risk group or subgroup. `aucs` holds SIC's and Cox's, for a subgroup."""

    name: str
    sample: Sample
    events: int
    agreement: Agreement
    aucs: tuple[Estimate, ...] = ()


class HeldOut:
    """The patients of a validation who have a held-out prediction."""

    def __init__(self, validation: Validation, groups: np.ndarray | None, rng: np.random.Generator) -> None:
        self.rows = np.flatnonzero(np.isfinite(validation.ranking))
        self.sample, self.cause, self.rng = validation.sample[self.rows], validation.plan.cause, rng
        self.ranking, self.groups = (
            validation.ranking[self.rows],
            None if groups is None else groups[self.rows],
        )
        self.risks = {
            horizon: validation.risks[:2, self.rows, position]
            for position, horizon in enumerate(validation.horizons)
            if len(self.rows) and not self.sample.why_unchecked(self.cause, horizon)
        }

    def _blocks(self, rows: np.ndarray) -> np.ndarray:
        return deal_blocks(self.rng, len(rows), None if self.groups is None else self.groups[rows])

    def check(self, horizon: float) -> HorizonCheck:
        """Everything that the page shows for one horizon."""
        state, risks = AtHorizon(self.sample, self.cause, horizon), self.risks[horizon]
        blocks = self._blocks(np.arange(len(self.sample)))
        highest = max(np.quantile(risks[0], 0.95), 1.5 * risks[0].mean(), 0.01)
        thresholds = np.linspace(0, min(highest, 0.9), 41)
        return HorizonCheck(
            horizon,
            overall=[state.agreement(risk) for risk in risks],
            slopes=[state.slope(risk, blocks) for risk in risks],
            points=[state.calibration_points(risk) for risk in risks],
            thresholds=thresholds,
            benefits=[state.net_benefit(risk, thresholds) for risk in risks],
            treat_all=state.net_benefit(np.ones(len(self.sample)), thresholds),
        )

    def _group(self, name: str, rows: np.ndarray, horizon: float, with_auc: bool = False) -> Group:
        state, risks = AtHorizon(self.sample[rows], self.cause, horizon), self.risks[horizon][:, rows]
        aucs: tuple[Estimate, ...] = ()
        events, agreement = int(state.cases.sum()), state.agreement(risks[0])
        if with_auc:
            if (
                0 < events < SMALLEST_CELL
            ):  # the risk would give away the count, for patients who can be named
                agreement = Agreement(np.nan, Estimate(reason=f"fewer than {SMALLEST_CELL} events"))
            reason, blocks = state.sample.why_unchecked(self.cause, horizon), self._blocks(rows)
            aucs = tuple(Estimate(reason=reason) if reason else state.auc(risk, blocks) for risk in risks)
        return Group(name, state.sample, events, agreement, aucs)

    def risk_groups(self, horizon: float) -> list[Group]:
        """Thirds of SIC's held-out risk, or as many groups as tied predictions allow."""
        groups = quantile_groups(self.ranking, 3)
        names = (["Everyone"], ["Lower risk", "Higher risk"], ["Low risk", "Middle risk", "High risk"])
        return [self._group(name, rows, horizon) for name, rows in zip(names[len(groups) - 1], groups)]

    def subgroups(self, column: pd.Series, horizon: float) -> list[Group]:
        """Results for each common value of a column, or for thirds of a measurement."""
        named = subgroup_rows(column.iloc[self.rows])
        return [self._group(name, rows, horizon, with_auc=True) for name, rows in named]


def subgroup_rows(column: pd.Series) -> list[tuple[str, np.ndarray]]:
    """Names and positions of subgroups. Rare values are pooled, and a small pool is left out."""
    present, numbers = column.notna().to_numpy(), pd.to_numeric(column, errors="coerce").to_numpy(float)
    if np.isfinite(numbers[present]).all() and column.nunique() > MOST_SUBGROUPS:
        cuts = np.unique([float(rounded(cut)) for cut in np.nanquantile(numbers, [1 / 3, 2 / 3])])
        names = [f"Over {label(low)}, up to {label(high)}" for low, high in pairwise(cuts)]
        names = [f"Up to {label(cuts[0])}", *names, f"Over {label(cuts[-1])}"]
        masks = [
            (name, present & (np.searchsorted(cuts, numbers) == part)) for part, name in enumerate(names)
        ]
    else:
        levels = common_levels(column, MOST_SUBGROUPS, SMALLEST_SUBGROUP)
        masks = [(label(level), column.isin([level]).to_numpy()) for level in levels]
        masks.append((OTHER, present & ~column.isin(levels).to_numpy()))
    masks.append(("Missing", ~present))
    return [(name, np.flatnonzero(mask)) for name, mask in masks if mask.sum() >= SMALLEST_GROUP]
