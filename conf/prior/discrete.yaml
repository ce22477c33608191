defaults:
  - covariates: scm
  - process@processes.discrete: discrete
  - _self_

_target_: sic.prior.base.ComposedPrior
