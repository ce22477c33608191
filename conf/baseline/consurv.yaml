name: consurv
label: ConSurv
encoding: one_hot
min_trials: 5
estimator: {_target_: baselines.consurv.ConSurv, max_steps: 2000, random_state: "${seed}"}
space: # paper Table 3
  hidden_dim: {type: categorical, choices: [8, 16, 32, 64], default: 32}
  depth: {type: int, low: 1, high: 5, default: 2}
  dropout: {type: float, low: 0.0, high: 0.5, default: 0.2}
  sigma: {type: float, low: 0.1, high: 2.0, default: 0.75}
  corruption_rate: {type: float, low: 0.1, high: 0.8, default: 0.5}
  quantile: {type: float, low: 0.0, high: 50.0, default: 10.0}
  lr_contrastive: {type: float, low: 1.0e-5, high: 1.0e-2, log: true, default: 1.0e-4}
  lr_survival: {type: float, low: 1.0e-5, high: 1.0e-2, log: true, default: 0.005}
  batch_size: {type: categorical, choices: [32, 64, 128, 256], default: 64}
  temperature: {type: float, low: 0.01, high: 0.5, default: 0.07}
