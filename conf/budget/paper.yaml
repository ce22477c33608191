# The paper's numbers (Appendix D). Those that it leaves open follow TabICL's first version.
# The paper has no compact model, whose recipe is the CPU's.
defaults:
  - cpu
  - _self_

name: paper
tuning: {min_trials: 1, max_trials: 100, seconds: 18000, startup_trials: 10, clock: wall}

scm: {tree_share: 0.3, tasks_per_draw: 1, largest_mean_width: 130, largest_mean_depth: 6, least_signal: 0}
deephit_from_kaplan_meier: false
encoders:
  tabicl: jingang/TabICL/tabicl-classifier-v1.1-20250506.ckpt

transformer:
  ablation:
    encoders: ${budget.encoders}
    frozen_encoder: false
    steps: 10000 # the paper compares heads after 2000
    shapes: ${..stage1.shapes}
  stage1:
    steps: 10000
    batches_per_step: 128 # 512 tables a step
    batch_size: 4
    shapes:
      all: {rows: [1024, 1024], features: [2, 100], log_features: false, context_share: [0.1, 0.9], queries: null, least_event_share: 0}
    curriculum: null
    schedule: {decay: cosine, peak: 1.0e-4, final: 0, warmup: 0.02, decay_from: 0}
    weight_decay: 0
    betas: [0.9, 0.999]
    clip_step: 1.0
    validation_batches: 64
    validations: 100
  stage2:
    steps: 1000
    batches_per_step: 512
    batch_size: 1
    shapes:
      all: {rows: [1000, 10000], features: [2, 100], log_features: false, context_share: [0.5, 0.9], queries: null, least_event_share: 0}
    schedule: {decay: polynomial, power: 2, peak: 2.0e-5, final: 5.0e-6, warmup: 0}
    weight_decay: 0
    betas: [0.9, 0.999]
    clip_step: 1.0
    validation_batches: 64
    validations: 20
