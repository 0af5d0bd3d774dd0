# Makes the reference values beside this script, with R's WGCNA (Debian's r-cran-wgcna, 1.72-1).
#
#   cd tests/oracles && Rscript wgcna.R

suppressMessages(library(WGCNA))
set.seed(1)

# Three modules, whose genes follow their factor more or less closely and some inversely.
patients <- 30
genes <- 90
factors <- matrix(rnorm(patients * 3), patients)
loadings <- runif(genes, -0.7, 1) * 2
noise <- matrix(rnorm(patients * genes), patients)
x <- round(sweep(factors[, rep(1:3, length.out = genes)], 2, loadings, "*") + noise, 3)
dimnames(x) <- list(sprintf("s%02d", 1:patients), sprintf("g%02d", 1:genes))
write.csv(x, "expression.csv", quote = FALSE)

save <- function(values, name) write.csv(signif(values, 8), name, quote = FALSE, row.names = FALSE)

scan <- pickSoftThreshold(x, networkType = "signed hybrid")
save(cbind(scan$fitIndices, chosen = scan$powerEstimate), "powers_signed_hybrid.csv")
save(adjacency(x, type = "signed hybrid", power = scan$powerEstimate), "adjacency_signed_hybrid.csv")
