name: coxph
label: CoxPH
encoding: one_hot
estimator: {_target_: baselines.coxph.CoxPH}
space: # paper Table 3
  l1_ratio: {type: float, low: 0.0, high: 1.0, default: 0.0}
  penalizer: {type: float, low: 1.0e-6, high: 1.0, log: true, default: 0.01}
