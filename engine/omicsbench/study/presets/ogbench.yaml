# OgBench's experiment: its files, split, grids and seeds. With no null graphs, it gives no verdicts.
cohorts:
  - {name: heritage, clip: none, as_published: true}
  - {name: parkinsons, clip: none, as_published: true}
  - {name: addneuromed, clip: none, as_published: true}
  - {name: brca, clip: none, as_published: true}
splits: ogbench
metric: f1_macro
nodes:
  select: [variance, correlation, dcor, random]
  samples_per_node: [1.0, 0.8, 0.5, 0.3]
  class_coding: code
graphs:
  # The paper tuned a threshold for each cell to come near this density.
  - {kind: wgcna, density: 0.1}
  - {kind: string, min_score: 0.4}
controls: []
training: {lr: [0.0001, 0.001], batch_size: 16, dropout: 0.1, min_epochs: 50, max_epochs: 200, patience: 50}
models:
  gcn: &stack
    hidden: [16, 64]
    layers: [2, 4]
    <<: &readouts {readout: [mean, flatten], head: [[16, 8, 4]], head_norm: false}
  gin: *stack
  sage: *stack
  cheb: *stack
  gatv2: {<<: *stack, heads: [2, 4]}
  mlagnn:
    <<: *readouts
    hidden: [[16, 32], [32, 64]]
    heads: [[4, 4], [8, 8]]
    layer_norm: [true, false]
  sagn: {<<: *stack, heads: [2, 4]}
  gps: {<<: *stack, heads: 4, encoding: [laplacian, random_walk]}
  mlp: {hidden: [[16, 32, 8], [32, 64, 16], [64, 128, 32]], batch_norm: [false, true]}
  svm: &svm {C: [0.001, 0.01, 0.1, 1], balanced_calibration: false}
  elastic_net: &elastic_net {C: [0.001, 0.01, 0.1, 1], l1_ratio: [0, 0.1, 0.3, 0.5, 0.7]}
  svm_all_genes: *svm
  elastic_net_all_genes: *elastic_net
seeds: [42, 123, 456]
