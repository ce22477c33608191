name: aids
expected: {rows: 1151, events: 96, checksum: "3688f10615b051d0"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.scikit_survival, function: load_aids}
  time: time
  event: event
  covariates: [age, cd4, hemophil, ivdrug, karnof, priorzdv, raceth, sex, strat2, tx, txgrp]
  levels:
    ivdrug: {1: c1, 2: c2, 3: c3}
    raceth: {1: c1, 2: c2, 3: c3, 4: c4, 5: c5}
    txgrp: {1: c1, 2: c2, 3: c3, 4: c4}
