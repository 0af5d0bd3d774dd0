"""What omicsgraph and omicsbench both stand on: errors, paths, settings, text and downloads."""
