"""WGCNA's modules: finding them, and what they say about traits, gene sets and other cohorts."""
