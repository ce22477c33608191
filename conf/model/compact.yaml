name: compact
family: compact
backbone:
  _target_: sic.model.backbones.compact.backbone.CompactBackbone
  term_width: 32
