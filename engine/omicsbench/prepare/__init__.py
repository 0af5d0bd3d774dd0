"""Filtering, adjustment, imputation and scaling: fitted on training rows, and applied to any."""
