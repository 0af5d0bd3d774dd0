"""Every random draw is seeded by small numbers that may coincide. A last one keeps them apart."""

import numpy as np

CONTROL = 1
TRAINING = 2
SELECTION = 3
PERMUTATION = 4
PLANTING = 5
SUBSET = 6


def training_seed(seed: int, split: int) -> int:
    sequence = np.random.SeedSequence([seed, split, TRAINING])
    return int(sequence.generate_state(1)[0])
