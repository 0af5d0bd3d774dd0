"""What a reviewer asks of a model: the same for a study's test patients and for a new cohort."""
