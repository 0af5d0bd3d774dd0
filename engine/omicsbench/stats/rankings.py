"""What validation ranks are worth: their test scores, and ensembles of the top ones."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from omicsbench.core.arms import REAL
from omicsbench.results.tables import HELD_OUT, Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut

ALL_MODELS = "all models"

_SIZES = (1, 3, 5, 10)


def rank_rows(arms: Arms) -> list[Row]:
    """Ranks are taken within each split: one's validation patients are another's test patients."""
    metric = arms.task.metric
    scores = [metric.column(part) for part in HELD_OUT]
    configurations = _placed(_real(arms)).groupby(["place", "split"])[scores].mean()
    means = configurations.groupby("place").mean().rename(columns={scores[1]: metric.name})
    return means.rename_axis("rank").reset_index().to_dict("records")


def ensemble_rows(arms: Arms, held_out: HeldOut) -> Iterator[Row]:
    """Within each split and seed, the mean probabilities of the top configurations."""
    real = _real(arms)
    scopes = [*real.groupby("model")]
    if len(scopes) > 1:
        scopes.append((ALL_MODELS, real))
    for model, trials in scopes:
        placed, seeds = _placed(trials), sorted(trials["seed"].dropna().unique()) or [None]
        available = placed.groupby("split")["place"].max().min()
        for size in (size for size in _SIZES if size <= available):
            members: dict[int, dict[Any, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
            top = placed[placed["place"] <= size]
            for trial, split, own in zip(top["trial_id"], top["split"], top["seed"], strict=True):
                # A model that draws nothing at random stands in every seed's ensemble.
                for seed in seeds if pd.isna(own) else [own]:
                    members[split][seed].append(held_out.predictions[trial])
            predictions = {
                split: [np.mean(by_seed[seed], axis=0) for seed in seeds]
                for split, by_seed in members.items()
            }
            per_seed = pd.DataFrame(
                arms.task.metric.score_each(held_out.parts[split].labels, np.array(own))
                for split, own in predictions.items()
            )
            score = arms.design.score_columns(arms.design.scores_of(predictions))
            yield {"model": model, "top": size, **score, "seed_sd": per_seed.mean().std()}


def _real(arms: Arms) -> pd.DataFrame:
    return (trials := arms.validated)[trials["control"] == REAL]


def _placed(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(place=trials.groupby("split")["rank"].rank(method="dense").astype(int))
