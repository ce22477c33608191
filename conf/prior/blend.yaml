# The shipped compact model's prior: the clinical one, and both of the paper's.
defaults:
  - covariates@priors.clinical.covariates: clinical
  - process@priors.clinical.processes.clinical: clinical
  - covariates@priors.mixed.covariates: scm
  - process@priors.mixed.processes.continuous: continuous
  - process@priors.mixed.processes.discrete: discrete
  - _self_

name: blend
_target_: sic.prior.base.MixturePrior
weights: {clinical: 0.75, mixed: 0.25}
most_features: {mixed: 40} # causal models get slow beyond
priors:
  clinical: {_target_: sic.prior.base.ComposedPrior}
  mixed: {_target_: sic.prior.base.ComposedPrior}
