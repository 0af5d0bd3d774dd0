# Writes the values that tests/stats/test_pooling.py holds the pooling to. Made with metafor 4.8.0.
library(metafor)
set.seed(1)
case <- function(cohorts, tau) {
  errors <- round(runif(cohorts, 0.01, 0.05), 4)
  values <- round(rnorm(cohorts, 0.02, sqrt(tau^2 + errors^2)), 4)
  fit <- rma(values, sei = errors, method = "PM", test = "knha", control = list(tol = 1e-14))
  fixed <- rma(values, sei = errors, method = "EE")
  further <- predict(fit)
  list(
    values = values, errors = errors, mean = c(fit$b), interval = c(fit$ci.lb, fit$ci.ub),
    p = fit$pval, tau = sqrt(fit$tau2), i2 = fixed$I2 / 100,
    prediction = c(further$pi.lb, further$pi.ub), fixed_width = fixed$ci.ub - fixed$ci.lb
  )
}
found <- Map(case, c(2, 3, 6, 19, 19, 8, 5), c(0.1, 0.08, 0.05, 0.03, 0.1, 0, 0))
jsonlite::write_json(found, "pooling.json", digits = 12, auto_unbox = TRUE)
