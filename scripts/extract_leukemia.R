# Writes the built-in `leukemia` cohort from Bioconductor's ALL package, version 1.40.0.
#
#   apt-get install r-bioc-all
#   Rscript scripts/extract_leukemia.R engine/omicsbench/datasets/leukemia

suppressMessages(library(ALL))
data(ALL)
folder <- commandArgs(trailingOnly = TRUE)[1]

b_cell <- startsWith(as.character(ALL$BT), "B")
cohort <- ALL[, b_cell & ALL$mol.biol %in% c("BCR/ABL", "NEG")]

# Four decimals of a log2 intensity are far below the array's noise, and shrink the file threefold.
expression <- data.frame(
  probe = featureNames(cohort), round(exprs(cohort), 4), check.names = FALSE
)
samples <- data.frame(sample = sampleNames(cohort), subtype = as.character(cohort$mol.biol))

write.csv(expression, gzfile(file.path(folder, "expression.csv.gz"), compression = 9),
          row.names = FALSE, quote = FALSE)
write.csv(samples, file.path(folder, "samples.csv"), row.names = FALSE, quote = FALSE)
