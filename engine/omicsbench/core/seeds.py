"""Every random draw is seeded by small numbers that may coincide. A last one keeps them apart."""

import numpy as np

CONTROL, TRAINING, SELECTION, PERMUTATION = 1, 2, 3, 4


def training_seed(seed: int, split: int) -> int:
    return int(np.random.SeedSequence([seed, split, TRAINING]).generate_state(1)[0])
