# Writes the values that tests/inputs/test_adjustment.py holds ComBat to. Made with sva 3.46.0.
library(sva)
set.seed(1)
batch <- rep(c("a", "b", "c"), c(5, 8, 11))
level <- match(batch, c("a", "b", "c"))
x <- round(matrix(rnorm(24 * 12), 24) * level + matrix(rnorm(3 * 12, 1:3), 3)[level, ] + 8, 3)
adjusted <- t(ComBat(t(x), batch))
write.csv(data.frame(batch, raw = x, adjusted = round(adjusted, 6)), "combat.csv", row.names = FALSE)
