_target_: sic.prior.base.Process
weight: 1.0
mechanism:
  _target_: sic.prior.continuous.ExtendedHazards
  shapes:
    weibull: [0.5, 3.0]
    gompertz: [0.1, 4.0]
    lognormal: [0.4, 2.0]
    loglogistic: [0.8, 4.0]
    birnbaum_saunders: [0.4, 2.0]
  regimes: {extended: 0.3, proportional_hazards: 0.35, accelerated_failure_time: 0.25, accelerated_hazards: 0.1}
  anchor_time: [1, 10000]
  anchor_survival: [0.1, 0.9]
censoring:
  _target_: sic.prior.censoring.IndependentAndAdministrative
  seen_before_dropout: [0.1, 1.0]
  cutoff_quantile: [0.4, 1.0]
  cutoff_of: follow_up
