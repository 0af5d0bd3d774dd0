"""The tables that `explain` leaves in a result folder."""

import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from omicsbase.hashing import content_id
from omicsbase.paths import children
from omicsbase.staging import staging
from omicsbench.core.arms import REAL
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.tables import EXPLAINED_EDGES, EXPLAINED_GENES, EXPLAINED_SETS, ResultTable

FORMAT_VERSION = 2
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
    gene_sets
        Those of the study's `gene_sets` that hold any of the top genes, the clearest first.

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
    gene_sets: pd.DataFrame


def safe_name(*names: str) -> str:
    """For a file. Different names may give the same, so add a hash."""
    return "-".join(re.sub(r"[^A-Za-z0-9]", "_", name)[:30] for name in names)


def write_explanation(
    folder: ResultFolder, results: StoredResults, explanation: Explanation
) -> str:
    """Returns where its tables are."""
    arm = explanation.cohort, explanation.model, explanation.graph
    facts = (*arm, explanation.splits, explanation.permutations)
    about = dict(zip(_ABOUT_KEYS, facts, strict=True))
    stamps = {"trials": _trials_hash(results, about), "format_version": FORMAT_VERSION}
    contents = {
        EXPLAINED_GENES.file: to_csv(explanation.genes),
        EXPLAINED_EDGES.file: to_csv(explanation.edges),
        EXPLAINED_SETS.file: to_csv(explanation.gene_sets),
        _ABOUT: json.dumps(about | stamps).encode(),
    }
    place = f"{folder.explanations.name}/{safe_name(*arm)}-{content_id(arm)[:6]}"
    with staging(folder.path) as stage:
        for name, content in contents.items():
            stage.path(f"{place}/{name}").write_bytes(content)
        stage.publish(*(f"{place}/{name}" for name in contents))
    return str(folder.path / place)


def read_explanations(folder: ResultFolder, results: StoredResults) -> list[Explanation]:
    """Those that explain the folder's present finished trials."""
    found = []
    for place in children(folder.explanations):
        try:
            about = json.loads((place / _ABOUT).read_bytes())
            if about.pop("trials") == _trials_hash(results, about):
                tables = _read_tables(place, about.get("format_version", 1))
                found.append(Explanation(*(about[key] for key in _ABOUT_KEYS), *tables))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            continue  # none of ours
    return found


def _read_tables(place: Path, version: int) -> list[pd.DataFrame]:
    """Version 1 had no symbols, effects or gene sets."""

    def read(table: ResultTable) -> pd.DataFrame:
        return table.frame(read_csv(io.BytesIO((place / table.file).read_bytes())))

    genes, edges = read(EXPLAINED_GENES), read(EXPLAINED_EDGES)
    if version > 1:
        return [genes, edges, read(EXPLAINED_SETS)]
    genes["symbol"], edges[["symbol", "other_symbol"]] = (
        genes["gene"],
        edges[["gene", "other_gene"]],
    )
    return [genes, edges, EXPLAINED_SETS.frame([])]


def _trials_hash(results: StoredResults, about: dict[str, Any]) -> str:
    plan, arm = results.plan, ["cohort", "model", "graph"]
    own = (plan[arm] == [about[key] for key in arm]).all(axis=1) & (plan["control"] == REAL)
    finished = results.trials["trial_id"][results.trials["status"] == "ok"]
    return content_id(plan["trial_id"][own & plan["trial_id"].isin(finished)].tolist())
