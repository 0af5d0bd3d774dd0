"""The ideas that everything else speaks of: task, cohort, layer, split, metric and arm."""
