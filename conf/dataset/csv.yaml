# Any cohort of yours, as CSV, TSV, Excel or Parquet. Give each its own name: dataset.name=NAME.
name: csv
loader:
  _target_: experiments.datasets.user_file.read
  path: ???
  time: time
  event: event
  event_value: [] # the labels or codes that mean the event, unless it is 0 and 1
  columns: [] # the covariates; by default all but identifiers, dates and likely leaks
  exclude: []
  categorical: [] # numbered columns that are categories
