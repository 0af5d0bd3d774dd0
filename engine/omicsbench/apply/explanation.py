"""Ranks the genes and edges behind a finished study's model, beside refits on permuted labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.apply.attribution import importances
from omicsbench.apply.choice import choose_model
from omicsbench.apply.clinical_effects import clinical_table
from omicsbench.apply.communities import SplitCommunity, community_table
from omicsbench.apply.enrichment import enriched_sets
from omicsbench.apply.opening import opened
from omicsbench.apply.refitter import Refitter
from omicsbench.core.estimate import ALPHA
from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.permutations import permuted_labels
from omicsbench.core.splits import Split
from omicsbench.core.task import Task
from omicsbench.fitting.fitter import Fit
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.gene_sets import Membership, memberships
from omicsbench.report.progress import Progress, default_progress
from omicsbench.report.results import Results
from omicsbench.results.explanations import TOP, Explanation, write_explanation
from omicsbench.results.tables import EXPLAINED_EDGES, EXPLAINED_GENES, EXPLAINED_SETS
from omicsbench.runner.reporting import redo_report
from omicsbench.stats.arms import choose
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.load import StudySource

LEAST_PERMUTATIONS = 19  # with fewer, no p-value could reach 0.05
_MOST_PERMUTATIONS = 9999  # which give p-values down to 0.0001
# At most so many of the study's splits are refitted, each once for every permutation.
_SPLITS_OF_A_NETWORK = 5
_SPLITS_OF_OTHERS = 15
_SECONDS_WORTH_PROCESSES = 30  # refits that are expected to take less run in this process


class _Importances(NamedTuple):
    """A table for each fit, with its `labelling`, its `split` and each item's `value`."""

    genes: list[pd.DataFrame]
    edges: list[pd.DataFrame]
    variables: list[pd.DataFrame]  # clinical ones, under the heading `gene`
    communities: list[SplitCommunity]  # under the real labels


def explain(
    out: PathName | Results,
    *,
    cohort: str | None = None,
    model: str | None = None,
    graph: str | None = None,
    study: StudySource | None = None,
    permutations: int = LEAST_PERMUTATIONS,
    progress: Progress | None = None,
) -> Explanation:
    """Rank the genes and edges behind a study's model, beside refits on permuted labels.

    The tables also go into the folder and its report.

    Parameters
    ----------
    out
        A finished study's result folder, or what `run` returned.
    cohort
        Needed only if the study has several.
    model, graph
        Their names in the study. By default the recommended model, and for a named one the graph
        with the best validation score.
    study
        The study's file or keys, if its inputs have moved or were tables in memory.
    permutations
        How often each split is refitted on permuted labels, from 19 to 9,999.
    progress
        What is told how far the refits are. By default a notebook shows it, and a script does not.

    Returns
    -------
    Explanation
        The genes, the edges, the gene sets and the communities, the most important first.

    Examples
    --------
    >>> import omicsbench
    >>> omicsbench.explain("results/planted").genes.columns[:4].tolist()
    ['gene', 'importance', 'null_importance', 'p']
    """
    if not LEAST_PERMUTATIONS <= permutations <= _MOST_PERMUTATIONS:
        raise InputError(
            f"permutations is {permutations}; give {LEAST_PERMUTATIONS} to {_MOST_PERMUTATIONS}"
        )
    progress = progress or default_progress()
    folder, results, study = opened(out, study)
    choice = choose_model(results, cohort, model, graph)
    refitter = Refitter.of(results, choice, study)
    most = _SPLITS_OF_A_NETWORK if refitter.model.neural else _SPLITS_OF_OTHERS
    splits = refitter.inputs.splits[:most]
    nulls = permuted_labels(refitter.inputs.cohort, splits, permutations, refitter.fitter.seed)
    if len(nulls) < permutations:
        raise InputError(
            "a class is too small to be in every training part once labels are permuted"
        )

    chosen = choose(choice.ranked, []).drop_duplicates("split").set_index("split")
    labellings = [refitter.inputs.cohort.labels, *nulls]
    genes, edges, variables, communities = _refit_splits(
        refitter, splits, chosen, labellings, progress
    )

    about = _about_genes(refitter, chosen["selection"].iloc[0])
    ranked_genes = _ranking(genes, len(splits), permutations)
    of_genes = EXPLAINED_GENES.frame(ranked_genes.join(about, "gene") if genes else [])
    of_genes["symbol"] = of_genes["symbol"].fillna(of_genes["gene"])
    of_edges = EXPLAINED_EDGES.frame(_ranking(edges, len(splits), permutations))
    for side in ("", "other_"):
        of_edges[f"{side}symbol"] = of_edges[f"{side}gene"].map(about["symbol"])
    layer = refitter.inputs.cohort.layer
    try:
        members = memberships(refitter.gene_sets, layer)
    except InputError as error:
        progress.warn(f"No gene sets were tested: {error}")
        members = []
    passing = of_genes["gene"][of_genes["passes_null"]]
    explanation = Explanation(
        cohort=choice.cohort,
        model=choice.model,
        graph=choice.graph,
        splits=len(splits),
        permutations=permutations,
        genes=of_genes,
        edges=of_edges,
        gene_sets=_gene_sets(refitter, members, about, genes, passing),
        communities=community_table(communities, len(splits), layer.symbols(), members),
        clinical=clinical_table(
            refitter.inputs.cohort,
            results.typed_manifest.cohorts[choice.cohort].positive_class(),
            _ranking(variables, len(splits), permutations),
        ),
    )
    progress.say(f"Tables: {write_explanation(folder, results, explanation)}")
    redo_report(folder.path)
    return explanation


def _refit_splits(
    refitter: Refitter,
    splits: Sequence[Split],
    chosen: pd.DataFrame,
    labellings: list[np.ndarray],
    progress: Progress,
) -> _Importances:
    """`chosen` has the trial that each split chose, by the split's number."""
    jobs = []
    for split in splits:
        trial = chosen.loc[split.number]
        spec = refitter.spec(split, trial["selection"], trial["parameters"])
        jobs.append(joblib.delayed(_importances)(refitter, spec, labellings))
    seconds = chosen["seconds"].mean() * len(splits) * len(labellings)
    workers = min(CPU_COUNT, len(jobs)) if seconds > _SECONDS_WORTH_PROCESSES else 1
    progress.begin(f"Refitting each split {len(labellings)} times", len(jobs))
    genes = []
    edges = []
    variables = []
    communities = []
    try:
        for done, found in enumerate(joblib.Parallel(workers, return_as="generator")(jobs), 1):
            genes += found.genes
            edges += found.edges
            variables += found.variables
            communities += found.communities
            progress.update(done)
    finally:
        progress.end()
    return _Importances(genes, edges, variables, communities)


def _importances(refitter: Refitter, spec: FitSpec, labellings: list[np.ndarray]) -> _Importances:
    """Genes are selected and graphs built anew under each labelling. The first is the real one."""
    prepared = refitter.fitter.prepare(spec.split)
    genes = []
    edges = []
    variables = []
    real = None
    with refitter.model.ready():
        for labelling, labels in enumerate(labellings):
            # Left to tune itself on noise, a model would shrink to nothing, which any gene beats.
            relabelled = replace(spec, labels=labels, tuned_as=real)
            fit = refitter.fitter.fit(refitter.model, relabelled, prepared)
            selected, data, fitted = fit
            if labelling == 0:
                communities = _communities(fit, spec.split)
            real = real or fitted.state
            names = np.array(data.features.names, object)
            graph = data.graph
            of_genes, of_edges = importances(fitted, data.task, selected.data.parts["test"], graph)
            where = {"labelling": labelling, "split": spec.split.number}
            omics = data.features.omics
            if omics:
                genes.append(pd.DataFrame(where | {"gene": names, "value": of_genes})[:omics])
            if clinical := selected.preparations.get(CLINICAL):
                sums = pd.Series(of_genes[omics:]).groupby(clinical.encoding.variables).sum()
                variables.append(pd.DataFrame(where | {"gene": sums.index, "value": sums.array}))
            if graph and of_edges:
                ends, other_ends = names[graph.edge_index[:, list(of_edges)]]
                columns = {"gene": ends, "other_gene": other_ends, "value": list(of_edges.values())}
                edges.append(pd.DataFrame(where | columns))
    return _Importances(genes, edges, variables, communities)


def _communities(fit: Fit, split: Split) -> list[SplitCommunity]:
    values, labels = fit.selected.data.parts["test"]
    graph = fit.training.graph
    communities = []
    for used in fit.fitted.communities(values, fit.training.task.margin_weights(labels)):
        assert graph is not None
        genes = [graph.node[position] for position in used.members]
        is_whole = len(genes) == np.count_nonzero(graph.degrees())
        communities.append(
            SplitCommunity(split.number, used.block, genes, is_whole, used.importance)
        )
    return communities


def _about_genes(refitter: Refitter, selection: GeneSelection) -> pd.DataFrame:
    """The symbol and the effect of every feature that the model may take, by its name there."""
    cohort = refitter.inputs.cohort
    nobody = np.arange(0)
    everyone = refitter.fitter.prepare(Split(0, np.arange(len(cohort.samples)), nobody, nobody))
    features, values = everyone.all_features(selection.layers)
    symbols = {name: layer.symbols() for name, layer in cohort.layers.items()}
    pairs = zip(features.layers, features.genes, strict=True)
    named = Features([symbols[layer].get(gene, gene) for layer, gene in pairs], features.layers)
    about = gene_effects(cohort.task, cohort.labels, values)
    about = about.assign(symbol=named.names, name_in_layer=features.genes, layer=features.layers)
    return about.set_axis(features.names)


def gene_effects(task: Task, labels: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """A `direction`, `effect` and `effect_measure` for each gene of [patients, genes]."""
    values = values.astype(np.float64)
    sd = values.std(axis=0)
    z = (values - values.mean(axis=0)) / np.where(sd > 0, sd, np.inf)
    direction, effect, measure = task.effects(labels, z)
    return pd.DataFrame({"direction": direction, "effect": effect, "effect_measure": measure})


def _gene_sets(
    refitter: Refitter,
    members: Sequence[Membership],
    about: pd.DataFrame,
    parts: list[pd.DataFrame],
    passing: pd.Series,
) -> pd.DataFrame:
    """Of the first layer's genes: those that pass the null, and at least the top ones."""
    if not parts:
        return EXPLAINED_SETS.frame([])
    name, layer = next(iter(refitter.inputs.cohort.layers.items()))
    names_in_layer = about["name_in_layer"][about["layer"] == name]
    sums = pd.concat(parts).groupby(["labelling", "gene"], as_index=False)["value"].sum()
    ranked = sums[sums["value"] > 0].sort_values("value", ascending=False, kind="stable")
    rankings = [
        ranked["gene"][ranked["labelling"] == labelling].map(names_in_layer).dropna().tolist()
        for labelling in sums["labelling"].unique()
    ]
    listed = max(int(passing.isin(names_in_layer.index).sum()), TOP)
    return enriched_sets(rankings, listed, members, layer.symbols())


def _ranking(parts: list[pd.DataFrame], splits: int, permutations: int) -> pd.DataFrame:
    """An item that a split did not select has importance 0 there."""
    has_real_fit = any(part["labelling"].iloc[0] == 0 for part in parts)
    if not has_real_fit:
        return pd.DataFrame()
    found = pd.concat(parts, ignore_index=True)
    keys = [column for column in ("gene", "other_gene") if column in found]
    place = found.groupby(["labelling", "split"])["value"].rank(ascending=False, method="first")
    is_top = (place <= TOP) & (found["value"] > 0)
    found = found.assign(importance=found["value"], stability=is_top, selected=1)
    sums = found.groupby(["labelling", *keys])[["importance", "stability", "selected"]].sum()
    means = (sums / splits).reset_index().sort_values("importance", ascending=False, kind="stable")
    means["rank"] = means.groupby("labelling").cumcount()
    real = means[means["labelling"] == 0].set_index("rank")
    null = means[means["labelling"] > 0]

    by_rank = null.groupby("rank")[["importance", "stability"]].sum() / permutations
    # Against each permutation's best, so that p holds for the whole list (Westfall and Young).
    best = null.groupby("labelling")["importance"].max().reindex(range(1, permutations + 1))
    best = best.fillna(0).clip(lower=0).to_numpy()
    beaten = best >= real[["importance"]].to_numpy()
    real = real.join(by_rank.add_prefix("null_")).fillna(0)
    real["p"] = (1 + beaten.sum(axis=1)) / (1 + permutations)
    # What the model uses in vain scatters around 0, so the worst item shows how far noise reaches.
    reach = -real["importance"].min()
    may_beat = int(round(ALPHA * (1 + permutations), 9)) - 1  # so many permutations
    real["needed"] = max(reach, np.sort(best)[::-1][may_beat])
    real["passes_null"] = real["importance"] > real["needed"]
    return real.reset_index(drop=True)
