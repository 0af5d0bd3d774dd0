# Does a WGCNA, distance-correlation or STRING graph help any model? docs/findings.md has the
# answer, and says what to put into the folder data beside this file.
metric: f1_macro
cohorts:
  - {name: leukemia, id_map: data/id_maps/hgu95av2_symbol.tsv}
  - name: csf_alzheimer
    data: data/cohorts/csf_alzheimer/Alzheimer.xlsx
    label: _primary biochemical AD classification
    group: none
    id_map: data/id_maps/uniprot_symbol.tsv.gz
  - name: brca_er
    data: data/cohorts/brca_er/expression.csv.gz
    samples: data/cohorts/brca_er/samples.csv
    label: er_status
splits: {folds: 5, repeats: 2}
nodes: {select: anova, count: 150}
graphs:
  - {kind: wgcna, density: 0.1}
  - {kind: density, name: dcor, measure: dcor, density: 0.1}
  - {kind: string, path: data/networks/string_human/9606.protein.links.REBUILT.txt.gz}
controls: [empty, rewired]
gene_sets: data/gene_sets/ReactomePathways.gmt
training: {min_epochs: 20, patience: 20, max_epochs: 100}
models:
  gcn: {readout: flatten}
  gin: {readout: flatten}
  sage: {readout: flatten}
  cheb: {readout: flatten}
  gatv2: {readout: flatten}
  mlagnn: {readout: flatten}
  sagn: {readout: flatten}
  gps: {readout: flatten}
  mlp: {}
  svm: {}
  elastic_net: {}
  graphlinear: {}
