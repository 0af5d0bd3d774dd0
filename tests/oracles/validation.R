# Writes validation.json. Run it from this folder.
library(survival)
set.seed(2)
n <- 120
d <- data.frame(
  score = round(rnorm(n), 2), age = round(rnorm(n, 60, 10)), psa = round(rlnorm(n, 1, 1.2), 2),
  stage = sample(c("I", "II", "III", "IV"), n, TRUE), ecog = sample(0:2, n, TRUE)
)
risk <- 0.7 * d$score + 0.03 * (d$age - 60) + 0.4 * as.integer(factor(d$stage)) - 1
death <- floor(12 * rexp(n, exp(risk)))  # whole months, so with ties and with 0
end <- ceiling(runif(n, 0, 40))
d$time <- pmin(death, end)
d$event <- as.integer(death <= end)
d$case <- rbinom(n, 1, plogis(risk))
d$level <- round(10 + risk + rnorm(n), 2)
d$age[c(3, 50, 77)] <- NA
d$z <- d$score / sd(d$score[!is.na(d$age)])

terms <- ~ z + age + log2(psa) + stage + factor(ecog)
cox <- coxph(update(terms, Surv(time, event) ~ .), d)
logistic <- glm(update(terms, case ~ .), binomial, d)
linear <- lm(update(terms, level ~ .), d)
wald <- function(fit) unname(cbind(coef(fit), confint.default(fit)))

horizon <- 10
d$p_case <- plogis(1.3 * d$score - 0.2)
d$p_event <- 1 - 0.55^exp(0.9 * d$score)
by_horizon <- function(rows) {
  fit <- summary(survfit(Surv(time, event) ~ 1, d[rows, ]), times = horizon, extend = TRUE)
  1 - c(fit$surv, fit$upper, fit$lower)
}
net_benefit <- function(p, share, threshold) {
  treated <- p >= threshold
  mean(treated) * (share(treated) - (1 - share(treated)) * threshold / (1 - threshold))
}
# Events come first at a tied time, as in rttright.
weights <- rttright(Surv(time, event) ~ 1, d, times = horizon + 0.5)
had_event <- d$time <= horizon & d$event == 1
d$group <- cut(0.9 * d$score, c(-Inf, -0.4, 0.3, Inf), c("low", "middle", "high"))
curves <- survfit(Surv(time, event) ~ group, d)

cat(jsonlite::toJSON(list(
  patients = as.list(d), horizon = horizon,
  survival = list(
    adjusted = exp(wald(cox)), p = unname(summary(cox)$coefficients[, 5]),
    slope = wald(coxph(Surv(time, event) ~ I(0.9 * score), d))[1, ],
    observed_over_expected = by_horizon(TRUE) / mean(d$p_event),
    brier = weighted.mean((had_event - d$p_event)^2, weights),
    null_brier = weighted.mean((had_event - by_horizon(TRUE)[1])^2, weights),
    net_benefit = net_benefit(d$p_event, function(rows) by_horizon(rows)[1], 0.4)
  ),
  classification = list(
    adjusted = exp(wald(logistic))[-1, ], p = unname(summary(logistic)$coefficients[-1, 4]),
    slope = wald(glm(case ~ qlogis(p_case), binomial, d))[2, ],
    observed_over_expected = c(mean(d$case), binom.test(sum(d$case), n)$conf.int) / mean(d$p_case),
    brier = mean((d$case - d$p_case)^2), null_brier = mean((d$case - mean(d$case))^2),
    net_benefit = net_benefit(d$p_case, function(rows) mean(d$case[rows]), 0.4)
  ),
  regression = list(
    adjusted = unname(cbind(coef(linear), confint(linear)))[-1, ],
    p = unname(summary(linear)$coefficients[-1, 4]),
    slope = with(list(fit = lm(level ~ score, d)), unname(c(coef(fit)[2], confint(fit)[2, ]))),
    observed_over_expected = c(mean(d$level), t.test(d$level)$conf.int) / mean(10 + d$score),
    brier = mean((d$level - 10 - d$score)^2), null_brier = mean((d$level - mean(d$level))^2)
  ),
  curves = list(
    time = curves$time, at_risk = curves$n.risk, events = curves$n.event,
    censored = curves$n.censor, survival = curves$surv,
    survival_low = curves$lower, survival_high = curves$upper
  )
), digits = 9, auto_unbox = TRUE, na = "null"), "\n", file = "validation.json")
