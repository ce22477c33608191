_target_: sic.prior.base.Process
mechanism:
  _target_: sic.prior.clinical.outcomes.ClinicalEvents
  typical_strength: 0.7
  strong_share: 0.03
censoring:
  _target_: sic.prior.clinical.outcomes.ClinicalFollowUp
  event_rate: [0.02, 0.99]
  coarse_share: 0.25
