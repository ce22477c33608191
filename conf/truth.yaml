seed: 11
suite: local # results go to results/<suite>/truth/; suite=null replaces the committed ones
coverage_repeats: {100: 200, 300: 120, 1000: 80, 5000: 50} # cohorts of each size
rows: 4000 # of the cohorts with competing risks or delayed entry
repeats: 3

hydra:
  run: {dir: outputs/hydra/truth}
