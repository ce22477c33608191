name: nwtco
expected: {rows: 4028, events: 571, checksum: "3a49b861f260423d"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.survset, name: nwtco}
  time: time
  event: event
  covariates:
    instit: fac_instit
    histol: fac_histol
    stage: num_stage
    study: fac_study
    age: num_age
    in_subcohort: fac_in_subcohort
  levels:
    instit: {1: favourable, 2: unfavourable}
    histol: {1: favourable, 2: unfavourable}
