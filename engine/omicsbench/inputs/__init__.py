"""Reads and checks all that a study names: its cohorts, networks and gene sets."""
