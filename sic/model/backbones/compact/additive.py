"""The first terms: each column alone, as a line, a curve and a time trend, and a few principal components."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sic.model.backbones.compact.terms import Kind, Note, Terms
from sic.model.columns import Columns
from sic.model.scales import OUTER, Scales, interpolate
from sic.model.tensors import array, best, indices, take

MOST_EXPANDED = 48  # features that get curves, and that enter products
MOST_TRENDING = 24
MOST_COMPONENTS = 40
RARE_LEVEL = 0.01  # rarer levels add much time to the components, and little variance


@dataclass(frozen=True)
class Additive:
    """Values in the order: components, kept features, curve terms."""

    axes: Tensor  # (n_features, n_components)
    kept: Tensor  # features with a main term
    curved: Tensor  # numeric features with curve terms
    tables: Tensor  # (n_curved, n_knots, 1 + n_harmonics): the raw value, then cosines of the rank
    useful: Tensor  # which of the tables' functions are terms

    @classmethod
    def fit(
        cls, columns: Columns, features: Tensor, residuals: Tensor, n_events: int, unshrunk: np.ndarray
    ) -> tuple["Additive", Terms]:
        """Choose the terms, given the residuals without covariates. `unshrunk` is a mask of features."""
        distinct = np.append(array(columns.scales.distinct), np.full(len(columns.indicators.column), 2))
        kept, trending, curved = _screened(features, residuals, n_events, distinct, unshrunk)
        flags = columns.indicators
        common = np.append(
            distinct[: len(columns.numeric)] > 1, (flags.n_states < 3) | (flags.share > RARE_LEVEL)
        )
        axes, variances = _components(features, torch.as_tensor(np.flatnonzero(common)))
        n_harmonics = int(np.clip(1.3 * np.log(n_events) - 2.5, 3, 14))
        tables, spread = _curve_tables(columns.scales, torch.as_tensor(curved), n_harmonics)
        harmonic = np.arange(n_harmonics + 1)
        curve, function = np.nonzero((spread > 0.08) & (harmonic < distinct[curved, None]))

        kind, group, notes = _described(columns)
        n_components = len(variances)
        group[kept] = n_components + np.unique(group[kept], return_inverse=True)[1]
        feature = np.concatenate([kept, curved[curve]])
        notes = np.concatenate([np.zeros((n_components, len(Note))), notes[feature]])
        notes[:n_components, Note.COMPONENT_VARIANCE] = np.log(variances)
        curve_notes = notes[n_components + len(kept) :]
        curve_notes[:, Note.HARMONIC], curve_notes[:, Note.SPREAD] = (
            np.log1p(function),
            spread[curve, function],
        )
        kinds = [np.full(n_components, Kind.COMPONENT), kind[kept], np.where(function, Kind.WAVE, Kind.RAW)]
        parents = np.concatenate([np.arange(n_components), group[feature]])[:, None].repeat(2, 1)
        trends = np.concatenate(
            [np.arange(min(n_components, 6)), n_components + np.searchsorted(kept, trending)]
        )
        terms = Terms.constant(np.concatenate(kinds), parents, notes)
        chosen = map(torch.as_tensor, (kept, curved))
        additive = cls(axes, *chosen, tables, torch.as_tensor(curve * len(harmonic) + function))  # type: ignore[call-arg]
        return additive, terms.with_trends((Kind.DRIFT, trends), (Kind.EARLY, trends))

    def __call__(self, features: Tensor, position: Tensor) -> Tensor:
        """(n_rows, n_values)."""
        curves = interpolate(self.tables, take(position, self.curved))
        return torch.cat(
            [features @ self.axes, take(features, self.kept), take(curves, self.useful)],
            1,
        )

    def by_feature(self, features: Tensor, values: Tensor, slopes: Tensor) -> Tensor:
        """Split each row's `sum(values * slopes)` among the features."""
        n_components = self.axes.shape[1]
        owner = torch.cat([self.kept, self.curved[self.useful // self.tables.shape[2]]])
        through_components = features * (slopes[:, :n_components] @ self.axes.T)
        return through_components.index_add(1, owner, (values * slopes)[:, n_components:])


def _screened(
    features: Tensor, residuals: Tensor, n_events: int, distinct: np.ndarray, unshrunk: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features that get a main term, a time trend and a curve. In a wide table, the most promising."""
    varying, n_expanded = np.flatnonzero(distinct > 1), int(np.clip(n_events // 2, 24, MOST_EXPANDED))
    if len(varying) <= MOST_TRENDING:
        return varying, varying, np.flatnonzero(distinct > 2)
    squares = features.square()
    variance = squares.mean(0)
    linear = (residuals @ features) ** 2 / (variance + 1e-6)  # by shape
    bent = (residuals[0] @ squares.sub_(variance)) ** 2 / squares.square_().mean(0).clamp(min=1)
    promise = linear[0] + bent / 2
    promise[torch.as_tensor(unshrunk)] = torch.inf

    def most_promising(among: np.ndarray, most: int, merit: Tensor = promise) -> np.ndarray:
        return among[indices(best(merit[torch.as_tensor(among)], most))]

    n_kept = int(np.clip(2 * n_events, 96, np.clip(n_events // 10, 240, 800))) + unshrunk.sum()
    kept = most_promising(varying, n_kept)
    trending = most_promising(kept, MOST_TRENDING, linear.sum(0))
    return kept, trending, most_promising(kept[distinct[kept] > 2], n_expanded)


def _components(features: Tensor, among: Tensor) -> tuple[Tensor, np.ndarray]:
    """Axes that give leading principal components of unit variance, and the components' own variances."""
    (n_rows, n_features), n_varying = features.shape, len(among)
    count = min(n_varying // 4, int(np.clip(n_varying / 16, 3, MOST_COMPONENTS)), n_rows // 6)
    if count == 0:
        return torch.zeros(n_features, 0), np.zeros(0)
    table = features if n_varying == n_features else take(features, among)
    tall = table if n_varying <= n_rows else table.T
    sizes, vectors = torch.linalg.eigh((tall.T @ tall).double())
    variances = array(sizes)[::-1] / n_rows
    # A null component, or one of a tied pair, is decided by rounding errors.
    gaps = -np.diff(variances[: count + 1], prepend=np.inf)
    clear = np.flatnonzero(
        (variances[:count] > 0.1) & (np.minimum(gaps[:-1], gaps[1:]) > 2e-3 * variances[:count])
    )
    chosen = torch.as_tensor(len(sizes) - 1 - clear)
    axes = (vectors[:, chosen] / (sizes[chosen] / n_rows).sqrt()).float()
    axes = axes if tall is table else tall @ axes / sizes[chosen].sqrt().float()
    return torch.zeros(n_features, len(clear)).index_copy_(0, among, axes), variances[clear]


def _curve_tables(scales: Scales, curved: Tensor, n_harmonics: int) -> tuple[Tensor, np.ndarray]:
    """The raw value and the cosines, less what the score and the raw value explain; and each one's spread."""
    raw, mass = scales.raw[curved], scales.mass[curved][..., None]
    plain = torch.stack([torch.ones_like(raw), scales.normal[curved], raw], -1).double()
    waves = (
        1.41 * (torch.pi * scales.rank[curved][..., None] * torch.arange(1, n_harmonics + 1)).cos().double()
    )
    weighted = (plain * mass).mT
    waves -= plain @ torch.linalg.solve(weighted @ plain + 1e-3 * torch.eye(3), weighted @ waves)
    # Only the lines continue past the observed range.
    waves[:, :OUTER], waves[:, -OUTER:] = waves[:, OUTER, None], waves[:, -OUTER - 1, None]
    tables = torch.cat([raw[..., None], waves.float()], -1)
    return tables, array((tables.square() * mass).sum(1).sqrt())


def _described(columns: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kind, group and notes of each feature's main term."""
    scales, flags = columns.scales, columns.indicators
    flag_kind = np.where(flags.of_category, np.where(flags.n_states > 2, Kind.LEVEL, Kind.MAIN), Kind.BLANK)
    kind = np.append(np.full(len(columns.numeric), Kind.MAIN), flag_kind)
    flag_skew = (1 - 2 * flags.share) / np.sqrt(flags.share * (1 - flags.share))
    notes = np.zeros((len(kind), len(Note)))
    n_values = np.append(array(scales.distinct).clip(max=30), flags.n_states)
    notes[:, Note.DISTINCT_VALUES] = np.log(np.maximum(n_values - 1, 1)) - 1.5
    notes[:, Note.SKEW] = np.log1p(np.abs(np.append(array((scales.raw**3 * scales.mass).sum(1)), flag_skew)))
    return kind, 2 * columns.source + (kind == Kind.BLANK), notes
