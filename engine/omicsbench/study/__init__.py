"""Study files: what to compare, on which cohorts."""
