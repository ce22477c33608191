name: veteran
expected: {rows: 137, events: 128, checksum: "c308d5701fa76ee0"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.scikit_survival, function: load_veterans_lung_cancer}
  time: time
  event: event
  covariates: [Age_in_years, Celltype, Karnofsky_score, Months_from_Diagnosis, Prior_therapy, Treatment]
