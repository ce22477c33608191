"""A screen for columns that record the outcome instead of predicting it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from sic.preprocessing import Schema
from sic.report.disclosure import SMALLEST_GROUP
from sic.report.sample import Sample

MOST_ROWS = 20_000
FALSE_ALARM = 1e-4  # roughly, for each rule, however many columns there are


@dataclass(frozen=True)
class Leak:
    """A column, and what gives it away."""

    column: str
    sign: str


def find_leaks(
    X: pd.DataFrame, sample: Sample, causes: dict[int, str], rng: np.random.Generator
) -> list[Leak]:
    """Columns that alone reveal who has an event, or when follow-up ends, far better than predictors do."""
    rows = np.sort(rng.permutation(len(X))[:MOST_ROWS])
    X, sample = X.iloc[rows], sample[rows]
    schema = Schema.infer(X)
    screen = _Screen(schema.encode(X), schema.categorical)
    targets = {f"with “{name}”": sample.cases(code) for code, name in causes.items() if len(causes) > 1}
    targets |= {"with an event": sample.outcome.event, "without an event": ~sample.outcome.event}
    findings = [found for who, cases in targets.items() for found in screen.reveals_state(cases, who)]
    signs: dict[int, str] = {}
    for flagged, sign in [*findings, *screen.reveals_time(sample)]:
        for position in np.flatnonzero(flagged).tolist():
            signs.setdefault(position, sign)
    return [Leak(schema.names[position], sign) for position, sign in sorted(signs.items())]


class _Screen:
    """Each rule yields a mask of columns and its wording. Every rule also needs evidence beyond chance."""

    def __init__(self, x: np.ndarray, categorical: np.ndarray) -> None:
        self.filled = ~np.isnan(x)
        self.numbers = np.where(categorical, np.nan, x)
        self.ranks = _ranks(self.numbers)
        self.threshold = 2 * np.log(max(x.shape[1], 1) / FALSE_ALARM)  # for a squared z score
        ordered = np.sort(x, axis=0)
        self.lowest, self.highest = x == ordered[0], x == np.fmax.reduce(x)
        self.levels = {position: x[:, position] for position in np.flatnonzero(categorical)}

    def _confined(self, members: np.ndarray, cases: np.ndarray, purity: float, cover: float) -> np.ndarray:
        return self._is_confined(members.sum(axis=0), members[cases].sum(axis=0), cases, purity, cover)

    def _is_confined(
        self, size: np.ndarray, hits: np.ndarray, cases: np.ndarray, purity: float, cover: float
    ) -> np.ndarray:
        """Whether a set of patients is nearly all cases and holds many of them, while the rest are not."""
        n, total = len(cases), cases.sum()
        evidence = n * (hits * float(n) - size * float(total)) ** 2
        evidence /= np.maximum(size * (n - size) * float(total * (n - total)), 1)
        unlike_the_rest = total - hits <= 0.7 * (n - size)
        return (
            (hits >= purity * size) & (hits >= cover * total) & unlike_the_rest & (evidence > self.threshold)
        )

    def reveals_state(self, cases: np.ndarray, who: str) -> Iterator[tuple[np.ndarray, str]]:
        # Low-risk patients often have no events at all, so a mark of the event-free must fit most.
        least_filled, least_valued = (0.9, 0.95) if who.startswith("without") else (0.1, 0.3)
        yield (
            self._confined(self.filled, cases, 0.98, least_filled) & ~self._rare_anyway(self.filled, cases),
            f"is filled in only, or almost only, for patients {who}",
        )
        yield (
            self._confined(~self.filled, cases, 0.98, least_valued) & ~self._rare_anyway(~self.filled, cases),
            f"is blank only, or almost only, for patients {who}",
        )
        if who.startswith("without"):
            return
        valued = self._confined(self.lowest, cases, 0.99, least_valued)
        valued |= self._confined(self.highest, cases, 0.99, least_valued)
        for position, column in self.levels.items():
            codes = np.nan_to_num(column, nan=-1).astype(int) + 1
            size, hits = np.bincount(codes), np.bincount(codes, cases)
            pure = (hits >= 0.99 * size) & (size >= SMALLEST_GROUP)
            valued[position] = self._is_confined(
                size[pure].sum(), hits[pure].sum(), cases, 0.99, least_valued
            )
        yield valued, f"has values that occur only, or almost only, in patients {who}"
        yield self._separates(self.ranks, cases), f"alone separates the patients {who} almost perfectly"

    @staticmethod
    def _rare_anyway(members: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """Whether the set also holds many of the other patients, and is pure only because they are so few."""
        return members[~cases].sum(axis=0) > 0.1 * np.count_nonzero(~cases)

    def _separates(self, ranks: np.ndarray, cases: np.ndarray) -> np.ndarray:
        size, hits = (~np.isnan(ranks)).sum(axis=0), (~np.isnan(ranks[cases])).sum(axis=0)
        pairs = hits * (size - hits)
        auc = (np.nansum(ranks[cases], axis=0) - hits * (hits + 1) / 2) / np.maximum(pairs, 1)
        return (abs(auc - 0.5) >= 0.47) & (12 * pairs * (auc - 0.5) ** 2 / (size + 1) > self.threshold)

    def reveals_time(self, sample: Sample) -> Iterator[tuple[np.ndarray, str]]:
        # Age at entry rightly goes with age at exit, so on that scale only a near copy counts.
        events, everyone = sample.outcome.event, np.ones(len(sample), bool)
        yield (
            self._follows(sample.followed, everyone, 0.95),
            "rises or falls almost exactly with follow-up time",
        )
        yield (
            self._follows(sample.followed, events, 0.95),
            "rises or falls almost exactly with the time of the event",
        )
        if sample.entry is not None:
            copies = self._follows(sample.outcome.time, everyone, 0.999) & ~self._follows(
                sample.entry, everyone, 0.999
            )
            yield copies, "is almost a copy of the exit time"
        # Only events count: the censored may have short follow-up because they were enrolled late.
        order = np.argsort(sample.followed[events])
        filled = self.filled[events][order]
        size, n = filled.sum(axis=0), len(order)
        pairs = size * (n - size)
        auc = (np.arange(1, n + 1) @ filled - size * (size + 1) / 2) / np.maximum(pairs, 1)
        late = (auc >= 0.98) & (12 * pairs * (auc - 0.5) ** 2 / (n + 1) > self.threshold)
        yield late, "is blank for the patients whose event came earliest, as if it was measured later"

    def _follows(self, time: np.ndarray, rows: np.ndarray, least: float) -> np.ndarray:
        if rows.sum() < SMALLEST_GROUP:
            return np.zeros(self.ranks.shape[1], bool)
        ranks = self.ranks if rows.all() else _ranks(self.numbers[rows])
        seen = ~np.isnan(ranks)
        size = np.maximum(seen.sum(axis=0), 1)
        order = np.where(seen, rankdata(time[rows])[:, None], 0)
        order, ranks = (order - order.sum(axis=0) / size) * seen, np.nan_to_num(ranks - (size + 1) / 2)
        squared = (order * ranks).sum(axis=0) ** 2 / np.maximum(
            (order**2).sum(axis=0) * (ranks**2).sum(axis=0), 1
        )
        return (squared >= least**2) & (-(size - 3) * np.log(np.maximum(1 - squared, 0.01)) > self.threshold)


def _ranks(x: np.ndarray) -> np.ndarray:
    return pd.DataFrame(x).rank().to_numpy()
