"""A screen for columns that record the outcome instead of predicting it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from sic.cohort.screening import almost_only, confined, least_evidence
from sic.preprocessing import Schema
from sic.report.disclosure import SMALLEST_GROUP
from sic.report.sample import Sample

MOST_ROWS = 20_000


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
        self.threshold = least_evidence(x.shape[1])
        self.ends = x == np.fmin.reduce(x), x == np.fmax.reduce(x)
        self.levels = {position: x[:, position] for position in np.flatnonzero(categorical)}

    def reveals_state(self, cases: np.ndarray, who: str) -> Iterator[tuple[np.ndarray, str]]:
        # Low-risk patients often have no events at all, so a mark of the event-free must fit most.
        least_filled, least_valued = (0.9, 0.95) if who.startswith("without") else (0.1, 0.3)
        yield (
            almost_only(self.filled, cases, least_filled, self.threshold),
            f"is filled in only, or almost only, for patients {who}",
        )
        yield (
            almost_only(~self.filled, cases, least_valued, self.threshold),
            f"is blank only, or almost only, for patients {who}",
        )
        if who.startswith("without"):
            return
        rule = (cases, 0.99, least_valued, self.threshold)
        valued = np.any(
            [confined(end.sum(axis=0), end[cases].sum(axis=0), *rule) for end in self.ends], axis=0
        )
        for position, column in self.levels.items():
            codes = np.nan_to_num(column, nan=-1).astype(int) + 1
            size, hits = np.bincount(codes), np.bincount(codes, cases)
            pure = (hits >= 0.99 * size) & (size >= SMALLEST_GROUP)
            valued[position] = confined(size[pure].sum(), hits[pure].sum(), *rule)
        yield valued, f"has values that occur only, or almost only, in patients {who}"
        yield (
            abs(self._auc(self.ranks, cases[:, None]) - 0.5) >= 0.47,
            f"alone separates the patients {who} almost perfectly",
        )

    def _auc(self, ranks: np.ndarray, members: np.ndarray) -> np.ndarray:
        """By column, how often a member outranks another patient; 0.5 where that could be chance."""
        seen = ~np.isnan(ranks)
        size, hits = seen.sum(axis=0), (seen & members).sum(axis=0)
        pairs = hits * (size - hits)
        auc = (np.nansum(ranks * members, axis=0) - hits * (hits + 1) / 2) / np.maximum(pairs, 1)
        return np.where(12 * pairs * (auc - 0.5) ** 2 / (size + 1) > self.threshold, auc, 0.5)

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
        late = self._auc(rankdata(sample.followed[events])[:, None], self.filled[events]) >= 0.98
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
