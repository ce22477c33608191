name: gbsg2
expected: {rows: 686, events: 299, checksum: "a9dbccab15e3b88c"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.scikit_survival, function: load_gbsg2}
  time: time
  event: event
  covariates: [age, estrec, horTh, menostat, pnodes, progrec, tgrade, tsize]
