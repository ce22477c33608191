name: km
label: Kaplan-Meier
encoding: raw
estimator: {_target_: sic.reference.KaplanMeier}
space: {}
