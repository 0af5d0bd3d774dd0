"""The positive controls: effects of a known size along a graph, for a model to find."""

from typing import NamedTuple

WHOLE = "whole"  # along all of its edges
PART = "part"  # along those of a part that is as large as a pathway
EFFECTS = (WHOLE, PART)


class Planting(NamedTuple):
    graph: str  # its name in the study
    effect: str
