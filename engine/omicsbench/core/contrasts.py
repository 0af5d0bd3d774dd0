"""The comparisons that a study declares before it trains."""

from dataclasses import dataclass
from typing import NamedTuple

from omicsbench.core.arms import ArmKey

# The built-in questions. That on the clinical variables has the name of their layer.
SIGNAL = "signal"
LAYER = "layer"
GRAPH = "graph"  # does a model with a graph beat the best one without?
VERDICT = "verdict"  # does a graph help a model?


class Asked(NamedTuple):
    """What one answer is to."""

    question: str
    subject: str = ""  # for a question that is asked of several things, such as each layer

    @property
    def id(self) -> str:
        """In the column `question` of answers.csv."""
        return f"{self.question}:{self.subject}" if self.subject else self.question


@dataclass(frozen=True)
class Contrast:
    """Does `arm` beat its rivals? Manifests hold these fields.

    A question's contrasts are corrected as one family. Those with the same subject give one
    answer, which is yes if any of them is.
    """

    question: str
    arm: ArmKey
    rivals: tuple[ArmKey, ...] = ()  # it must beat the best of these or, without any, chance
    subject: str = ""
    is_about_prior: bool = False  # if so, an arm that took nothing from its prior cannot answer
    # Of a verdict alone, whose rivals are the arm's controls: the one that takes the prior away.
    # The arm must beat them all, and is also tested for losing to this one.
    removal: str = ""
    shuffles: tuple[ArmKey, ...] = ()  # controls that it must beat beside the best of its rivals
    by_remainders: bool = False  # whether that test says yes, where else the difference would
    builds_on_rival: bool = False  # whether the arm's scores hold the rival's at their full size

    @property
    def asked(self) -> Asked:
        return Asked(self.question, self.subject)
