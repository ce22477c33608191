_target_: sic.prior.clinical.covariates.ClinicalCovariates
blank_share: 0.35
error_share: 0.1
