name: stacking
label: TabICL + Stacking
encoding: one_hot
estimator:
  _target_: baselines.stacking.SurvivalStacking
  model_path: null # a TabICL classifier checkpoint; null means the released v1.1 in the Hugging Face cache
  download: false # true fetches v1.1 from the Hugging Face hub if it is not cached
  max_rows: 10000
  device: ${device}
  random_state: ${seed}
space: {} # the paper gives none
