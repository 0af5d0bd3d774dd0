"""Cohorts: built in, or read from users' files."""
