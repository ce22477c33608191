defaults:
  - covariates: clinical
  - process@processes.clinical: clinical
  - _self_

name: clinical
_target_: sic.prior.base.ComposedPrior
