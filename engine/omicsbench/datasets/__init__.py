"""The cohorts that a study can name."""
