name: deephit
_target_: sic.model.heads.deephit.DeepHitHead
bins: 10
alpha: 0.5 # weight of the likelihood
sigma: 0.5
from_kaplan_meier: ${budget.deephit_from_kaplan_meier}
