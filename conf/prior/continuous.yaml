defaults:
  - covariates: scm
  - process@processes.continuous: continuous
  - _self_

name: continuous
_target_: sic.prior.base.ComposedPrior
