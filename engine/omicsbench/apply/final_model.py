"""A model fitted on a whole cohort, with all that new patients go through."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsbase.schema import Schema
from omicsbench.apply.choice import Choice
from omicsbench.apply.fillers import TrainingValues
from omicsbench.apply.refitter import Refitter
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.calibration import Calibrator, ScoreScale, Tested
from omicsbench.core.features import CLINICAL
from omicsbench.core.likelihoods import State
from omicsbench.core.splits import Split, first_repeat, split_around
from omicsbench.fitting.fitter import Fit
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.model import Model
from omicsbench.steps.preparation import Preparation, Scaling

_NOBODY = np.arange(0)


class KeptKeys(Schema):
    """The cohort's keys that apply to new patients too. Kept models hold these names."""

    label: str | None
    time: str | None
    event_value: list[str]
    classes: dict[str, str] | None
    group: str | None
    group_pattern: str | None


@dataclass(frozen=True, eq=False)
class KeptLayer:
    """From a file of one omics layer to the model's z-scores."""

    genes: Sequence[str]
    scaling: Scaling
    preparation: Preparation  # of those genes alone
    ranges: ReferenceRanges
    training: TrainingValues
    batch: str | None
    unseen_batch: str


@dataclass(frozen=True, eq=False)
class FinalModel:
    model: Model
    fit: KeptFit
    keys: KeptKeys
    layers: dict[str, KeptLayer]
    clinical: Preparation | None
    calibration: State  # empty in regression, and in a kept model of version 1
    # Versions 2 and 3 of a kept model were calibrated as if all fits had one scale.
    is_miscalibrated: bool = False


def refit(choice: Choice, refitter: Refitter) -> tuple[FinalModel, Fitted]:
    inputs = refitter.inputs
    rng = np.random.default_rng(refitter.fitter.seed)
    everyone = split_around(inputs.cohort, _NOBODY, 0, rng)
    with refitter.model.ready():
        final = _fit(choice, refitter, everyone)
        calibration = _calibration(choice, refitter, final)
    features = final.training.features
    preparations = final.selected.preparations
    layers = {
        name: _kept_layer(inputs, name, features.genes[features.columns[name]], preparations[name])
        for name in features.omics_layers
    }
    settings = choice.final_settings()
    fit = KeptFit(final.fitted.state, settings, inputs.cohort.task, features, final.training.graph)
    keys = KeptKeys(**inputs.spec.model_dump(include=set(KeptKeys.model_fields)))
    clinical = preparations.get(CLINICAL)
    return FinalModel(refitter.model, fit, keys, layers, clinical, calibration), final.fitted


def _fit(choice: Choice, refitter: Refitter, split: Split, tuned_as: State | None = None) -> Fit:
    """On the split's training and validation patients together."""
    merged = replace(split, train=np.union1d(split.train, split.validation), validation=_NOBODY)
    spec = refitter.spec(merged, choice.final_selection(), choice.final_settings())
    spec = replace(spec, blocks=choice.final_blocks(), tuned_as=tuned_as)
    prepared = refitter.fitter.prepare(merged)
    if refitter.model.tunes_itself and prepared.select(spec.selection).by_labels:
        # It needs some patients whose labels had no part in selecting its genes.
        return refitter.fitter.fit(refitter.model, replace(spec, split=split))
    return refitter.fitter.fit(refitter.model, spec, prepared)


def _calibration(choice: Choice, refitter: Refitter, final: Fit) -> State:
    """From fits that are tuned as the final one is, since a tuning changes the scores' shape."""
    cohort = refitter.inputs.cohort
    calibrator = cohort.task.calibrator
    if calibrator is None:
        return {}
    tested = []
    for split in first_repeat(refitter.inputs.splits):
        fit = _fit(choice, refitter, split, final.fitted.state)
        values, labels = fit.selected.data.parts["test"]
        scores = calibrator.scores(fit.fitted.predict(values))
        tested.append(Tested(labels, _scale(fit, calibrator).standardise(scores)))
    return calibrator.fit(tested, _scale(final, calibrator), list(cohort.sizes().values()))


def _scale(fit: Fit, calibrator: Calibrator) -> ScoreScale:
    """By its own patients, which are all that the final model has."""
    return ScoreScale.of(calibrator.scores(fit.fitted.predict(fit.training.fitting.values)))


def _kept_layer(
    inputs: CohortInputs, name: str, genes: Sequence[str], preparation: Preparation
) -> KeptLayer:
    scaled = inputs.cohort.layers[name].take(genes)
    strata = inputs.cohort.strata()
    z = preparation.unclipped().transform(scaled).values
    ranges = ReferenceRanges.of(scaled.values, z, preparation.z_score_of_zero, strata)
    training = TrainingValues.of(scaled.values, strata)
    keys = inputs.spec.of_layer(name)
    scaling = inputs.scalings[name]
    return KeptLayer(genes, scaling, preparation, ranges, training, keys.batch, keys.unseen_batch)
