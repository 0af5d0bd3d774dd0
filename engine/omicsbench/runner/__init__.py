"""Runs a study: prepares its splits, builds its graphs and trains its trials."""
