"""The one route from a cohort's rows to what a model is fitted on."""
