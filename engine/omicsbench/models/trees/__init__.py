"""The forest, and its blend with the ridge."""
