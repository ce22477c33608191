"""Scores of SIC and its references on patients that they were not fitted to."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, StratifiedKFold

import sic
from sic.curves import HazardCurves
from sic.incidence import IncidenceCurves, aalen_johansen
from sic.metrics import cause_brier_scores, cause_concordance, concordance, horizon_auc
from sic.one_hot import MOST_LEVELS
from sic.reference import CauseSpecific, RidgeCox
from sic.report.intervals import Estimate, across_folds, from_jackknife
from sic.report.plan import Plan
from sic.report.sample import Sample

MODELS = ("sic", "cox", "null")
FOLDS = 5
MOST_SINGLE_GROUPS = 10
BRIER_TIMES = 20
INCIDENCE_STEPS = 64  # splits the causes far more finely than any figure is printed
TOO_FEW = "too few patients with and without the event can be compared"

Measure = tuple[str, float]  # ("concordance" or "integrated", cause), or ("auc" or "brier", horizon)
Scores = dict[Measure, np.ndarray]  # one value for each of MODELS
Split = tuple[np.ndarray, np.ndarray]


def cox_penalty(n_columns: int) -> float:
    """Grows with the columns, so that Cox stays a fair rival on wide tables instead of overfitting them."""
    return max(10.0, n_columns)


class Models:
    """SIC, ridge Cox and the model without predictors, fitted to the same patients."""

    def __init__(self, X: pd.DataFrame, sample: Sample, plan: Plan, unshrunk: Sequence[str]) -> None:
        self.plan = plan
        estimator = sic.CompetingRisksInContext if plan.competing else sic.SurvivalInContext
        self.sic = estimator(unshrunk=tuple(unshrunk), progress=False).fit(X, sample.y, entry=sample.entry)
        cox = RidgeCox(cox_penalty(X.shape[1]))
        self.cox = CauseSpecific(cox) if plan.competing else cox
        self.cox.fit(X, sample.y, entry=sample.entry)
        self.null = aalen_johansen(sample.outcome)

    def predict(self, X: pd.DataFrame) -> list[IncidenceCurves]:
        """Each model's incidences, in the order of `MODELS`."""
        shared = [
            HazardCurves(curve.times, curve.cumulative_hazard(curve.times)[0], np.ones(len(X)))
            for curve in self.null.cause_curves
        ]
        null = self._for_every_cause(IncidenceCurves(shared, self.null.causes))
        return [self.incidence(self.sic, X), self.incidence(self.cox, X), null]

    def incidence(self, model: Any, X: pd.DataFrame) -> IncidenceCurves:
        """One model's predictions, in the same form for one cause as for several."""
        if self.plan.competing:
            return self._for_every_cause(model.predict_incidence(X))
        return IncidenceCurves([model.predict_curves(X)], [self.plan.cause])

    def _for_every_cause(self, incidence: IncidenceCurves) -> IncidenceCurves:
        """A rare cause may be absent from the training rows. It is then predicted never to happen."""
        seen = dict(zip(incidence.causes.tolist(), incidence.cause_curves))
        never = HazardCurves([incidence.follow_up], [0], np.zeros(len(incidence)))
        causes = list(self.plan.causes)
        return IncidenceCurves([seen.get(cause, never) for cause in causes], causes, INCIDENCE_STEPS)


@dataclass(frozen=True)
class Comparison:
    """One measure for each model, and SIC's paired difference from each reference."""

    sic: Estimate
    cox: Estimate
    null: Estimate
    minus_cox: Estimate
    minus_null: Estimate


@dataclass
class Validation:
    """Held-out results for one cohort.

    Attributes
    ----------
    horizons : list of float
        Those that this cohort can check.
    brier_times : ndarray
        Where the Brier score is read for its integral.
    risks : ndarray of shape (n_models, n_rows, n_horizons)
        Risk from each patient's entry to each horizon. NaN for the rows of a fold that could not be fitted.
    ranking : ndarray of shape (n_rows,)
        SIC's risk over the whole time scale up to the main horizon, which does not depend on entry.
    failures : list of str
        Why folds could not be fitted.
    """

    sample: Sample
    plan: Plan
    comparisons: dict[Measure, Comparison] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        sample, plan = self.sample, self.plan
        self.horizons = [time for time in plan.horizons if not sample.why_unchecked(plan.cause, time)]
        self.risks = np.full((len(MODELS), len(sample), len(self.horizons)), np.nan)
        self.ranking = np.full(len(sample), np.nan)
        first = 0 if sample.entry is None else np.quantile(sample.entry, 0.1)
        last = max(first, np.quantile(sample.outcome.time, 0.9))
        self.brier_times = first + (last - first) * (np.arange(BRIER_TIMES) + 0.5) / BRIER_TIMES

    def risks_of(self, predictions: list[IncidenceCurves], rows: np.ndarray) -> np.ndarray:
        """`risks` for some rows, from their predictions."""
        if self.sample.entry is not None:
            predictions = [each.conditional(self.sample.entry[rows]) for each in predictions]
        return np.array([each.at(self.horizons)[:, self.plan.position] for each in predictions])

    def keep(self, predictions: list[IncidenceCurves], rows: np.ndarray, risks: np.ndarray) -> None:
        """Record the held-out predictions of some rows."""
        self.risks[:, rows] = risks
        self.ranking[rows] = predictions[0].at(self.plan.main or 0)[:, self.plan.position, 0]

    def score(self, predictions: list[IncidenceCurves], rows: np.ndarray, risks: np.ndarray) -> Scores:
        """Every measure on some rows. Censoring is estimated from the whole cohort, which no model sees."""
        plan, test = self.plan, self.sample[rows]
        outcomes = (test.y, self.sample.y)
        entries: dict[str, Any] = {"entry": test.entry, "entry_train": self.sample.entry}
        times = np.r_[self.brier_times, self.horizons]
        brier = np.array([cause_brier_scores(each, *outcomes, times, **entries) for each in predictions])
        if plan.competing:
            order = [cause_concordance(each, *outcomes, plan.main or 0, **entries) for each in predictions]
        else:
            order = [np.array([concordance(each.survival, test.y, entry=test.entry)]) for each in predictions]
        scores: Scores = {}
        for position, cause in enumerate(plan.causes):
            scores["concordance", cause] = np.array(order)[:, position]
            integrand = np.ma.masked_invalid(brier[:, position, :BRIER_TIMES])  # a gap in entries, say
            scores["integrated", cause] = integrand.mean(axis=1).filled(np.nan)
        for position, time in enumerate(self.horizons):
            scores["brier", time] = brier[:, plan.position, BRIER_TIMES + position]
            scores["auc", time] = np.array(
                [
                    horizon_auc(risk, *outcomes, time, cause=plan.cause, **entries)
                    for risk in risks[..., position]
                ]
            )
        return scores

    def measures(self) -> list[Measure]:
        """The keys of `score`."""
        overall = [
            (kind, float(cause)) for cause in self.plan.causes for kind in ("concordance", "integrated")
        ]
        return overall + [(kind, time) for time in self.horizons for kind in ("auc", "brier")]

    def compare(self, scores: list[Scores], combine: Callable[[np.ndarray], Estimate]) -> None:
        """Turn a series of scores into estimates. Differences are taken first, so that they are paired."""
        for measure in self.measures():
            series = np.array([each.get(measure, np.full(len(MODELS), np.nan)) for each in scores]).T
            self.comparisons[measure] = Comparison(*map(combine, [*series, *(series[0] - series[1:])]))


@dataclass(frozen=True)
class Design:
    """The splits of all repeats, in order. `units` counts the independent patients or groups."""

    splits: list[Split]
    folds: int
    units: int

    @property
    def repeats(self) -> int:
        """How often the cohort is split."""
        return len(self.splits) // self.folds


def make_design(
    X: pd.DataFrame, sample: Sample, groups: np.ndarray | None, rng: np.random.Generator
) -> Design:
    """Costly fits are repeated less often; the intervals widen to match."""
    units = len(sample) if groups is None else len(np.unique(groups))
    if groups is not None and units <= MOST_SINGLE_GROUPS:
        return Design(list(LeaveOneGroupOut().split(groups, groups=groups)), units, units)
    width = X.shape[1] + X.select_dtypes(exclude="number").nunique().clip(upper=MOST_LEVELS).sum()
    work = max(len(sample), 1000) * max(width, 20) * max(sample.outcome.cause.max(), 1)
    work *= 1 if sample.entry is None else 2
    repeats = (5, 3, 2, 1)[np.searchsorted([60_000, 150_000, 600_000], work)]
    splitter = StratifiedKFold if groups is None else GroupKFold
    splits: list[Split] = []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a cause rarer than the folds
        for seed in rng.integers(2**32, size=repeats):
            shuffled = splitter(FOLDS, shuffle=True, random_state=seed)
            splits += shuffled.split(sample.y, sample.outcome.cause, groups)
    return Design(splits, FOLDS, units)


def cross_validate(
    X: pd.DataFrame, sample: Sample, plan: Plan, design: Design, unshrunk: Sequence[str], tick: Callable
) -> Validation:
    """Score each fold on its own, and keep the first repeat's predictions. `tick` follows each fold."""
    validation, scores = Validation(sample, plan), list[Scores]()
    # Folds meet rare levels for the first time and lack events; the page reports what that leaves unknown.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for number, (train, test) in enumerate(design.splits):
            try:
                predictions = Models(X.iloc[train], sample[train], plan, unshrunk).predict(X.iloc[test])
            except (ValueError, FloatingPointError) as error:
                validation.failures.append(str(error))
                scores.append({})
            else:
                risks = validation.risks_of(predictions, test)
                scores.append(validation.score(predictions, test, risks))
                if number < design.folds:
                    validation.keep(predictions, test, risks)
            tick()
    reason = "too few folds could be fitted" if 2 * len(validation.failures) >= len(scores) else TOO_FEW
    validation.compare(scores, lambda series: across_folds(series, design.folds, design.units, reason))
    return validation


def validate_externally(
    models: Models, X: pd.DataFrame, sample: Sample, blocks: np.ndarray, tick: Callable
) -> Validation:
    """Score fitted models on another cohort, with jackknife intervals. `tick` is called after each block."""
    validation, everyone = Validation(sample, models.plan), np.arange(len(sample))
    predictions = models.predict(X)
    risks = validation.risks_of(predictions, everyone)
    validation.keep(predictions, everyone, risks)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        scores = [validation.score(predictions, everyone, risks)]
        for block in np.unique(blocks):
            rows = everyone[blocks != block]
            scores.append(validation.score([each[rows] for each in predictions], rows, risks[:, rows]))
            tick()
    validation.compare(scores, lambda series: from_jackknife(series[0], series[1:], TOO_FEW))
    return validation
