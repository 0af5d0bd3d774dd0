"""The tables that `explain` leaves in a result folder."""

import json
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import Results
from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsbench.results.staging import staging
from omicsgraph.files import children
from omicsgraph.hashing import content_id

TOP = 20  # the ranks that count towards stability

_ABOUT = "about.json"


@dataclass(frozen=True, eq=False)
class Explanation:
    cohort: str
    model: str
    graph: str
    splits: int
    permutations: int
    genes: pd.DataFrame
    edges: pd.DataFrame  # empty for a model without a graph


def safe_name(*names: str) -> str:
    """For a file. Different names may give the same, so add a hash."""
    return "-".join(re.sub(r"[^A-Za-z0-9]", "_", name)[:30] for name in names)


def write_explanation(folder: ResultFolder, results: Results, explanation: Explanation) -> str:
    """Returns where its tables are."""
    tables = {"genes.csv": explanation.genes, "edges.csv": explanation.edges}
    about = {
        key: one for key, one in vars(explanation).items() if not isinstance(one, pd.DataFrame)
    }
    contents = {name: to_csv(table) for name, table in tables.items()}
    contents[_ABOUT] = json.dumps(about | {"trials": _trials_hash(results, about)}).encode()
    arm = explanation.cohort, explanation.model, explanation.graph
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
                with (
                    (place / "genes.csv").open("rb") as genes,
                    (place / "edges.csv").open("rb") as edges,
                ):
                    found.append(Explanation(**about, genes=read_csv(genes), edges=read_csv(edges)))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            continue  # none of ours
    return found


def _trials_hash(results: Results, about: dict[str, Any]) -> str:
    plan, arm = results.plan, ["cohort", "model", "graph"]
    own = (plan[arm] == [about[key] for key in arm]).all(axis=1) & (plan["control"] == "real")
    finished = results.trials["trial_id"][results.trials["status"] == "ok"]
    return content_id(plan["trial_id"][own & plan["trial_id"].isin(finished)].tolist())
