defaults:
  - covariates: scm
  - process@processes.discrete: discrete
  - _self_

name: discrete
_target_: sic.prior.base.ComposedPrior
