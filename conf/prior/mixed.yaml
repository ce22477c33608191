defaults:
  - covariates: scm
  - process@processes.continuous: continuous
  - process@processes.discrete: discrete
  - _self_

name: mixed
_target_: sic.prior.base.ComposedPrior
