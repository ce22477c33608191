_target_: sic.prior.scm.StructuralCausalModels
tree_share: ${budget.scm.tree_share}
causal_share: 0.5
category_share: 0.2
tasks_per_draw: ${budget.scm.tasks_per_draw}
largest_mean_width: ${budget.scm.largest_mean_width}
least_signal: ${budget.scm.least_signal}
largest_mean_depth: ${budget.scm.largest_mean_depth}
