name: rsf
label: RSF
encoding: one_hot
estimator:
  _target_: baselines.rsf.SurvivalForest
  n_times: 32
  n_cuts: 32
  max_samples: 2000
  random_state: ${seed}
space: # paper Table 3
  n_estimators: {type: int, low: 10, high: 1000, log: true, default: 300}
  max_depth: {type: int, low: 1, high: 20, default: 6}
  max_features_sqrt_factor: {type: float, low: 0.5, high: 20.0, log: true, default: 2.0}
