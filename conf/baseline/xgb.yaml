name: xgb
label: XGBoost
encoding: one_hot
estimator: {_target_: baselines.xgb.BoostedCox, max_trees: 500, random_state: "${seed}"}
space: # paper Table 3
  max_features_sqrt_factor: {type: float, low: 0.5, high: 2.0, default: 1.5}
  eta: {type: float, low: 0.01, high: 1.0, log: true, default: 0.05}
  num_parallel_tree: {type: int, low: 1, high: 20, log: true, default: 1}
  subsample: {type: float, low: 0.1, high: 0.9, default: 0.7}
  max_depth: {type: int, low: 1, high: 20, log: true, default: 3}
