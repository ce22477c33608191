number: 2
recipe:
  steps: ${budget.${model.family}.stage2.steps}
  batches_per_step: ${budget.${model.family}.stage2.batches_per_step}
  batch_size: ${budget.${model.family}.stage2.batch_size}
  shapes: ${budget.${model.family}.stage2.shapes}
  schedule: ${budget.${model.family}.stage2.schedule}
  weight_decay: ${budget.${model.family}.stage2.weight_decay}
  betas: ${budget.${model.family}.stage2.betas}
  clip_step: ${budget.${model.family}.stage2.clip_step}
  clip_batch: ${budget.${model.family}.stage2.clip_batch}
  validation_batches: ${budget.${model.family}.stage2.validation_batches}
  validations: ${budget.${model.family}.stage2.validations}
  curriculum: ${budget.${model.family}.stage2.curriculum}
