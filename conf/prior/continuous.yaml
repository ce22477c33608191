defaults:
  - covariates: scm
  - process@processes.continuous: continuous
  - _self_

_target_: sic.prior.base.ComposedPrior
