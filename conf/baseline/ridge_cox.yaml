name: ridge_cox
label: Ridge Cox
encoding: raw # it encodes the table itself
estimator: {_target_: sic.reference.RidgeCox}
space: {}
