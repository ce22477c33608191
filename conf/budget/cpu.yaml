name: cpu
suite: local
tuning: {min_trials: 15, max_trials: 100, seconds: 40, startup_trials: 5, clock: processor}

# Cheaper covariates, and targets that a small network can learn.
scm: {tree_share: 0.15, tasks_per_draw: 8, largest_mean_width: 24, largest_mean_depth: 1.2, least_signal: 0.35}
deephit_from_kaplan_meier: true

transformer:
  ablation: # as in the paper, every arm starts from one pretrained encoder, which sees no outcome
    encoders: {tabicl_small: tabicl_small}
    frozen_encoder: true
    steps: 3000
    shapes:
      all: {rows: [64, 300], features: [2, 20], queries: 64, least_event_share: 0.04}
  stage1:
    steps: 16000
    batches_per_step: 1
    batch_size: 8
    shapes:
      all: {rows: [100, 700], features: [3, 28], queries: 128, least_event_share: 0.04}
    curriculum:
      until: 0.5
      start: {rows: [64, 128], features: [1, 2], least_event_share: 0.25}
    schedule: {decay: polynomial, peak: 1.5e-3, final: 1.0e-4, warmup: 0.01, decay_from: 0.5}
    weight_decay: 0.01
    betas: [0.9, 0.98]
    clip_step: 0.5
    clip_batch: .inf
    validation_batches: 24
    validations: 16
  stage2:
    steps: 300
    batches_per_step: 3
    batch_size: 2
    shapes:
      all: {rows: [200, 3000], features: [4, 80], queries: 256, least_event_share: 0.04}
    curriculum: null
    schedule: {decay: polynomial, peak: 3.0e-4, final: 1.0e-5, warmup: 0.05}
    weight_decay: 0.01
    betas: [0.9, 0.98]
    clip_step: 0.5
    clip_batch: .inf
    validation_batches: 16
    validations: 3

compact:
  ablation: {steps: 500, shapes: "${..stage1.shapes}"}
  stage1:
    steps: 3000
    batches_per_step: 8
    batch_size: 1
    shapes:
      small: {rows: [40, 1500], features: [2, 36], queries: 512, weight: 0.65}
      large: {rows: [500, 8000], features: [2, 36], queries: 1024, weight: 0.27}
      wide: {rows: [60, 500], features: [40, 4000], queries: 256, weight: 0.08}
    curriculum: null
    schedule: {decay: polynomial, peak: 2.0e-3, final: 1.0e-4, warmup: 0.02, decay_from: 0.3}
    weight_decay: 0.02
    betas: [0.9, 0.98]
    clip_step: .inf
    clip_batch: 0.3
    validation_batches: 200
    validations: 5
  stage2:
    steps: 300
    batches_per_step: 12
    batch_size: 1
    shapes:
      small: {rows: [40, 1500], features: [2, 36], queries: 512, weight: 0.54}
      large: {rows: [1000, 10000], features: [2, 48], queries: 2048, weight: 0.3}
      huge: {rows: [10000, 100000], features: [3, 30], queries: 4096, weight: 0.06}
      wide: {rows: [60, 500], features: [40, 20000], queries: 256, weight: 0.1}
    curriculum: null
    schedule: {decay: polynomial, peak: 3.0e-4, final: 1.0e-5, warmup: 0.05}
    weight_decay: 0.02
    betas: [0.9, 0.98]
    clip_step: .inf
    clip_batch: 0.3
    validation_batches: 100
    validations: 2
