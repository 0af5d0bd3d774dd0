"""Nineteen public cohorts, and their outcomes. docs/findings.md says where each can be had.

The suite is a folder with a folder per cohort. That holds samples.csv, and LAYER.csv.gz for each
layer, with a patient a row.
"""

from pathlib import Path

import numpy as np
import pandas as pd

# The default models were designed with these in view, and fixed before any other was run.
SHAPED_THE_DEFAULTS = (
    *("covid_plasma", "ovarian_karlan", "ovarian_stage1", "breast_duke", "tcga_kirc", "tcga_blca"),
)
CLASSES = [
    ("covid_plasma", "icu"),
    ("ovarian_karlan", "serous"),
    ("ovarian_stage1", "serous"),
    ("ovarian_stage1", "recurrence"),
    ("breast_duke", "er_status"),
    ("tcga_kirc", "stage_group"),
    ("tcga_blca", "stage_group"),
    ("tcga_gbmlgg", "grade"),
    ("tcga_hnsc", "stage_group"),
    ("urothelial_icb", "response"),
    ("bladder_blaveri", "invasion"),
    ("sarcoma_nakayama", "histotype"),
    ("sepsis_aki", "subphenotype"),
]


def cohort_keys(suite, cohort, outcome, **keys):
    """`outcome` is a column, or the stem of a time and an event, as os of os_days and os_event."""
    folder = Path(suite, cohort).absolute()
    columns, label = pd.read_csv(folder / "samples.csv", nrows=0).columns, outcome
    if (event := f"{outcome}_event") in columns:
        (time,) = (one for one in columns if one.startswith(f"{outcome}_") and one != event)
        label = {"time": time, "event": event}
    files = {"data": str(folder / "expression.csv.gz"), "samples": str(folder / "samples.csv")}
    return {"name": f"{cohort}:{outcome}", **files, "label": label, **keys}


def read(suite, cohort):
    """The expression and the sample table."""
    files = ("expression.csv.gz", "samples.csv")
    return [pd.read_csv(Path(suite, cohort, file), index_col=0) for file in files]


def z_scores(training, test):
    """Scaled on the training patients and clipped at 5, with the mean for a missing value."""
    mean, sd = training.mean(), training.std(ddof=0).replace(0, np.nan)
    return [((one - mean) / sd).fillna(0).clip(-5, 5).to_numpy() for one in (training, test)]


def recommended_scores(results):
    """By cohort, with the luck of the choice taken off. Without one, the classical models' mean."""
    board, families = results.leaderboard, results.manifest["families"]
    classical = board[board["model"].map(families) == "classical"].groupby("cohort")["score"].mean()
    metrics, advice = (
        board.groupby("cohort")["metric"].first(),
        results.recommendations.set_index("cohort"),
    )
    return pd.Series({name: advice[metric][name] for name, metric in metrics.items()}).fillna(
        classical
    )


def by_set(table):
    """The means over the cohorts that shaped the defaults, over the others, and over all."""
    shaped = table.index.str.partition(":").get_level_values(0).isin(SHAPED_THE_DEFAULTS)
    sets = {"shaped the defaults": table[shaped], "the others": table[~shaped], "all": table}
    return pd.DataFrame({name: own.mean() for name, own in sets.items()}).T
