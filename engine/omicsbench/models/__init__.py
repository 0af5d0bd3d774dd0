"""Models and their training: arrays in, probabilities out.

Apart from `catalog`, the neural ones need only torch, NumPy and SciPy.
"""
