"""Made-up cohorts for every task, with layers and clinical variables."""

import numpy as np
import pandas as pd

LABELS = {
    "classification": {"label": "status"},
    "regression": {"label": "level"},
    "survival": {"label": {"time": "os_months", "event": "os_event"}},
}


def outcome_table(score, rng, index):
    """Each task's outcome rises with `score`. About a third of the patients are censored."""
    death, end = 30 * rng.exponential(np.exp(-score)), rng.exponential(70, len(score))
    return pd.DataFrame(
        {
            "status": np.where(score + rng.logistic(size=len(score)) / 2 > 0, "case", "control"),
            "level": (100 + 10 * (score + rng.normal(size=len(score)) / 2)).round(2),
            "os_months": np.minimum(death, end).round(1),
            "os_event": (death < end).astype(int),
        },
        index,
    )


def layered_tables(patients=90, *, rna=1.5, cnv=0.0, age=0.0, seed=0):
    """Two layers that share four genes, and a sample table. The arguments are their effects."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"s{number:03}" for number in range(patients)], name="sample")
    genes = [f"g{number:02}" for number in range(16)]
    layers = {
        "rna": pd.DataFrame(rng.normal(8, 1, (patients, 12)).round(3), ids, genes[:12]),
        "cnv": pd.DataFrame(rng.integers(-2, 3, (patients, 8)), ids, genes[8:]),
    }
    years = rng.normal(60, 10, patients).round()
    score = rna * (layers["rna"][genes[:2]].sum(axis=1) - 16) / np.sqrt(2)
    score += cnv * layers["cnv"]["g15"] / np.sqrt(2) + age * (years - 60) / 10
    samples = outcome_table(score.to_numpy(), rng, ids)
    samples["age"] = np.where(np.arange(patients) % 17 == 5, np.nan, years)
    samples["stage"] = rng.choice(["I", "II", "III", ""], patients, p=[0.3, 0.3, 0.3, 0.1])
    return layers, samples


def layered_study(task, tables, cohort=None, **keys):
    layers, samples = tables
    files = {"name": "toy", "data": layers, "samples": samples, **LABELS[task]}
    return {"cohorts": [files | (cohort or {})], "splits": {"folds": 3, "repeats": 1}, **keys}
