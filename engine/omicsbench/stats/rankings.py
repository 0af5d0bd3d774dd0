"""What validation ranks are worth: their test scores, and ensembles of the top ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from omicsbench.core.arms import REAL
from omicsbench.results.tables import HELD_OUT, Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.held_out import HeldOut

ALL_MODELS = "all models"

_ENSEMBLE_SIZES = (1, 3, 5, 10)  # how many of the top configurations are averaged


def rank_rows(arms: Arms) -> list[Row]:
    """Ranks are taken within each split: one's validation patients are another's test patients."""
    metric = arms.task.metric
    columns = [metric.column(part) for part in HELD_OUT]
    trials = _with_places(_real_trials(arms))
    by_split = trials.groupby(["place", "split"])[columns].mean()
    means = by_split.groupby("place").mean().rename(columns={metric.column("test"): metric.name})
    return means.rename_axis("rank").reset_index().to_dict("records")


def ensemble_rows(arms: Arms, held_out: HeldOut) -> Iterator[Row]:
    """Within each split and seed, the mean probabilities of the top configurations."""
    metric = arms.task.metric
    real = _real_trials(arms)
    scopes = list(real.groupby("model"))
    if len(scopes) > 1:
        scopes.append((ALL_MODELS, real))
    for model, trials in scopes:
        placed = _with_places(trials)
        seeds = sorted(trials["seed"].dropna().unique()) or [None]
        places_in_every_split = placed.groupby("split")["place"].max().min()
        sizes = [size for size in _ENSEMBLE_SIZES if size <= places_in_every_split]
        for size in sizes:
            predictions = _ensemble_predictions(placed[placed["place"] <= size], seeds, held_out)
            split_by_seed = pd.DataFrame(
                metric.score_each(held_out.parts[split].labels, np.array(of_seeds))
                for split, of_seeds in predictions.items()
            )
            seed_sd = split_by_seed.mean().std()
            score = arms.design.score_columns(arms.design.scores_of(predictions))
            yield {"model": model, "top": size, **score, "seed_sd": seed_sd}


def _ensemble_predictions(
    trials: pd.DataFrame, seeds: Sequence[int | None], held_out: HeldOut
) -> dict[int, list[np.ndarray]]:
    """By split, the mean of these trials' predictions for each of `seeds`."""
    members: dict[int, dict[int | None, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    rows = zip(trials["trial_id"], trials["split"], trials["seed"], strict=True)
    for trial, split, trial_seed in rows:
        # A model that draws nothing at random stands in every seed's ensemble.
        ensembles = seeds if pd.isna(trial_seed) else [trial_seed]
        for seed in ensembles:
            members[split][seed].append(held_out.predictions[trial])
    return {
        split: [np.mean(by_seed[seed], axis=0) for seed in seeds]
        for split, by_seed in members.items()
    }


def _real_trials(arms: Arms) -> pd.DataFrame:
    trials = arms.validated
    return trials[trials["control"] == REAL]


def _with_places(trials: pd.DataFrame) -> pd.DataFrame:
    """A `place` is a validation rank among these trials alone, from 1 in each split."""
    places = trials.groupby("split")["rank"].rank(method="dense")
    return trials.assign(place=places.astype(int))
