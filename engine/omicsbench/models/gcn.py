"""PyG's `GCN` (Kipf and Welling 2017): h' = D^-1/2 (A + I) D^-1/2 h W + b."""

from functools import partial
from operator import attrgetter

from omicsbench.models.stack import LinearLayer, Stack

GCN = partial(Stack, partial(LinearLayer, attrgetter("normalised"), own=False, glorot=True))
