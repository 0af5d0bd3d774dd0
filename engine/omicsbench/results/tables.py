"""Derives the tables of trials, predictions and learning curves from the plan and the records."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from omicsbench.metrics import METRICS, all_metrics

_HELD_OUT = ("validation", "test")
_SCORES = [f"{part}_{metric}" for part in _HELD_OUT for metric in (*METRICS, "log_loss")]


def derive_tables(
    plan: pd.DataFrame, records: pa.Table, classes: dict[str, list[str]]
) -> dict[str, pd.DataFrame]:
    """Only the plan's trials, in its order. A shared trial stands once, under its first arm."""
    planned = plan.drop_duplicates("trial_id")
    position = pd.Index(records["trial_id"].to_pylist()).get_indexer(planned["trial_id"])
    planned = planned[position >= 0].reset_index(drop=True)
    records = records.take(position[position >= 0])

    predictions = _unnest(records, "predictions", planned[["trial_id", "cohort", "split"]])
    scores, one_class = _score(predictions)
    facts = records.drop_columns(["trial_id", "predictions", "curve"]).to_pandas()
    facts["flags"] = [
        " ".join([*flags, *(["one_class"] if trial in one_class else [])])
        for trial, flags in zip(planned["trial_id"], facts["flags"], strict=True)
    ]
    facts["epochs"] = pc.list_value_length(records["curve"]).to_numpy()
    facts["best_epoch"] = facts["best_epoch"].astype("Int64")
    trials = pd.concat([planned, facts], axis=1).join(scores, on="trial_id")

    curves = _unnest(records, "curve", planned[["trial_id"]])
    curves.insert(1, "epoch", curves.groupby("trial_id").cumcount() + 1)
    return {"trials": trials, "predictions": _name_classes(predictions, classes), "curves": curves}


def _unnest(records: pa.Table, column: str, keys: pd.DataFrame) -> pd.DataFrame:
    nested = records[column].combine_chunks()
    owners = keys.iloc[pc.list_parent_indices(nested).to_numpy()].reset_index(drop=True)
    return pd.concat([owners, pa.Table.from_struct_array(nested.flatten()).to_pandas()], axis=1)


def _score(predictions: pd.DataFrame) -> tuple[pd.DataFrame, set[str]]:
    """Each trial's metrics, and the trials that gave all their held-out patients one class."""
    labels, rows = predictions["label"].to_numpy(), predictions["probabilities"].to_numpy()
    scores: dict[str, dict[str, Any]] = defaultdict(dict)
    called: dict[str, set[int]] = defaultdict(set)
    for (trial, part), members in predictions.groupby(["trial_id", "part"]).indices.items():
        probabilities = np.stack(rows[members])
        metrics = all_metrics(labels[members], probabilities)
        scores[trial] |= {f"{part}_{name}": value for name, value in metrics.items()}
        called[trial].update(probabilities.argmax(axis=1).tolist())
    table = pd.DataFrame(list(scores.values()), pd.Index(list(scores), dtype=str), _SCORES, float)
    return table, {trial for trial, calls in called.items() if len(calls) == 1}


def _name_classes(predictions: pd.DataFrame, classes: dict[str, list[str]]) -> pd.DataFrame:
    label, predicted = np.empty((2, len(predictions)), dtype=object)
    for cohort, members in predictions.groupby("cohort").indices.items():
        names, rows = np.array(classes[cohort], dtype=object), predictions.iloc[members]
        label[members] = names[rows["label"].to_numpy()]
        predicted[members] = names[np.stack(rows["probabilities"].to_numpy()).argmax(axis=1)]
    named = predictions.assign(label=label, predicted=predicted)
    return named[[*named.columns.drop("probabilities"), "probabilities"]]
