name: deepsurv
_target_: sic.model.heads.deepsurv.DeepSurvHead
