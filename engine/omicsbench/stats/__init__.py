"""From stored predictions to intervals and verdicts. docs/statistics.md gives the methods."""
