number: 1
recipe:
  steps: ${budget.${model.family}.stage1.steps}
  batches_per_step: ${budget.${model.family}.stage1.batches_per_step}
  batch_size: ${budget.${model.family}.stage1.batch_size}
  shapes: ${budget.${model.family}.stage1.shapes}
  schedule: ${budget.${model.family}.stage1.schedule}
  weight_decay: ${budget.${model.family}.stage1.weight_decay}
  betas: ${budget.${model.family}.stage1.betas}
  clip_step: ${budget.${model.family}.stage1.clip_step}
  clip_batch: ${budget.${model.family}.stage1.clip_batch}
  validation_batches: ${budget.${model.family}.stage1.validation_batches}
  validations: ${budget.${model.family}.stage1.validations}
  curriculum: ${budget.${model.family}.stage1.curriculum}
