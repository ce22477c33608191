name: deepeh
_target_: sic.model.heads.deepeh.DeepEHHead
