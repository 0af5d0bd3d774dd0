"""What the positive controls let a table of verdicts say of the graphs themselves."""

from collections.abc import Sequence

from omicsbench.core.plantings import EFFECTS, WHOLE
from omicsbench.core.reasons import NO, YES
from omicsbench.report import words
from omicsbench.results.tables import Row


def finders(verdicts: Sequence[Row], effect: str = WHOLE) -> list[Row]:
    return [row for row in verdicts if row[f"found_{effect}"] == YES]


def graphs_without_finder(verdicts: Sequence[Row], effect: str = WHOLE) -> list[str]:
    with_finder = {row["graph"] for row in finders(verdicts, effect)}
    return [*dict.fromkeys(row["graph"] for row in verdicts if row["graph"] not in with_finder)]


def why_not_vouched(verdicts: Sequence[Row]) -> str | None:
    """As a clause. None if each graph has a model that found the effect along all of it."""
    graphs = graphs_without_finder(verdicts)
    if not graphs:
        return None
    if any(row[f"found_{WHOLE}"] == NO for row in verdicts if row["graph"] in graphs):
        return words.MISSED_BY_ALL.format(unvouched=" or ".join(graphs))
    return words.NO_POSITIVE_CONTROL


def what_would_be_found(verdicts: Sequence[Row]) -> str:
    """As a sentence, where each graph is vouched for."""
    found = tuple(not graphs_without_finder(verdicts, effect) for effect in EFFECTS)
    return f"The study {words.WOULD_HAVE_FOUND[found]}."
