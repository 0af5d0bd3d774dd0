"""graphlinear beside the elastic net, on cohorts whose only signal lies along a graph's edges."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import omicsbench
from harness import describe_machine, verdict

PATIENTS, GENES, COUPLING = 200, 120, 0.6
GRAPHS = {
    "regular": nx.random_regular_graph(3, GENES, seed=2),
    "random": nx.gnp_random_graph(GENES, 0.04, seed=2),
    "hubs": nx.barabasi_albert_graph(GENES, 2, seed=2),
    "modules": nx.planted_partition_graph(6, GENES // 6, 0.3, 0.005, seed=2),
    "lattice": nx.convert_node_labels_to_integers(nx.grid_2d_graph(10, GENES // 10)),
}


def cohort(name, graph, folder):
    """Every gene is standard normal in both classes. In one, neighbours vary together."""
    z, labels = np.random.default_rng(2).normal(size=(PATIENTS, GENES)), np.arange(PATIENTS) % 2
    mixing = np.eye(GENES) + COUPLING * nx.to_numpy_array(graph, range(GENES))
    values = np.where(labels[:, None], z @ (mixing / np.linalg.norm(mixing, axis=0)), z)
    (edges := folder / f"{name}.tsv").write_text("".join(f"g{a}\tg{b}\n" for a, b in graph.edges))
    data = pd.DataFrame(values).add_prefix("g").assign(label=labels)
    graphs = [{"kind": "edges", "name": "true_graph", "path": str(edges)}]
    return {"name": name, "data": data, "label": "label", "graphs": graphs}


def main():
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        study = {
            "cohorts": [cohort(name, graph, Path(folder)) for name, graph in GRAPHS.items()],
            "splits": {"repeats": 1},
            "nodes": {"count": "all"},
            "models": ["graphlinear", "elastic_net"],
        }
        results = omicsbench.run(study, Path(folder, "out"), device="cpu")
    scores = results.leaderboard.pivot_table("f1_macro", "cohort", ["model", "control"])
    print(scores.round(3), results.verdicts[["cohort", "verdict"]], sep="\n")
    reached = scores["graphlinear", "real"].min() >= 0.9
    raise SystemExit(not verdict("macro-F1 of 0.9 on every kind of graph", reached))


if __name__ == "__main__":
    main()
