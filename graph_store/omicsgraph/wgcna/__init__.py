"""WGCNA's adjacency, choice of power and topological overlap."""
