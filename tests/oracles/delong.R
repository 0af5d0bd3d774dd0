# Writes the values that tests/stats/test_estimates.py holds a single split to. Made with pROC 1.19.1.
library(pROC)
set.seed(1)
label <- rep(0:1, c(41, 19))
first <- round(0.8 * label + rnorm(60), 1)  # rounded, so that there are ties
second <- round(0.5 * first + rnorm(60), 1)
curves <- lapply(list(first, second), function(x) roc(label, x, direction = "<", quiet = TRUE))
test <- roc.test(curves[[1]], curves[[2]], method = "delong", paired = TRUE)
gain <- auc(curves[[1]]) - auc(curves[[2]])
found <- list(
  label = label, first = first, second = second,
  values = c(sapply(curves, auc), gain),
  errors = c(sqrt(sapply(curves, var)), gain / unname(test$statistic))
)
jsonlite::write_json(found, "delong.json", digits = 12)
