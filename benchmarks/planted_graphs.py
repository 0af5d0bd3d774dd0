"""The graph models beside graph-free rivals, on cohorts whose signal lies along a graph.

Both were designed on the first kind of signal. The others were made up afterwards.
"""

import tempfile
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import omicsbench
from harness import describe_machine, verdict

PATIENTS, GENES = 200, 120
GRAPHS = {
    "regular": nx.random_regular_graph(3, GENES, seed=2),
    "random": nx.gnp_random_graph(GENES, 0.04, seed=2),
    "hubs": nx.barabasi_albert_graph(GENES, 2, seed=2),
    "modules": nx.planted_partition_graph(6, GENES // 6, 0.3, 0.005, seed=2),
    "lattice": nx.convert_node_labels_to_integers(nx.grid_2d_graph(10, GENES // 10)),
}


def coupling(rng, graph, z, labels, strength):
    """In one class, neighbours vary together."""
    mixing = np.eye(GENES) + strength * nx.to_numpy_array(graph, range(GENES))
    return np.where(labels[:, None], z @ (mixing / np.linalg.norm(mixing, axis=0)), z)


def patch(rng, graph, z, labels, strength):
    """Ten genes are raised: anywhere in one class, and on a patch of the graph in the other."""
    for row, label in enumerate(labels):
        near = [*nx.bfs_tree(graph, int(rng.integers(GENES)))][:10]
        z[row, near if label else rng.choice(GENES, 10, replace=False)] += strength
    return z


def mutations(rng, graph, z, labels, strength):
    """Each patient has 16 mutations. In one class, so many pairs of them are neighbours."""
    edges, values = np.array(graph.edges), np.zeros_like(z)
    for row, label in enumerate(labels):
        paired = edges[rng.choice(len(edges), strength * label, replace=False)].ravel()
        values[row, pd.unique(np.r_[paired, rng.permutation(GENES)])[:16]] = 1
    return values


def regulation(rng, graph, z, labels, strength):
    """In one class, a gene that is high silences its neighbours."""
    pressure = (z > 1) @ nx.to_numpy_array(graph, range(GENES))
    silenced = z - strength * (pressure > 0)
    silenced = (silenced - silenced.mean(axis=0)) / silenced.std(axis=0)
    return np.where(labels[:, None], silenced, z)


# Each with its graph, a strong and a weak strength.
SIGNALS = [
    (coupling, "regular", 0.6, 0.15),
    (patch, "regular", 3, 1.8),
    (mutations, "random", 8, 4),
    (regulation, "lattice", 0.8, 0.25),
]


def cohort(signal, graph, strength, folder):
    rng, labels = np.random.default_rng(2), np.arange(PATIENTS) % 2
    values = signal(rng, GRAPHS[graph], rng.normal(size=(PATIENTS, GENES)), labels, strength)
    (edges := folder / f"{graph}.tsv").write_text(
        "".join(f"g{a}\tg{b}\n" for a, b in GRAPHS[graph].edges)
    )
    return {
        "name": f"{signal.__name__} {strength} on {graph}",
        "data": pd.DataFrame(values).add_prefix("g").assign(label=labels),
        "label": "label",
        "group": "none",
        "graphs": [{"kind": "edges", "name": "true_graph", "path": str(edges)}],
    }


def main():
    describe_machine()
    cases = [(signal, graph, one) for signal, graph, *strengths in SIGNALS for one in strengths]
    cases += product([coupling], [*GRAPHS][1:], [0.6])
    cases += [(patch, "hubs", 3)]  # Patches lie mostly on hubs, which a model sees with no graph.
    with tempfile.TemporaryDirectory() as folder:
        study = {
            "cohorts": [cohort(*case, Path(folder)) for case in cases],
            "splits": {"repeats": 1},
            "nodes": {"count": "all"},
            "models": ["resgcn", "graphridge", "graphlinear", "mlp", "forest"],
            "positive_controls": False,
        }
        results = omicsbench.run(study, Path(folder, "out"), device="cpu")
    scores = results.leaderboard.pivot_table("auroc", "cohort", ["model", "control"], sort=False)
    verdicts = results.verdicts.pivot(index="cohort", columns="model", values="verdict")
    print(scores.round(2).to_string(), verdicts, sep="\n")
    strong = scores["graphlinear", "real"].filter(like="coupling 0.6")
    met = [
        verdict(
            "resgcn gets helps on every kind",
            (verdicts["resgcn"].drop("patch 3 on hubs") == "helps").all(),
        ),
        verdict("graphlinear's AUROC is 0.95 on strong couplings", strong.min() >= 0.95),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
