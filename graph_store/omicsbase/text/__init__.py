"""Delimited text as people and spreadsheets save it."""
