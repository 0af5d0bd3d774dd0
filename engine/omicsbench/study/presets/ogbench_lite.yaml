# The paper's questions (model, graph, readout, selector, patients per node), with one size of each
# network, and with the repeated splits and null graphs that a verdict needs.
cohorts: [heritage, parkinsons, addneuromed, brca]
splits: {folds: 5, repeats: 2}
nodes: {select: [variance, correlation], samples_per_node: [1.0, 0.5]}
graphs: [wgcna, string]
controls: [empty, rewired]
models: [gcn, gin, sage, cheb, gatv2, mlagnn, sagn, gps, mlp, svm, elastic_net]
seeds: [42]
