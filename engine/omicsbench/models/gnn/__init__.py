"""The networks, as torch modules that need only torch, NumPy and SciPy."""
