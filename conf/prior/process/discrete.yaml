_target_: sic.prior.base.Process
weight: 1.0
mechanism:
  _target_: sic.prior.discrete.MonotoneNetworks
  gain: [1.0, 4.0] # the paper's alpha
  concentration: [0.5, 4.0] # k
  time_centre: [0.0, 1.0] # mu_t
  effect_scale: [0.05, 0.5] # lambda
  longest_time: [1, 10000]
  width: 8
  most_hidden_layers: 2
  grid_bins: 32
censoring:
  _target_: sic.prior.censoring.IndependentAndAdministrative
  seen_before_dropout: [0.1, 1.0]
  cutoff_quantile: [0.4, 1.0]
  cutoff_of: events
