# The last 686 rows are the patients of gbsg2.
name: gbsg
expected: {rows: 2232, events: 1267, checksum: "9fffeeb5fa235a02"}
loader:
  _target_: experiments.datasets.columns.select
  table:
    _target_: experiments.datasets.downloads.deepsurv_file
    url: https://raw.githubusercontent.com/jaredleekatzman/DeepSurv/41eed003e5b892c81e7855e400861fa7a2d9da4f/experiments/data/gbsg/gbsg_cancer_train_test.h5
    sha256: bd455f4395322a8b23040c15cedbef00ad51a447d02c95f1f1d686a6b196484b
  time: time
  event: event
  covariates:
    hormone_therapy: x0
    size_class: x1
    postmenopausal: x2
    age: x3
    nodes: x4
    progesterone: x5
    estrogen: x6
