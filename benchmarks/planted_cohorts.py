"""Is the `graph` answer yes where an effect lies along STRING in real tumours, and only there?

The effect is planted in one real class, and then 15% of the labels are flipped. Each study names
that cohort and STRING, and leaves all else at its default.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import joblib
import networkx
import numpy as np
import pandas as pd
import yaml
from scipy import sparse

import omicsbench
from harness import verdict
from omicsbench.core.arms import ArmKey
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.runner import study_run
from omicsbench.runner.worker import run_pack
from omicsbench.stats.arms import collect_arms
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import load_study
from omicsbench.study.schema import DEFAULT_MODELS
from omicsbench.study.trials import trial_grids
from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph, normalise
from omicsgraph.networks.gmt import read_gmt

# The models were designed on the first two of these and on the two below, and then fixed.
COHORTS = {
    "suite/tcga_blca": "stage_group",
    "suite/tcga_kirc": "stage_group",
    "suite/tcga_gbmlgg": "grade",
    "suite/tcga_hnsc": "stage_group",
    "suite/tcga_skcm": "stage_group",
    "suite/tcga_stad": "stage_group",
    "priors/breast_chereda": "metastasis",
}
DEVELOPMENT = {"suite/breast_duke": "er_status", "cohorts/brca_er": "er_status"}
FLIPPED = 0.15


class Ground(NamedTuple):
    """Where an effect can be planted. A set of genes is True at its members."""

    graph: Graph
    pathways: list[np.ndarray]
    communities: list[np.ndarray]
    neighbourhoods: list[np.ndarray]


def any_of(gene_sets, rng):
    return gene_sets[rng.integers(len(gene_sets))]


def coupled(z, adjacency, strength):
    """Z + strength Z Â, with each gene's mean and SD restored."""
    mixed = z + strength * z @ normalise(adjacency)
    return (mixed - mixed.mean(axis=0)) / mixed.std(axis=0).clip(1e-9) * z.std(axis=0) + z.mean(0)


def along_all_edges(z, ground, rng):
    return coupled(z, ground.graph.to_scipy(), 0.3)


def along_all_edges_by_rank(z, ground, rng):
    """Each gene keeps its very values. Above, a skewed gene's shape can give the class away."""
    ranks = along_all_edges(z, ground, rng).argsort(axis=0).argsort(axis=0)
    return np.take_along_axis(np.sort(z, axis=0), ranks, axis=0)


def within_a_pathway(z, ground, rng):
    inside = sparse.diags_array(any_of(ground.pathways, rng).astype(float))
    return coupled(z, inside @ ground.graph.to_scipy() @ inside, 0.6)


def shift_of_a_community(z, ground, rng):
    return z + 0.3 * any_of(ground.communities, rng)


def hits_among_neighbours(z, ground, rng):
    """As mutations would, each patient loses another three of one gene's neighbours."""
    neighbours = np.flatnonzero(any_of(ground.neighbourhoods, rng))
    hit = z.copy()
    for patient in hit:
        patient[rng.choice(neighbours, 3, replace=False)] -= 4
    return hit


def along_another_graph(z, ground, rng):
    return coupled(z, rewired(ground.graph, rng).to_scipy(), 0.3)


def nothing(z, ground, rng):
    return z


EFFECTS = [along_all_edges, along_all_edges_by_rank, within_a_pathway]
EFFECTS += [shift_of_a_community, hits_among_neighbours]  # on which no model was tuned
NULLS = [along_another_graph, nothing]


def of_size(gene_sets, fewest, most):
    return [is_member for is_member in gene_sets if fewest <= is_member.sum() <= most]


def ground_of(inputs, data):
    graph = inputs.networks["string"]
    genes = pd.Index(inputs.cohort.layer.genes)
    reactome = read_gmt(Path(data, "gene_sets/ReactomePathways.gmt")).values()
    adjacency = graph.to_scipy()
    # Another method than the model's, whose communities it therefore does not know.
    communities = networkx.community.greedy_modularity_communities(
        networkx.from_scipy_sparse_array(adjacency), resolution=5
    )
    positions = np.arange(len(genes))
    return Ground(
        graph,
        pathways=of_size((genes.isin(members) for members in reactome), 80, 150),
        communities=of_size((np.isin(positions, [*members]) for members in communities), 30, 150),
        neighbourhoods=of_size(adjacency.toarray() > 0, 20, 60),
    )


def read(data, scratch, folder, label):
    cohort = {"name": Path(folder).name, "label": label}
    if label == "grade":
        cohort["classes"] = {"G2": "low", "G3": "high", "G4": "high"}
    cohort |= {
        "data": f"{data}/{folder}/expression.csv.gz",
        "samples": f"{data}/{folder}/samples.csv",
    }
    network = {"kind": "edges", "name": "string", "path": f"{data}/networks/string_700.tsv.gz"}
    (inputs,) = read_inputs(load_study({"cohorts": [cohort], "graphs": [network]}))
    network["path"] = f"{scratch}/{inputs.name}.tsv"  # its genes' edges, which are quicker to read
    inputs.networks["string"].to_pandas().to_csv(network["path"], sep="\t", index=False)
    return inputs, network, ground_of(inputs, data)


def planted(inputs, ground, effect, seed):
    """The keys of a cohort."""
    cohort = inputs.cohort
    rng = np.random.default_rng([seed, len(cohort.samples)])
    mean = np.nanmean(cohort.layer.values, axis=0)
    sd = np.nanstd(cohort.layer.values, axis=0).clip(1e-9)
    z = np.nan_to_num((cohort.layer.values - mean) / sd)
    rows = cohort.labels == 1
    z[rows] = effect(z[rows], ground, rng)
    labels = cohort.labels ^ (rng.random(len(z)) < FLIPPED)
    table = pd.DataFrame(mean + sd * z, [*cohort.samples], [*cohort.layer.genes])
    keys = {"name": inputs.name, "data": table.assign(label=labels), "label": "label"}
    return keys | {"keep": [*table]}  # a gene that was all but constant may now look clinical


def beats_its_shuffle(grid, fitter, prepared):
    """By the study's own fits and test, before any correction."""
    inputs = fitter.inputs
    task = inputs.cohort.task
    model = grid.spec.model
    (selection,) = grid.selections
    points = {point.control: point for point in grid.points()}
    predictions = {}
    rows = []
    for control in ("real", "rewired"):
        for split in inputs.splits:
            spec = FitSpec.of_trial(grid, points[control], split, selection, "float32")
            with model.ready():
                fit = fitter.fit(model, spec, prepared[split.number])
                test = fit.fitted.predict(fit.selected.data.parts["test"].values)
            predictions[len(rows)] = test.astype(task.prediction_type)
            key = ArmKey(model.name, spec.graph, control)
            row = {"trial_id": len(rows), "split": split.number, "blocks": fit.fitted.blocks}
            rows.append(row | key._asdict())
        if model.graph_is_optional and not any(row["blocks"] for row in rows):
            return False

    groups = inputs.cohort.group_numbers()
    labels = inputs.cohort.labels
    parts = {
        split.number: HeldOutPart(labels[split.test], groups[split.test]) for split in inputs.splits
    }
    same = dict.fromkeys(task.validation_columns, 0) | {"status": "ok", "stored_as": ""}
    trials = pd.DataFrame(rows).assign(nodes="", settings="", selection=selection, **same)
    arms = collect_arms(trials, Design(task.metric, HeldOut(parts, predictions), [*parts]), task)
    return arms.difference(key._replace(control="real"), key).is_positive


def could_say_yes(keys):
    """Neither yes nor helps comes unless a model beats its shuffled graph, which is soon known."""
    study = load_study(keys)
    (inputs,) = read_inputs(study)
    fitter = Fitter(inputs, study.splits.seed, SELECTORS)
    prepared = [fitter.prepare(split) for split in inputs.splits]
    on_graphs = [grid for grid in trial_grids(study, inputs.spec) if grid.spec.model.prior]
    return any(beats_its_shuffle(grid, fitter, prepared) for grid in reversed(on_graphs))


def run_without_ray(keys, out):
    """Studies run side by side, each in one process."""

    def run_job(job, *, log, on_events, started):
        for pack in job.packs:
            run_pack(pack, job.workspace, "cpu", lambda events, scores: on_events(events))

    with mock.patch.multiple(study_run, run_job=run_job, start_ray=contextlib.nullcontext):
        return omicsbench.run(keys, out, device="cpu")


def graph_answer(results):
    return results.answers.set_index("question")["answer"]["graph"]


def one_study(read_cohort, effect, seed):
    inputs, network, ground = read_cohort
    keys = {"cohorts": [planted(inputs, ground, effect, seed)], "graphs": [network]}
    row = {"cohort": inputs.name, "effect": effect.__name__, "seed": seed}
    row |= {"answer": "not yes", "helps": False}
    if effect is not along_all_edges:
        keys["positive_controls"] = False  # which have no part in a yes
    if effect in (along_all_edges, along_all_edges_by_rank) or could_say_yes(keys):
        with tempfile.TemporaryDirectory() as out:
            results = run_without_ray(keys, out)
            row["answer"] = graph_answer(results)
            row["helps"] = bool((results.verdicts["verdict"] == "helps").any())
            row["over the best graph-free"] = float(results.verdicts["vs_baseline"].max().round(3))
            for of_model in results.verdicts.itertuples():
                row[f"gain of {of_model.model}"] = round(of_model.difference, 3)
                row[f"{of_model.model} found its control"] = of_model.found_whole
            if effect is along_all_edges:
                keys["models"] = [name for name in DEFAULT_MODELS if name != "graphridge"]
                row["by resgcn alone"] = graph_answer(run_without_ray(keys, out))
    print(row, flush=True)
    return row


def on_real_labels(data):
    """graphridge minus ridge in the cohorts of findings.yaml, and its verdicts there."""
    study = yaml.safe_load(Path(__file__).with_name("findings.yaml").read_text())
    string = {"kind": "edges", "name": "string", "path": "networks/string_700.tsv.gz"}
    for cohort in study["cohorts"]:
        cohort.pop("clinical", None)
        for key in {"data", "samples", "id_map"} & cohort.keys():
            cohort[key] = cohort[key].removeprefix("data/")
    keys = {"cohorts": study["cohorts"], "graphs": ["wgcna", string], "splits": {"repeats": 1}}
    with tempfile.TemporaryDirectory() as out, contextlib.chdir(data):
        results = omicsbench.run(keys | {"models": ["ridge", "graphridge"]}, out)
    verdicts = results.verdicts
    for column in ("verdict", "found_whole", "found_part"):
        print(pd.crosstab(verdicts["graph"], verdicts[column]))
    print(results.pooled.filter(regex="^(metric|graph|cohorts|verdict|diff|found)").to_string())
    board = results.leaderboard.query("control == 'real'")
    scores = board.pivot(index=["metric", "cohort"], columns="graph", values="score")
    gains = scores.drop(columns="none").sub(scores["none"], axis=0)
    print(gains.round(3).to_string(), gains.agg(["count", "mean", "min", "max"]).round(4), sep="\n")
    return verdict("within 0.005 of ridge on real labels", gains.mean().min() >= -0.005)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder with suite, priors, networks and gene_sets")
    parser.add_argument("--plantings", type=int, default=6, help="per cohort and effect")
    parser.add_argument("--nulls", type=int, default=15, help="per cohort and null")
    parser.add_argument("--development", action="store_true", help="on those cohorts alone")
    parser.add_argument("--real", action="store_true", help="the real labels, with nothing planted")
    options = parser.parse_args()
    if options.real:
        raise SystemExit(not on_real_labels(options.data))
    chosen = dict([*COHORTS.items()][:2]) | DEVELOPMENT if options.development else COHORTS
    counts = dict.fromkeys(EFFECTS, options.plantings) | dict.fromkeys(NULLS, options.nulls)
    counts[along_all_edges_by_rank] //= 2
    with tempfile.TemporaryDirectory() as scratch:
        cohorts = [read(Path(options.data).absolute(), scratch, *entry) for entry in chosen.items()]
        jobs = (
            joblib.delayed(one_study)(cohort, effect, seed)
            for seed in range(max(counts.values()))
            for effect, count in counts.items()
            for cohort in cohorts
            if seed < count
        )
        studies = pd.DataFrame(joblib.Parallel(-1)(jobs))
    pd.set_option("display.width", 200, "display.max_columns", None)
    studies["yes"] = studies["answer"] == "yes"
    print(pd.crosstab(studies["effect"], studies["answer"]))
    for column in ("yes", "helps"):
        print(
            column, studies.pivot_table(column, "effect", "cohort", "sum", margins=True), sep="\n"
        )
    everywhere = studies[studies["effect"] == along_all_edges.__name__]
    print(everywhere.filter(regex="gain|over").agg(["mean", "min", "max"]).round(3))
    print(everywhere.filter(regex="found|alone").apply(pd.Series.value_counts).to_string())
    rates = studies.groupby("effect")["yes"].mean()
    false_rate = rates[[null.__name__ for null in NULLS]].mean()
    wrongly_no = (everywhere[["answer", "by resgcn alone"]] == "no").any(axis=None)
    met = [
        verdict("yes in 85% along all edges", rates[along_all_edges.__name__] >= 0.85),
        verdict("never no along all edges", not wrongly_no),
        verdict("yes in half within a pathway", rates[within_a_pathway.__name__] >= 0.5),
        verdict("at most 5% false yes", false_rate <= 0.05),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
