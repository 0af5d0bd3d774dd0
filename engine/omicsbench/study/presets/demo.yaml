# A real cohort, and a simulated one where the graph is known to matter.
cohorts:
  - leukemia
  - {name: planted, nodes: {count: all}, graphs: [true_graph]}
splits: {folds: 5, repeats: 3}
nodes: {select: anova, count: 150}
graphs:
  - {kind: wgcna, density: 0.1}
controls: [empty, rewired]
models: [resgcn, ridge, forest, blend, mlp, elastic_net, graphridge]
