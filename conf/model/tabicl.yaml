# The paper's network: TabICL's first version at full size.
name: tabicl
family: transformer # which of the budget's recipes trains it
backbone:
  _target_: sic.model.backbones.tabicl.TabICLBackbone
  embed_dim: 128
  col_num_blocks: 3
  col_nhead: 4
  col_num_inds: 128
  row_num_blocks: 3
  row_nhead: 8
  row_num_cls: 4
  icl_num_blocks: 12
  icl_nhead: 4
  ff_factor: 2
