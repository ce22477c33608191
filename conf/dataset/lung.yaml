# The site code `inst` is left out.
name: lung
expected: {rows: 228, events: 165, checksum: "efae41c97f3c49a6"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: lifelines.datasets.load_lung}
  time: time
  event: status
  covariates: [age, sex, ph.ecog, ph.karno, pat.karno, meal.cal, wt.loss]
