"""One pass over a context: additive terms, two rounds, products, two more rounds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from sic.model.backbones.base import Backbone, Encoding
from sic.model.backbones.compact.additive import Additive
from sic.model.backbones.compact.likelihood import Design, Likelihood, Point, draw_sample
from sic.model.backbones.compact.posterior import Posterior
from sic.model.backbones.compact.products import Products
from sic.model.backbones.compact.regression import Regression
from sic.model.backbones.compact.rounds import Neighbours, Round
from sic.model.backbones.compact.screening import screen
from sic.model.backbones.compact.terms import Kind, Note, Terms
from sic.model.clock import N_SCORES
from sic.model.columns import Columns
from sic.model.task import Context
from sic.model.tensors import indices, tensor

SUMMARY_WIDTH = 8
UNSHRUNK_SD = 3.0
MOST_STEPS = (1, 40)  # of Newton's method after each round of a pair
EVENTS_FOR_SCREENING = (0, 25_000)  # large cohorts can afford products of products


class CompactBackbone(Backbone):
    """`term_width` is the size of the network's state for each term."""

    keeps_context = False
    width = N_SCORES + 1 + SUMMARY_WIDTH

    def __init__(self, term_width: int) -> None:
        super().__init__()
        self.kind, self.notes = nn.Embedding(len(Kind), term_width), nn.Linear(len(Note), term_width)
        self.table, self.summary = nn.Linear(5, term_width), nn.Linear(2 * term_width, SUMMARY_WIDTH)
        self.additive_rounds = nn.ModuleList(Round(term_width) for _ in range(2))
        self.product_rounds = nn.ModuleList(Round(term_width) for _ in range(2))

    def encode(self, contexts: Sequence[Context], columns: Sequence[Columns]) -> Encoding:
        # Tables differ in their number of terms, so each gets its own pass.
        encoding = None
        for stage in zip(*(self._fit(*each) for each in zip(contexts, columns))):
            regressions, scores = zip(*stage)
            encoding = Encoding(list(regressions), scores, draft=encoding)
        assert encoding is not None
        return encoding

    def _fit(self, context: Context, columns: Columns) -> list[tuple[Regression, Tensor]]:
        """The regression and the context's scores. In training, those before the products come first."""
        n_screenings = sum(context.clock.n_events >= least for least in EVENTS_FOR_SCREENING)
        context.on_progress(0.1)
        fit = _Pass(self, context, columns)
        fit.revise(self.additive_rounds)
        drafts = [fit.result()] if torch.is_grad_enabled() else []
        for done in range(n_screenings):
            context.on_progress((done + 1.5) / (n_screenings + 1.5))
            fit.add_products()
            fit.revise(self.product_rounds)
        return [*drafts, fit.result()]

    def decode(
        self, state: list[Regression], columns: Sequence[Columns], queries: Sequence[np.ndarray]
    ) -> Tensor:
        return torch.stack([fit.decode(encoder, x) for fit, encoder, x in zip(state, columns, queries)])


class _Pass:
    """The working state of one fit. Gradients reach the network through the solves, not the rows."""

    def __init__(self, network: CompactBackbone, context: Context, columns: Columns) -> None:
        self.network, self.risk_sets, self.layers = network, context.risk_sets, list[Products]()
        features, position = columns.read(context.x, within_range=True)
        n_rows, n_events = len(features), context.clock.n_events
        null = Point.at(torch.zeros(N_SCORES, n_rows), self.risk_sets)
        unshrunk = np.isin(columns.source, context.unshrunk)
        self.additive, self.terms = Additive.fit(columns, features, null.residuals, n_events, unshrunk)
        self.design = Design(
            n_rows,
            lambda rows: self.additive(features[rows], position[rows]),
            draw_sample(context, features, null.residuals[0]),
        )

        self.n_groups = int(self.terms.parents.max(initial=-1)) + 1
        kept = indices(self.additive.kept)
        # Main terms keep their places when others come and go.
        self.unshrunk = torch.as_tensor(self.additive.axes.shape[1] + np.flatnonzero(unshrunk[kept]))
        n_varying = int((columns.scales.distinct > 1).sum()) + len(columns.indicators.column)
        sizes = [
            n_events / 150,
            (n_varying + 1) / 10,
            len(context.clock.ends) / 10,
            (n_varying + 1) / (len(kept) + 1),
        ]
        self.table = network.table(tensor([*np.log(sizes), n_events / n_rows]))
        self.h, self.neighbours = self._first_states(self.terms), Neighbours(self.terms, self.n_groups)
        log_sd = self._widened(self.neighbours.start_log_sd)
        likelihood = Likelihood(self.design, self.terms, self.risk_sets)
        self.posterior = Posterior(likelihood, torch.zeros_like(log_sd), log_sd, null)

    def _first_states(self, terms: Terms) -> Tensor:
        kinds = self.network.kind(torch.as_tensor(terms.kind))
        return 0.5 * kinds + self.network.notes(tensor(terms.notes)) + self.table

    def _widened(self, log_sd: Tensor) -> Tensor:
        return log_sd.index_fill(0, self.unshrunk, np.log(UNSHRUNK_SD))

    def revise(self, rounds: nn.ModuleList) -> None:
        for round_, most_steps in zip(rounds, MOST_STEPS):
            self.h, log_sd = round_(self.h, self.posterior.evidence(), self.neighbours)
            self.posterior.settle(self._widened(log_sd), most_steps)

    def add_products(self) -> None:
        before, n_old = self.posterior, len(self.terms)
        layer, kept, new = screen(self.terms, before, self.n_groups)
        self.layers = [*self.layers, layer]
        self.design.rebuild(layer)
        self.terms, positions = self.terms.renewed(kept, new)
        order, self.neighbours = torch.as_tensor(positions), Neighbours(self.terms, self.n_groups)
        self.h = torch.cat([self.h, self._first_states(new)])[order]
        beta, log_sd = (pad(old, (0, len(new)))[order] for old in (before.mean.detach(), before.log_sd))
        log_sd = torch.where(order < n_old, log_sd, self.neighbours.start_log_sd)
        self.posterior = Posterior(Likelihood(self.design, self.terms, self.risk_sets), beta, log_sd)

    def result(self) -> tuple[Regression, Tensor]:
        posterior, likelihood = self.posterior, self.posterior.likelihood
        regression = Regression(
            self.additive,
            self.layers,
            likelihood.weights(posterior.mean),
            likelihood.value,
            likelihood.shape,
            posterior.covariance.float(),
            posterior.term_means,
            self.network.summary(self.neighbours.overall(self.h)),
        )
        return regression, likelihood.scores(posterior.mean).T
