# Breast cancers in the SEER registry (restricted). The paper has 280,845 rows and 12.4% events.
# It does not list its columns: name those of your extract here.
name: seer
loader:
  _target_: experiments.datasets.user_file.read
  path: ???
  time: time
  event: event
  event_value: [] # the labels or codes that mean death from breast cancer; any other counts as censoring
  columns: [] # the covariates; by default all but identifiers, dates and likely leaks
  exclude: []
  categorical: [] # numbered columns that are categories
