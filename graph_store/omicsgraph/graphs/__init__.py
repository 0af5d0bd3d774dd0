"""A graph in memory: its statistics, its null graphs and its exports."""
