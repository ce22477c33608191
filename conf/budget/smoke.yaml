# Seconds, to check that everything runs. Nothing is learnt.
defaults:
  - cpu
  - _self_

name: smoke
suite: smoke
tuning: {min_trials: 2, max_trials: 2, seconds: 5, startup_trials: 1, clock: wall}

transformer: &tiny_recipes
  ablation: {steps: 2, shapes: "${budget.tiny_stage.shapes}"}
  stage1: ${budget.tiny_stage}
  stage2: ${budget.tiny_stage}
compact: *tiny_recipes

tiny_stage:
  steps: 4
  batches_per_step: 2
  batch_size: 1
  shapes:
    all: {rows: [48, 64], features: [2, 4], queries: 32}
  curriculum: null
  schedule: {decay: cosine, peak: 1.0e-3}
  weight_decay: 0.01
  betas: [0.9, 0.98]
  clip_step: 1.0
  clip_batch: 1.0
  validation_batches: 2
  validations: 2
