# Heart transplants in the UNOS registry (restricted). The paper has 62,645 rows and 49.8% deaths.
# It does not list its columns: name those of your extract here.
name: unos
loader:
  _target_: experiments.datasets.user_file.read
  path: ???
  time: time
  event: event
  event_value: [] # the labels or codes that mean death, unless it is 0 and 1
  columns: [] # the covariates; by default all but identifiers, dates and likely leaks
  exclude: []
  categorical: [] # numbered columns that are categories
