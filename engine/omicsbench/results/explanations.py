"""The tables that `explain` leaves in a result folder."""

import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import pandas as pd

from omicsbase.hashing import content_id
from omicsbase.paths import children
from omicsbase.staging import staging
from omicsbench.core.arms import REAL
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.tables import (
    EXPLAINED_CLINICAL,
    EXPLAINED_COMMUNITIES,
    EXPLAINED_EDGES,
    EXPLAINED_GENES,
    EXPLAINED_SETS,
    ResultTable,
)

FORMAT_VERSION = 4
TOP = 20  # the ranks that count towards stability

_ABOUT = "about.json"
_LONGEST_NAME = 30  # characters of each name within a file's
_HASH_DIGITS = 6  # which tell apart the folders of arms with the same safe name


class _About(TypedDict):
    """The content of about.json."""

    cohort: str
    model: str
    graph: str
    splits: int
    permutations: int
    trials: str  # a hash of the finished trials that were explained
    format_version: int  # absent in version 1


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
    communities
        The parts of its graph that `graphridge` made terms of, the most important first.
    clinical
        The model's clinical variables, with a row for each level against its reference.

    Examples
    --------
    >>> import omicsbench
    >>> found = omicsbench.explain("results/planted")
    >>> found.model, found.splits, len(found.genes)
    ('graphridge', 5, 120)
    """

    cohort: str
    model: str
    graph: str
    splits: int
    permutations: int
    genes: pd.DataFrame
    edges: pd.DataFrame
    gene_sets: pd.DataFrame
    communities: pd.DataFrame
    clinical: pd.DataFrame


def safe_name(*names: str) -> str:
    """For a file. Different names may give the same, so add a hash."""
    return "-".join(re.sub(r"[^A-Za-z0-9]", "_", name)[:_LONGEST_NAME] for name in names)


def write_explanation(
    folder: ResultFolder, results: StoredResults, explanation: Explanation
) -> str:
    """Returns where its tables are."""
    cohort = explanation.cohort
    model = explanation.model
    graph = explanation.graph
    about = _About(
        cohort=cohort,
        model=model,
        graph=graph,
        splits=explanation.splits,
        permutations=explanation.permutations,
        trials=_trials_hash(results, cohort, model, graph),
        format_version=FORMAT_VERSION,
    )
    contents = {
        EXPLAINED_GENES.file: to_csv(explanation.genes),
        EXPLAINED_EDGES.file: to_csv(explanation.edges),
        EXPLAINED_SETS.file: to_csv(explanation.gene_sets),
        EXPLAINED_COMMUNITIES.file: to_csv(explanation.communities),
        EXPLAINED_CLINICAL.file: to_csv(explanation.clinical),
        _ABOUT: json.dumps(about).encode(),
    }
    arm_hash = content_id((cohort, model, graph))[:_HASH_DIGITS]
    place = f"{folder.explanations.name}/{safe_name(cohort, model, graph)}-{arm_hash}"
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
            about: _About = json.loads((place / _ABOUT).read_bytes())
            present_trials = _trials_hash(results, about["cohort"], about["model"], about["graph"])
            if about["trials"] == present_trials:
                found.append(_read_explanation(place, about))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            continue  # none of ours
    return found


def _read_explanation(place: Path, about: _About) -> Explanation:
    """Version 1 had no symbols, effects or gene sets, and version 2 no communities.

    Up to version 3, clinical terms stand among the genes.
    """

    def read(table: ResultTable) -> pd.DataFrame:
        return table.frame(read_csv(io.BytesIO((place / table.file).read_bytes())))

    genes = read(EXPLAINED_GENES)
    edges = read(EXPLAINED_EDGES)
    version = about.get("format_version", 1)
    communities = read(EXPLAINED_COMMUNITIES) if version > 2 else EXPLAINED_COMMUNITIES.frame([])
    if version > 1:
        gene_sets = read(EXPLAINED_SETS)
    else:
        genes["symbol"] = genes["gene"]
        edges[["symbol", "other_symbol"]] = edges[["gene", "other_gene"]]
        gene_sets = EXPLAINED_SETS.frame([])
    return Explanation(
        cohort=about["cohort"],
        model=about["model"],
        graph=about["graph"],
        splits=about["splits"],
        permutations=about["permutations"],
        genes=genes,
        edges=edges,
        gene_sets=gene_sets,
        communities=communities,
        clinical=read(EXPLAINED_CLINICAL) if version > 3 else EXPLAINED_CLINICAL.frame([]),
    )


def _trials_hash(results: StoredResults, cohort: str, model: str, graph: str) -> str:
    plan = results.plan
    arm_columns = plan[["cohort", "model", "graph", "control"]]
    is_of_arm = (arm_columns == [cohort, model, graph, REAL]).all(axis=1)
    finished = results.trials["trial_id"][results.trials["status"] == "ok"]
    is_finished = plan["trial_id"].isin(finished)
    return content_id(plan["trial_id"][is_of_arm & is_finished].tolist())
