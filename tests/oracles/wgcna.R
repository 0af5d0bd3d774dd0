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
x[1, 1] <- 40  # an outlier
x[1:20, 2] <- 0  # a gene with no median absolute deviation
dimnames(x) <- list(sprintf("s%02d", 1:patients), sprintf("g%02d", 1:genes))
write.csv(x, "expression.csv", quote = FALSE)


types <- c(unsigned = "unsigned", signed = "signed", signed_hybrid = "signed hybrid")
# Row by row through the upper triangle, as NumPy lists it.
upper <- function(matrix) signif(t(matrix)[lower.tri(matrix)], 8)
pairs <- data.frame(bicor = upper(bicor(x)))
powers <- NULL
for (name in names(types)) {
  scan <- pickSoftThreshold(x, networkType = types[name])
  powers <- rbind(powers, cbind(network = name, signif(scan$fitIndices, 8), chosen = scan$powerEstimate))
  adjacencies <- adjacency(x, type = types[name], power = 5)
  pairs[paste0("adjacency_", name)] <- upper(adjacencies)
  pairs[paste0("overlap_", name)] <- upper(TOMsimilarity(adjacencies, verbose = 0))
}
write.csv(powers, "powers.csv", quote = FALSE, row.names = FALSE)
write.csv(pairs, gzfile("pairs.csv.gz"), quote = FALSE, row.names = FALSE)

gaps <- round(x[, 1:16], 1)
gaps[, 1:12][runif(patients * 12) < 0.2] <- NA
write.csv(gaps, "with_gaps.csv", quote = FALSE, row.names = FALSE)
write.csv(signif(bicor(gaps, use = "pairwise.complete.obs"), 8), "bicor_with_gaps.csv",
          quote = FALSE, row.names = FALSE)
