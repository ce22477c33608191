defaults:
  - dataset: metabric
  - optional baseline: coxph # baseline=none scores no baseline
  - budget: cpu
  - _self_
  - override hydra/job_logging: none

models: [sic, sic_tabicl] # the shipped models to score; [] for neither
checkpoint: null # the path of a checkpoint of your own, scored as well
label: null # its name in the results; by default its model and checksum
calibration: none # cipot wraps each SIC model in CiPOT
suite: ${budget.suite} # results go to results/<suite>/
seed: 0 # of the baselines and their searches; the folds are fixed
device: cpu
tracking: local # wandb mirrors the log to Weights & Biases

hydra:
  output_subdir: null
  run:
    dir: outputs/benchmark
  sweep:
    dir: outputs/sweeps/${now:%Y-%m-%d_%H-%M-%S_%f} # only the launcher's own files go here
