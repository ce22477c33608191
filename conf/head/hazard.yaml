name: hazard
_target_: sic.model.heads.hazard.HazardHead
hidden: 32
