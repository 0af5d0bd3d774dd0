"""The tables that `explain` leaves in a result folder."""

import io
import json
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from omicsbase.hashing import content_id
from omicsbase.paths import children
from omicsbase.staging import staging
from omicsbench.core.arms import REAL
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import Results
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.tables import EXPLAINED_EDGES, EXPLAINED_GENES

TOP = 20  # the ranks that count towards stability

_ABOUT = "about.json"
_ABOUT_KEYS = ("cohort", "model", "graph", "splits", "permutations")  # files hold these


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `explain` returns. docs/predict-explain.md gives the columns.

    Attributes
    ----------
    cohort, model, graph
        What was explained.
    splits, permutations
        How many splits were refitted, and under how many permutations of the labels.
    genes
        A row per gene that any split selected, the most important first.
    edges
        Likewise. It is empty for a model that took nothing from a graph.

    Examples
    --------
    >>> import omicsbench
    >>> found = omicsbench.explain("results/planted")
    >>> found.model, found.splits, len(found.genes)
    ('graphlinear', 5, 120)
    """

    cohort: str
    model: str
    graph: str
    splits: int
    permutations: int
    genes: pd.DataFrame
    edges: pd.DataFrame


def safe_name(*names: str) -> str:
    """For a file. Different names may give the same, so add a hash."""
    return "-".join(re.sub(r"[^A-Za-z0-9]", "_", name)[:30] for name in names)


def write_explanation(folder: ResultFolder, results: Results, explanation: Explanation) -> str:
    """Returns where its tables are."""
    arm = explanation.cohort, explanation.model, explanation.graph
    facts = (*arm, explanation.splits, explanation.permutations)
    about = dict(zip(_ABOUT_KEYS, facts, strict=True))
    contents = {
        EXPLAINED_GENES.file: to_csv(explanation.genes),
        EXPLAINED_EDGES.file: to_csv(explanation.edges),
        _ABOUT: json.dumps(about | {"trials": _trials_hash(results, about)}).encode(),
    }
    place = f"{folder.explanations.name}/{safe_name(*arm)}-{content_id(arm)[:6]}"
    with staging(folder.path) as stage:
        for name, content in contents.items():
            stage.path(f"{place}/{name}").write_bytes(content)
        stage.publish(*(f"{place}/{name}" for name in contents))
    return str(folder.path / place)


def read_explanations(folder: ResultFolder, results: Results) -> list[Explanation]:
    """Those that explain the folder's present finished trials."""
    found = []
    for place in children(folder.explanations):
        try:
            about = json.loads((place / _ABOUT).read_bytes())
            if about.pop("trials") == _trials_hash(results, about):
                files = (place / table.file for table in (EXPLAINED_GENES, EXPLAINED_EDGES))
                tables = [read_csv(io.BytesIO(file.read_bytes())) for file in files]
                found.append(Explanation(*(about[key] for key in _ABOUT_KEYS), *tables))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            continue  # none of ours
    return found


def _trials_hash(results: Results, about: dict[str, Any]) -> str:
    plan, arm = results.plan, ["cohort", "model", "graph"]
    own = (plan[arm] == [about[key] for key in arm]).all(axis=1) & (plan["control"] == REAL)
    finished = results.trials["trial_id"][results.trials["status"] == "ok"]
    return content_id(plan["trial_id"][own & plan["trial_id"].isin(finished)].tolist())
