# The paper's network at a size that learns on a CPU.
defaults:
  - tabicl
  - _self_

name: tabicl_small
backbone:
  embed_dim: 16
  col_num_blocks: 1
  col_nhead: 1
  col_num_inds: 8
  row_num_blocks: 2
  row_nhead: 2
  row_rope_base: 16 # heads of width 8 have four rotary frequencies; TabICL's base would waste three
  icl_num_blocks: 4
  icl_nhead: 2
