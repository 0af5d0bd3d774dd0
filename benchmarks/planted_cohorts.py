"""Does graphridge get `helps` where an effect lies along STRING in real tumours, and only there?

Each study is the product's splits, preparation, fits and test, without its store and its report.
The effect is planted in one real class, and then 15% of the labels are flipped.
"""

import argparse
import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import joblib
import networkx
import numpy as np
import pandas as pd
import yaml
from scipy import sparse

import omicsbench
from harness import verdict
from omicsbench.core.arms import ArmKey
from omicsbench.core.contrasts import VERDICT, Contrast
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.stats.arms import collect_arms
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.stats.judge import Evidence, judge
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import load_study
from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph, normalise
from omicsgraph.networks.gmt import read_gmt

# The model was designed on the first two of these and on the two below, and then fixed.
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
REAL = ArmKey("graphridge", "string", "real")
EMPTY = REAL._replace(control="empty")
REWIRED = REAL._replace(control="rewired")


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


# The last two were made up after the model was fixed.
EFFECTS = [along_all_edges, within_a_pathway, shift_of_a_community, hits_among_neighbours]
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


def read(data, folder, label):
    cohort = {"name": Path(folder).name, "label": label}
    if label == "grade":
        cohort["classes"] = {"G2": "low", "G3": "high", "G4": "high"}
    cohort |= {
        "data": f"{data}/{folder}/expression.csv.gz",
        "samples": f"{data}/{folder}/samples.csv",
    }
    network = {"kind": "edges", "name": "string", "path": f"{data}/networks/string_700.tsv.gz"}
    study = load_study({"cohorts": [cohort], "graphs": [network], "models": ["graphridge"]})
    (inputs,) = read_inputs(study)
    return study, inputs, ground_of(inputs, data)


def planted(study, inputs, ground, effect, seed):
    cohort = inputs.cohort
    rng = np.random.default_rng([seed, len(cohort.samples)])
    mean = np.nanmean(cohort.layer.values, axis=0)
    sd = np.nanstd(cohort.layer.values, axis=0).clip(1e-9)
    z = np.nan_to_num((cohort.layer.values - mean) / sd)
    rows = cohort.labels == 1
    z[rows] = effect(z[rows], ground, rng)
    labels = cohort.labels ^ (rng.random(len(z)) < FLIPPED)
    layers = {name: replace(cohort.layer, values=mean + sd * z) for name in cohort.layers}
    cohort = replace(cohort, layers=layers, labels=labels)
    return replace(inputs, cohort=cohort, splits=study.splits.make(cohort))


def judged(study, inputs):
    """The verdict, and the gain in AUROC over no edges, with which the model is the ridge."""
    entry = study.models["graphridge"]
    fitter = Fitter(inputs, study.splits.seed, SELECTORS)
    (selection,) = entry.nodes.selections()
    task = inputs.cohort.task
    predictions = {}
    rows = []

    def fit(split, key, prepared):
        spec = FitSpec(split, selection, {}, key.graph, key.control, trains_on_validation=True)
        found = fitter.fit(entry.model, spec, prepared)
        test = found.fitted.predict(found.selected.data.parts["test"].values)
        predictions[len(rows)] = test.astype(task.prediction_type)
        rows.append({"trial_id": len(rows), "split": split.number, **key._asdict()})
        return found.fitted

    with entry.model.ready():
        blocks = [fit(split, REAL, None).blocks for split in inputs.splits]
        if not any(blocks):
            return {"verdict": "not_used", "gain": 0.0}
        for split in inputs.splits:
            prepared = fitter.prepare(split)
            for control in (EMPTY, REWIRED):
                fit(split, control, prepared)
    groups = inputs.cohort.group_numbers()
    labels = inputs.cohort.labels
    parts = {
        split.number: HeldOutPart(labels[split.test], groups[split.test]) for split in inputs.splits
    }
    same = dict.fromkeys(task.validation_columns, 0) | {"nodes": "", "settings": "", "status": "ok"}
    design = Design(task.metric, HeldOut(parts, predictions), [*parts])
    arms = collect_arms(pd.DataFrame(rows).assign(**same), design, task)
    contrast = Contrast(VERDICT, REAL, (EMPTY, REWIRED), removal=EMPTY.control)
    (answer,) = judge([contrast], Evidence(arms, study.margin))
    return {"verdict": answer.reason.verdict, "gain": answer.gain.value}


def one_study(read_cohort, effect, seed):
    study, inputs, ground = read_cohort
    found = judged(study, planted(study, inputs, ground, effect, seed))
    print(inputs.name, effect.__name__, seed, *found.values(), flush=True)
    return {"cohort": inputs.name, "effect": effect.__name__, **found}


def on_real_labels():
    """graphridge minus ridge in the cohorts of findings.yaml, by each of their graphs."""
    folder = Path(__file__).parent
    study = yaml.safe_load((folder / "findings.yaml").read_text())
    study |= {"models": ["ridge", "graphridge"], "controls": [], "splits": {"repeats": 1}}
    for cohort in study["cohorts"]:
        cohort.pop("clinical", None)
    with tempfile.TemporaryDirectory() as out, contextlib.chdir(folder):
        board = omicsbench.run(study, out).leaderboard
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
        raise SystemExit(not on_real_labels())
    chosen = dict([*COHORTS.items()][:2]) | DEVELOPMENT if options.development else COHORTS
    cohorts = [read(Path(options.data).absolute(), *entry) for entry in chosen.items()]
    counts = dict.fromkeys(EFFECTS, options.plantings) | dict.fromkeys(NULLS, options.nulls)
    jobs = (
        joblib.delayed(one_study)(cohort, effect, seed)
        for effect, count in counts.items()
        for seed in range(count)
        for cohort in cohorts
    )
    studies = pd.DataFrame(joblib.Parallel(-1)(jobs))
    studies["helps"] = studies["verdict"] == "helps"
    print(pd.crosstab(studies["effect"], studies["verdict"]))
    print(studies.pivot_table("helps", "cohort", "effect", aggfunc="sum").to_string())
    print(studies.groupby("effect")["gain"].agg(["mean", "min", "max"]).round(3))
    rates = studies.groupby("effect")["helps"].mean()
    false_rate = rates[[null.__name__ for null in NULLS]].mean()
    met = [
        verdict("helps in 85% along all edges", rates["along_all_edges"] >= 0.85),
        verdict("helps in half within a pathway", rates["within_a_pathway"] >= 0.5),
        verdict("at most 5% false helps", false_rate <= 0.05),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
