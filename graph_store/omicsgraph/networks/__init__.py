"""Networks that come from files, and how their ids meet a cohort's."""
