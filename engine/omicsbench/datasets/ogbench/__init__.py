"""OgBench's cohorts: where they come from, and what the paper found on them."""
