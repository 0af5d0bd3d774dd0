"""From files to a cohort: formats, joining, and the checks of values."""
