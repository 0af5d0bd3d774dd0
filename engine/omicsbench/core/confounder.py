"""What a model may recognise in place of the outcome."""

from typing import NamedTuple

import numpy as np

# The first two are technical, and can take a signal away. The last may be biology, and is named.
BATCH = "batch"
DEPTH = "depth"
OTHER = "other"


class Confounder(NamedTuple):
    name: str
    kind: str
    levels: np.ndarray  # of each sample, numbered from 0
