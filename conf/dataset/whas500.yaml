# `los` (length of stay) is known only after admission. It is kept to match the paper's 14 covariates.
name: whas500
expected: {rows: 500, events: 215, checksum: "6bb12ccb887a2095"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.scikit_survival, function: load_whas500}
  time: time
  event: event
  covariates: [afb, age, av3, bmi, chf, cvd, diasbp, gender, hr, los, miord, mitype, sho, sysbp]
