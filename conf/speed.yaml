threads: 2
seed: 7
suite: local # results go to results/<suite>/speed/; suite=null replaces the committed ones

cohorts: [metabric, flchain, support] # five folds each
long: # rows and columns of simulated registries; four fifths of the rows are fitted
  - [150, 12]
  - [700, 24]
  - [4000, 24]
  - [20000, 24]
  - [70000, 16]
  - [280000, 24]
  - [250000, 50]
  - [1000000, 50]
wide: # fitted rows and columns of simulated assays
  - [100, 500]
  - [100, 20000]
  - [250, 4000]
  - [500, 500]
  - [500, 20000]
most_rows: {lifelines_cox: 20000, forest: 20000, ridge_cox: 280000, xgboost: 1000000} # beyond, too slow to wait for

hydra:
  run: {dir: outputs/hydra/speed}
