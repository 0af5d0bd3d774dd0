"""False claims of real trials on real cohorts: with permuted labels, and between shuffled graphs.

Each argument is FOLDER:LABEL. The folder holds expression.csv.gz and samples.csv, a patient a row.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import omicsbench
from harness import verdict
from omicsbench.core.estimate import ALPHA

GENES, EDGES, DRAWS = 60, 180, 3
STUDY = {
    "nodes": {"count": GENES},
    "training": {"min_epochs": 10, "max_epochs": 10, "lr": 0.01, "batch_size": 32},
}
GCN = {"gcn": {"hidden": 8, "readout": "flatten"}}


def read(argument):
    folder, label = argument.rsplit(":", 1)
    labels = pd.read_csv(Path(folder, "samples.csv"), index_col=0)[label].dropna()
    values = pd.read_csv(Path(folder, "expression.csv.gz"), index_col=0).loc[labels.index]
    return Path(folder).name, values, labels


def permuted_labels(values, labels, rng, folder):
    return {"data": values.assign(label=rng.permutation(labels))}


def shuffled_graphs(values, labels, rng, folder):
    """The strongest correlations of the most variable genes, twice, with the genes shuffled."""
    values = values[values.dropna(axis=1).var().nlargest(GENES).index]
    pairs = np.transpose(np.triu_indices(GENES, 1))
    pairs = pairs[np.argsort(-values.corr().abs().to_numpy()[*pairs.T])[:EDGES]]
    graphs = []
    for name in ("first", "second"):
        path = folder / f"{rng.integers(2**60)}.tsv"
        path.write_text("".join(f"{a}\t{b}\n" for a, b in rng.permutation(values.columns)[pairs]))
        graphs.append({"kind": "edges", "name": name, "path": str(path)})
    return {"data": values.assign(label=labels), "graphs": graphs}


def run(cohorts, null, **keys):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        nulls = [
            {"name": f"{name}_{draw}", "label": "label", **null(values, labels, rng, Path(folder))}
            for (name, values, labels), draw in product(cohorts, range(DRAWS))
        ]
        results = omicsbench.run(STUDY | keys | {"cohorts": nulls}, Path(folder, "out"))
    assert results.failed.empty
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="+", metavar="FOLDER:LABEL")
    cohorts = [*map(read, parser.parse_args().cohorts)]
    noise = run(cohorts, permuted_labels, models=GCN | {"elastic_net": {"C": 0.1, "l1_ratio": 0.5}})
    answers = noise.answers.pivot(index="cohort", columns="question", values="answer")
    scores, gains = noise.leaderboard, noise.verdicts
    pairs = run(cohorts, shuffled_graphs, models=GCN, controls=[]).analyses["comparisons"]
    claims = {
        "a signal": answers["signal"] == "yes",
        "a recommendation": noise.recommendations["model"].notna(),
        "a graph model is best": answers["graph"] == "yes",
        # By the test alone, since no verdict is given on a model at chance.
        "helps or hurts": gains["p_holm"] < ALPHA,
        "a score's interval misses 0.5": ~scores["score_low"].le(0.5)
        | scores["score_high"].lt(0.5),
        "one shuffled graph beats the other": pairs["verdict"] == "better",
    }
    met = []
    for name, made in claims.items():
        allowed = stats.binom.ppf(1 - ALPHA, len(made), ALPHA)
        met.append(verdict(f"{name} in {made.sum()} of {len(made)}", made.sum() <= allowed))
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
