# Makes the reference values for modules, with R's WGCNA (Debian's r-cran-wgcna, 1.72-1).
#
#   cd tests/oracles && Rscript modules.R FOLDER_OF_THE_PUBLIC_COHORTS

suppressMessages({library(WGCNA); library(survival)})
set.seed(1)

found <- function(x, network, power, overlap = "unsigned", ...) blockwiseModules(
  x, power = power, networkType = network, TOMType = overlap, maxBlockSize = ncol(x),
  numericLabels = TRUE, verbose = 0, ...
)$colors

# Seven factors, of which two are nearly one. Genes follow a second one too, and some inversely.
patients <- 80
genes <- 400
factors <- matrix(rnorm(patients * 7), patients)
factors[, 2] <- factors[, 1] + 0.45 * factors[, 2]
follow <- function(weights) sweep(factors[, sample(7, genes, TRUE, 9:3)], 2, weights, "*")
x <- follow(runif(genes, -1, 2.5)) + follow(runif(genes, 0, 1)^3) + rnorm(patients * genes)
x <- round(x, 1)
colnames(x) <- sprintf("g%03d", 1:genes)
write.csv(x, gzfile("module_genes.csv.gz"), quote = FALSE, row.names = FALSE)

cases <- list(
  list(network = "signed hybrid", power = 5),
  list(network = "signed", power = 10),
  list(network = "unsigned", power = 5),
  list(network = "unsigned", power = 1, min_size = 8, deep_split = 4, tom_type = "signed"),
  list(network = "unsigned", power = 3, min_size = 8, deep_split = 4, merge_height = 0.05),
  list(network = "signed", power = 6, min_size = 10, deep_split = 0, cut_height = 0.97),
  list(network = "signed hybrid", power = 4, min_size = 5, deep_split = 3, merge_height = 0.4)
)
in_r <- c(network = "network", power = "power", tom_type = "overlap", min_size = "minModuleSize",
          deep_split = "deepSplit", cut_height = "detectCutHeight", merge_height = "mergeCutHeight")
labels <- lapply(cases, function(one) do.call(found, c(list(x), setNames(one, in_r[names(one)]))))

eigengenes <- moduleEigengenes(x, labels[[1]], excludeGrey = TRUE)$eigengenes
traits <- data.frame(
  dose = round(factors[, 3] + rnorm(patients), 2),
  arm = ifelse(factors[, 1] + rnorm(patients) > 0, "b", "a"),
  os_days = ceiling(20 * rexp(patients, exp(factors[, 4] / 2))),
  os_event = rbinom(patients, 1, 0.7)
)
r <- cor(eigengenes, cbind(traits$dose, traits$arm == "b"))
cox <- sapply(eigengenes, function(one) {
  fit <- summary(coxph(Surv(os_days, os_event) ~ scale(one), traits))
  c(fit$conf.int[c(1, 3, 4)], fit$coefficients[5])
})
k <- intramodularConnectivity(adjacency(x, type = "signed hybrid", power = 5), labels[[1]])

# The first genes lack about half of their values, some more and some fewer.
gaps <- x
gaps[runif(length(x)) < rep(c(0.48, 0.1), patients * c(30, genes - 30))] <- NA
gaps[, 31] <- 1
with_gaps <- list(missing = which(is.na(gaps)) - 1, labels = unname(found(gaps, "signed", 10)))
with_gaps$eigengenes <- unname(as.matrix(
  moduleEigengenes(gaps, with_gaps$labels, excludeGrey = TRUE)$eigengenes
))

# Shifting two patients in every gene makes eigengenes alike by Pearson's r, but not by bicor.
bicor_cases <- list(
  list(shift = 0, gaps = FALSE, settings = list(network = "signed hybrid", power = 5)),
  list(shift = 0, gaps = FALSE, settings = list(network = "unsigned", power = 5)),
  list(shift = 0, gaps = TRUE, settings = list(network = "signed", power = 10)),
  list(shift = 25, gaps = FALSE, settings = list(network = "signed", power = 10))
)
with_bicor <- lapply(bicor_cases, function(case) {
  values <- if (case$gaps) gaps else x
  values[1:2, ] <- values[1:2, ] + case$shift
  settings <- setNames(case$settings, in_r[names(case$settings)])
  given <- c(list(values, corType = "bicor"), settings)
  labels_with <- function(...) unname(do.call(found, c(given, list(...))))
  unmerged <- labels_with(mergeCutHeight = 0)
  by_pearson <- mergeCloseModules(values, unmerged, cutHeight = 0.15, relabel = TRUE, verbose = 0)
  c(case, list(labels = labels_with(), merged_by_pearson = by_pearson$colors))
})

# Patients 1 to 4 lack most genes. Without them, genes 1 to 20 are too sparse; without those, so is
# patient 5, who has exactly half of the rest; and without that patient, gene 21 is constant.
# Patient 6 has one gene over half. Patient 7 goes at once, though it has most of the final genes.
sparse <- x
sparse[1:4, 41:genes] <- NA
sparse[43:patients, 1:20] <- NA
sparse[5, sample(22:genes, 190)] <- NA
sparse[6, sample(22:genes, 189)] <- NA
sparse[7, c(1:20, sample(22:genes, 180))] <- NA
sparse[-5, 21] <- 1
sparse_samples <- lapply(c("pearson", "bicor"), function(measure) {
  net <- blockwiseModules(
    sparse, power = 10, networkType = "signed", TOMType = "unsigned", corType = measure,
    numericLabels = TRUE, verbose = 0
  )
  list(
    measure = measure, missing = which(is.na(sparse)) - 1, labels = unname(net$colors),
    samples_left_out = which(!net$goodSamples) - 1,
    genes_left_out = which(!unname(net$goodGenes)) - 1,
    eigengenes = unname(as.matrix(net$MEs[paste0("ME", seq_len(max(net$colors)))]))
  )
})

# Empty samples are left out, yet count in the p-values by which a gene moves to another module.
padded <- rbind(x, matrix(NA, 70, genes))
with_empty_samples <- unname(found(padded, "unsigned", 1))

cohorts <- c("breast_chemo", "covid_plasma", "tcga_hnsc", "tcga_kirc", "urothelial_icb")
public <- sapply(cohorts, simplify = FALSE, function(name) {
  file <- file.path(commandArgs(TRUE)[1], name, "expression.csv.gz")
  real <- read.csv(file, row.names = 1, check.names = FALSE)
  list(signed = unname(found(real, "signed", 12)), unsigned = unname(found(real, "unsigned", 6)))
})

reference <- list(
  cases = Map(function(one, own) list(settings = one, labels = unname(own)), cases, labels),
  eigengenes = unname(as.matrix(eigengenes)), kme = unname(cor(x, eigengenes)),
  k_total = k$kTotal, k_within = k$kWithin, colours = labels2colors(0:40), traits = traits,
  r = unname(r), p = unname(corPvalueStudent(r, patients)), cox = unname(t(cox)),
  with_gaps = with_gaps, public = public, with_bicor = with_bicor,
  sparse_samples = sparse_samples, with_empty_samples = with_empty_samples
)
out <- gzfile("modules.json.gz")
writeLines(jsonlite::toJSON(reference, digits = I(7), auto_unbox = TRUE, na = "null"), out)
close(out)
