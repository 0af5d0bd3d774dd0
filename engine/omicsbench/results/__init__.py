"""The result folder. docs/results.md gives its format."""
