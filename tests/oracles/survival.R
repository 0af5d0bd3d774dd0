# Writes survival.json. Run it from this folder, and then brier.py.
library(survival)
set.seed(1)
x <- matrix(round(rnorm(80 * 4), 2), 80)
death <- ceiling(12 * rexp(80, exp(x %*% c(0.8, -0.5, 0, 0.3))))  # whole months, so with ties
end <- ceiling(runif(80, 0, 30))
y <- Surv(pmin(death, end), death <= end)
plain <- coxph(y ~ x, control = coxph.control(eps = 1e-11, toler.chol = 1e-13))
shrunk <- coxph(y ~ ridge(x, theta = 10, scale = FALSE))
risk <- round(plain$linear.predictors, 1)  # with ties too
times <- c(2, 5, 9, 14)
harrell <- concordance(y ~ risk, reverse = TRUE, influence = 1)
uno <- concordance(y ~ risk, reverse = TRUE, timewt = "n/G2", ymax = max(times))
cat(jsonlite::toJSON(list(
  x = x, time = y[, 1], event = y[, 2], risk = risk, times = times,
  coefficients = unname(coef(plain)), ridge_coefficients = unname(coef(shrunk)),
  log_likelihood = plain$loglik[2],
  survival = unname(t(summary(survfit(plain, list(x = x)), times = times)$surv)),
  kaplan_meier = summary(survfit(y ~ 1), times = times)$surv,
  harrell = harrell$concordance, harrell_error = sqrt(harrell$var), influence = harrell$dfbeta,
  uno = uno$concordance
), digits = 9, auto_unbox = TRUE), "\n", file = "survival.json")
