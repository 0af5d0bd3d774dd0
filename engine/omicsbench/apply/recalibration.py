"""Calibrates a model anew that an earlier release kept."""

import numpy as np

from omicsbench.apply.choice import Choice
from omicsbench.core.calibration import ScoreScale, Tested
from omicsbench.core.likelihoods import State
from omicsbench.results.folder import ResultFolder
from omicsbench.results.records import Records
from omicsbench.results.results import StoredResults
from omicsbench.stats.held_out import HeldOut


def calibrated_anew(results: StoredResults, choice: Choice) -> State:
    """From the study's test predictions, which needs none of its files.

    The final model's scale is not known, so the median of its trials' stands in.
    """
    calibrator = choice.task.calibrator
    assert calibrator is not None
    trials = choice.best_trials()
    cohorts = results.typed_manifest.cohorts
    splits = results.splits[results.splits["cohort"] == choice.cohort]
    records = Records(ResultFolder(results.path).records)
    records.require(trials["trial_id"])
    held_out = HeldOut.read(records, trials, splits, cohorts)
    tested = []
    spreads = []
    for trial_id, split in zip(trials["trial_id"], trials["split"], strict=True):
        scores = calibrator.scores(held_out.predictions[trial_id])
        # Not around their mean, which for a test part of one class would hide all that is known.
        scale = ScoreScale.around(np.zeros(scores.shape[1]), scores)
        tested.append(Tested(held_out.parts[split].labels, scale.standardise(scores)))
        spreads.append(scale.spread)
    final = ScoreScale(scale.centre, float(np.median(spreads)))
    return calibrator.fit(tested, final, list(cohorts[choice.cohort].sizes.values()))
