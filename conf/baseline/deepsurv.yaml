name: deepsurv
label: DeepSurv
encoding: one_hot
estimator: {_target_: baselines.deepsurv.DeepSurv, batch_size: 256, max_steps: 1000, random_state: "${seed}"}
space: # paper Table 3
  optimizer: {type: categorical, choices: [adam, sgd], default: adam}
  weight_decay: {type: float, low: 1.0e-6, high: 1.0e-2, log: true, default: 1.0e-4}
  momentum: {type: float, low: 0.0, high: 0.9, default: 0.9} # for sgd only
  lr: {type: float, low: 1.0e-5, high: 1.0e-2, log: true, default: 0.003}
  dropout: {type: float, low: 0.0, high: 0.5, default: 0.3}
  width: {type: categorical, choices: [32, 64, 128, 256], default: 64}
  depth: {type: int, low: 1, high: 6, default: 1}
