"""Categories and event codes, whose spellings vary from row to row."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sic.cohort.sheet import Column, quoted
from sic.cohort.spelling import MISSING_LABELS, label_key, tidy
from sic.data import listing


@dataclass(frozen=True)
class Labels:
    """A level number per row (-1 where missing), the levels, and the spellings that were merged."""

    codes: np.ndarray
    levels: Sequence[str]
    merged: Sequence[str] = ()

    @property
    def values(self) -> np.ndarray:
        """Each row's level, or NaN."""
        return np.array([*self.levels, np.nan], dtype=object)[self.codes]

    @property
    def counts(self) -> np.ndarray:
        """The number of rows of each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @property
    def lone(self) -> np.ndarray:
        """The levels of a single row beside a common one, which are often slips of typing."""
        return np.flatnonzero((self.counts == 1) & (self.counts.max(initial=0) > 10))

    def tally(self, chosen: Collection[int] | None = None) -> str:
        """`'dead' (40), 'alive' (62)`, for all levels or the chosen ones."""
        counts, numbers = self.counts, range(len(self.levels)) if chosen is None else chosen
        return listing((f"{quoted(self.levels[number])} ({counts[number]:,})" for number in numbers), most=10)


def read_labels(column: Column, missing: Collection[str] = ()) -> Labels:
    """Merge spellings of one label under the commonest. `missing` adds to the usual words for missing."""
    codes, texts = column.distinct
    absent = MISSING_LABELS | set(map(label_key, missing))
    spellings, groups = [tidy(text) for text in texts.to_pylist()], defaultdict(list)
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        if (key := label_key(spellings[code])) not in absent:
            groups[key].append(code)
    if _is_genotype(list(groups)):
        for code in groups.popitem()[1]:
            groups[spellings[code]].append(code)
    numbers, levels, merged = np.full(len(texts), -1), [], []
    for number, (_, members) in enumerate(sorted(groups.items())):
        numbers[members] = number
        level, *others = dict.fromkeys(spellings[code] for code in members)
        levels.append(level)
        merged += [f"{quoted(other)} as {quoted(level)}" for other in others]
    return Labels(numbers[codes], levels, merged)


def match_labels(column: Column, levels: Sequence[str], missing: Sequence[str]) -> tuple[Labels, np.ndarray]:
    """The column in terms of known levels, and a mask of rows with another label, which count as missing."""
    codes, texts = column.distinct
    absent = MISSING_LABELS | set(map(label_key, missing))
    exact = {level: number for number, level in enumerate(levels)}
    loose = {label_key(level): number for number, level in enumerate(levels)}
    numbers, unseen = np.empty(len(texts), int), np.empty(len(texts), bool)
    for code, text in enumerate(texts.to_pylist()):
        key = label_key(text)
        numbers[code] = exact.get(tidy(text), loose.get(key, -1))
        unseen[code] = numbers[code] < 0 and key not in absent
    return Labels(numbers[codes], levels), unseen[codes]


def _is_genotype(keys: list[str]) -> bool:
    """In AA, Aa and aa the case is the content."""
    return len(keys) == 1 and len(keys[0]) == 2 and keys[0].isalpha() and keys[0][0] == keys[0][1]
