"""Ranks the genes and edges behind a finished study's model, beside refits on permuted labels."""

import json
import os
from typing import Any

import joblib
import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

from omicsbench.analysis import redo_report
from omicsbench.apply.attribution import edge_importance, gene_importance
from omicsbench.apply.choice import Refitter, choose_model
from omicsbench.progress import Progress
from omicsbench.results.explanations import TOP, Explanation, write_explanation
from omicsbench.results.folder import ResultFolder
from omicsbench.splits import Split
from omicsbench.stats.arms import choose
from omicsbench.stats.estimate import ALPHA
from omicsbench.study.load import StudySource
from omicsbench.trials.fitting import fit, ready_to_fit
from omicsbench.trials.permutations import permuted_labels
from omicsbench.trials.selection import PreparedSplit
from omicsgraph.errors import InputError

# With fewer permutations, no p-value could reach 0.05.
LEAST_PERMUTATIONS, _MOST_PERMUTATIONS = 19, 9999
_SPLITS_OF_A_NETWORK, _SPLITS_OF_OTHERS = 5, 15
_SECONDS_WORTH_PROCESSES = 30
_SCORES = [
    "importance",
    "null_importance",
    "p",
    "passes_null",
    "stability",
    "null_stability",
    "selected",
]


def explain(
    out: str | os.PathLike[str],
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    permutations: int = LEAST_PERMUTATIONS,
    progress: Progress | None = None,
) -> Explanation:
    """Explain the recommended model of the result folder `out`, or a named one.

    The tables go into that folder and its report. `study` says where the study's own inputs are, if
    the folder cannot.
    """
    if not LEAST_PERMUTATIONS <= permutations <= _MOST_PERMUTATIONS:
        raise InputError(
            f"permutations is {permutations}; give {LEAST_PERMUTATIONS} to {_MOST_PERMUTATIONS}"
        )
    progress, folder = progress or Progress(), ResultFolder(out)
    results = folder.read_results()
    choice = choose_model(results, cohort, model, graph)
    refitter = Refitter.of(results, choice, study)
    splits = refitter.inputs.splits[
        : _SPLITS_OF_A_NETWORK if refitter.kind.neural else _SPLITS_OF_OTHERS
    ]
    nulls = permuted_labels(refitter.inputs.cohort, splits, permutations, refitter.split_seed)
    if len(nulls) < permutations:
        raise InputError(
            "a class is too small to be in every training part once labels are permuted"
        )

    chosen = choose(choice.ranked, []).drop_duplicates("split").set_index("split")
    labellings = [refitter.inputs.cohort.labels, *nulls]
    tasks = [
        joblib.delayed(_importances)(
            refitter, split, *chosen.loc[split.number, ["nodes", "settings"]], labellings
        )
        for split in splits
    ]
    seconds = chosen["seconds"].mean() * len(splits) * len(labellings)
    workers = min(CPU_COUNT, len(tasks)) if seconds > _SECONDS_WORTH_PROCESSES else 1
    progress.begin(f"Refitting each split {len(labellings)} times", len(tasks))
    genes: list[dict[str, Any]] = []
    edges: list[dict[str, Any]] = []
    try:
        for done, found in enumerate(
            joblib.Parallel(workers, return_as="generator")(tasks), start=1
        ):
            genes, edges = genes + found[0], edges + found[1]
            progress.update(done)
    finally:
        progress.end()

    sizes = len(splits), permutations
    tables = _ranking(genes, ["gene"], *sizes), _ranking(edges, ["gene", "other_gene"], *sizes)
    explanation = Explanation(choice.cohort, choice.model, choice.graph, *sizes, *tables)
    progress.say(f"Tables: {write_explanation(folder, results, explanation)}")
    redo_report(out)
    return explanation


def _importances(
    refitter: Refitter, split: Split, nodes: str, settings: str, labellings: list[np.ndarray]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Genes are selected and graphs built anew under each labelling. The first is the real one."""
    prepared = PreparedSplit(refitter.inputs.cohort, split, refitter.inputs.spec)
    fitting, genes, edges = refitter.fitting(json.loads(settings), split.number), [], []
    with ready_to_fit(refitter.kind):
        for labelling, labels in enumerate(labellings):
            selection, graph = refitter.select(prepared, nodes, labels=labels)
            names, parts = selection.data.genes, selection.data.parts
            fitted = fit(fitting, parts["train"], parts["validation"], graph)
            of_genes = gene_importance(refitter.kind, fitted, parts["test"], graph)
            where = {"labelling": labelling, "split": split.number}
            genes += [where | {"gene": g, "value": v} for g, v in zip(names, of_genes, strict=True)]
            if graph:
                for edge, value in edge_importance(fitted, parts["test"], graph, of_genes).items():
                    gene, other = (names[end] for end in graph.edge_index[:, edge])
                    edges.append(where | {"gene": gene, "other_gene": other, "value": value})
    return genes, edges


def _ranking(
    rows: list[dict[str, Any]], keys: list[str], splits: int, permutations: int
) -> pd.DataFrame:
    """An item that a split did not select has importance 0 there."""
    if not any(row["labelling"] == 0 for row in rows):
        return pd.DataFrame(columns=[*keys, *_SCORES])
    found = pd.DataFrame(rows)
    place = found.groupby(["labelling", "split"])["value"].rank(ascending=False, method="first")
    found = found.assign(
        importance=found["value"], stability=(place <= TOP) & (found["value"] > 0), selected=1
    )
    means = (
        found.groupby(["labelling", *keys])[["importance", "stability", "selected"]].sum() / splits
    )
    means = means.reset_index().sort_values("importance", ascending=False, kind="stable")
    means["rank"] = means.groupby("labelling").cumcount()
    real, null = means[means["labelling"] == 0].set_index("rank"), means[means["labelling"] > 0]

    by_rank = null.groupby("rank")[["importance", "stability"]].sum() / permutations
    # Against each permutation's best, so that p holds for the whole list (Westfall and Young).
    best = null.groupby("labelling")["importance"].max().reindex(range(1, permutations + 1))
    beaten_by = (best.fillna(0).clip(lower=0).to_numpy() >= real[["importance"]].to_numpy()).sum(
        axis=1
    )
    real = (
        real.join(by_rank.add_prefix("null_"))
        .fillna(0)
        .assign(p=(1 + beaten_by) / (1 + permutations))
    )
    # What the model uses in vain scatters around 0, so the worst item shows how far noise reaches.
    clear = real["importance"] > -real["importance"].min()
    return real.assign(passes_null=(real["p"] <= ALPHA) & clear)[[*keys, *_SCORES]].reset_index(
        drop=True
    )
