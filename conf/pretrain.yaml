defaults:
  - budget: cpu
  - model: tabicl_small
  - head: deephit
  - prior: mixed
  - stage: "1"
  - _self_

seed: 0
encoder: ${oc.select:budget.encoders.${model.name},null} # TabICL's weights: a file, or owner/repository/file on the hub
init: null # a checkpoint to start from; by default stage 2 finds its own stage 1
device: auto
threads: 1 # the small models gain little from more
tracking: local # or wandb
output_dir: outputs/pretrain
export: null # a path that also gets the finished checkpoint

hydra:
  run: {dir: outputs/hydra/pretrain}
  sweep: {dir: outputs/hydra/pretrain}
