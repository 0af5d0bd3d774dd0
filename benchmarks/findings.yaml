# Does a co-expression or STRING graph help, which model ranks first, and do omics add to clinical
# variables? docs/findings.md has the answers, and says what to put into the folder data beside
# this file. Outcomes and clinical variables were fixed before the study ran.
cohorts:
  - {name: leukemia, id_map: data/id_maps/hgu95av2_symbol.tsv}
  - name: csf_alzheimer
    data: data/cohorts/csf_alzheimer/Alzheimer.xlsx
    label: _primary biochemical AD classification
    id_map: data/id_maps/uniprot_symbol.tsv.gz
  - name: brca_er
    data: data/cohorts/brca_er/expression.csv.gz
    samples: data/cohorts/brca_er/samples.csv
    label: er_status
  - name: covid_plasma
    data: data/suite/covid_plasma/expression.csv.gz
    samples: data/suite/covid_plasma/samples.csv
    label: icu
    clinical: [age, sex, charlson]
  - name: breast_duke
    data: data/suite/breast_duke/expression.csv.gz
    samples: data/suite/breast_duke/samples.csv
    label: er_status
  - name: ovarian_karlan
    data: data/suite/ovarian_karlan/expression.csv.gz
    samples: data/suite/ovarian_karlan/samples.csv
    label: serous
    clinical: [age, stage]
  - name: ovarian_stage1
    data: data/suite/ovarian_stage1/expression.csv.gz
    samples: data/suite/ovarian_stage1/samples.csv
    label: serous
    clinical: [age]
  - name: urothelial_icb
    data: data/suite/urothelial_icb/expression.csv.gz
    samples: data/suite/urothelial_icb/samples.csv
    label: response
    clinical: [sex, ecog]
  - name: bladder_blaveri
    data: data/suite/bladder_blaveri/expression.csv.gz
    samples: data/suite/bladder_blaveri/samples.csv
    label: invasion
    clinical: [age, sex]
  - name: sarcoma_nakayama
    data: data/suite/sarcoma_nakayama/expression.csv.gz
    samples: data/suite/sarcoma_nakayama/samples.csv
    label: histotype
  - name: sepsis_aki
    data: data/suite/sepsis_aki/expression.csv.gz
    samples: data/suite/sepsis_aki/samples.csv
    label: subphenotype
  - name: tcga_gbmlgg
    data: data/suite/tcga_gbmlgg/expression.csv.gz
    samples: data/suite/tcga_gbmlgg/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex]
  - name: tcga_kirc
    data: data/suite/tcga_kirc/expression.csv.gz
    samples: data/suite/tcga_kirc/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex, stage]
  - name: tcga_hnsc
    data: data/suite/tcga_hnsc/expression.csv.gz
    samples: data/suite/tcga_hnsc/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex, stage]
  - name: tcga_skcm
    data: data/suite/tcga_skcm/expression.csv.gz
    samples: data/suite/tcga_skcm/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex, stage]
  - name: tcga_blca
    data: data/suite/tcga_blca/expression.csv.gz
    samples: data/suite/tcga_blca/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex, stage]
  - name: tcga_stad
    data: data/suite/tcga_stad/expression.csv.gz
    samples: data/suite/tcga_stad/samples.csv
    label: {time: os_months, event: os_event}
    clinical: [age, sex, stage]
  - name: breast_chemo
    data: data/suite/breast_chemo/expression.csv.gz
    samples: data/suite/breast_chemo/samples.csv
    label: {time: drfs_years, event: drfs_event}
  - name: dlbcl_rchop
    data: data/suite/dlbcl_rchop/expression.csv.gz
    samples: data/suite/dlbcl_rchop/samples.csv
    label: {time: os_years, event: os_event}
  - name: dlbcl_chop
    data: data/suite/dlbcl_chop/expression.csv.gz
    samples: data/suite/dlbcl_chop/samples.csv
    label: {time: os_years, event: os_event}
  - name: ovarian_bonome
    data: data/suite/ovarian_bonome/expression.csv.gz
    samples: data/suite/ovarian_bonome/samples.csv
    label: {time: os_months, event: os_event}
  - name: aml_bullinger
    data: data/suite/aml_bullinger/expression.csv.gz
    samples: data/suite/aml_bullinger/samples.csv
    label: {time: os_days, event: os_event}
splits: {folds: 5, repeats: 3}
nodes: {count: 300}
positive_controls: false
models:
  resgcn: {coherence: false}
  ridge: {}
  forest: {}
  blend: {}
  mlp: {}
  elastic_net: {}
  graphlinear: {}
graphs:
  - wgcna
  - {kind: string, path: data/networks/string_human/9606.protein.links.REBUILT.txt.gz}
gene_sets: data/gene_sets/ReactomePathways.gmt
