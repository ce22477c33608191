defaults:
  - pretrain
  - _self_

encoder: ${oc.select:budget.${model.family}.ablation.encoders.${model.name},null}
stage:
  recipe:
    steps: ${budget.${model.family}.ablation.steps}
    shapes: ${budget.${model.family}.ablation.shapes}
    frozen_encoder: ${oc.select:budget.${model.family}.ablation.frozen_encoder,false}
    curriculum: null

output_dir: outputs/ablate

calibration: none # or cipot; this ablation scores the shipped weights, or `checkpoint`, and trains nothing
checkpoint: null
datasets: null # a list of names; by default the twelve public cohorts
suite: ${budget.suite} # arms go to results/<suite>/ablation_*/; suite=null puts them beside the committed ones

hydra:
  run: {dir: outputs/hydra/ablate}
  sweep: {dir: "outputs/sweeps/${now:%Y-%m-%d_%H-%M-%S_%f}"}
