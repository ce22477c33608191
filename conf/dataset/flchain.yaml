# `chapter` is the cause of death, and is left out.
name: flchain
expected: {rows: 6524, events: 1962, checksum: "1fd83c16731a47b1"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.scikit_survival, function: load_flchain}
  time: time
  event: event
  covariates: [age, creatinine, flc.grp, kappa, lambda, mgus, sample.yr, sex]
  rows: creatinine.notna()
