"""A model fitted on a whole cohort, with all that new patients go through."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsbase.schema import Schema
from omicsbench.apply.choice import Choice
from omicsbench.apply.refitter import Refitter
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.features import CLINICAL
from omicsbench.core.splits import Split, split_around
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.likelihoods import State
from omicsbench.models.model import Model
from omicsbench.steps.preparation import Preparation, Scaling
from omicsbench.study.inputs import CohortInputs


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


def refit(choice: Choice, refitter: Refitter, calibration: State) -> tuple[FinalModel, Fitted]:
    inputs, (nodes, settings) = refitter.inputs, choice.final_configuration()
    everyone, nobody = np.arange(len(inputs.cohort.samples)), np.arange(0)
    selected, data = refitter.select(refitter.prepare(Split(0, everyone, nobody, nobody)), nodes)
    if refitter.model.tunes_itself and selected.by_labels:
        # It needs some patients whose labels had no part in selecting its genes.
        split = split_around(inputs.cohort, nobody, 0, np.random.default_rng(refitter.split_seed))
        selected, data = refitter.select(refitter.prepare(split), nodes)
    with refitter.model.ready():
        (fitted,) = refitter.model.fit(replace(data, blocks=choice.final_blocks()), [settings])
    features, preparations = data.features, selected.preparations
    layers = {
        name: _kept_layer(inputs, name, features.genes[features.columns[name]], preparations[name])
        for name in features.omics_layers
    }
    fit = KeptFit(fitted.state, settings, data.task, features, data.graph)
    keys = KeptKeys(**inputs.spec.model_dump(include={*KeptKeys.model_fields}))
    return FinalModel(
        refitter.model, fit, keys, layers, preparations.get(CLINICAL), calibration
    ), fitted


def _kept_layer(
    inputs: CohortInputs, name: str, genes: Sequence[str], preparation: Preparation
) -> KeptLayer:
    scaled, keys = inputs.cohort.layers[name].take(genes), inputs.spec.of_layer(name)
    z, zero = preparation.unclipped().transform(scaled).values, preparation.z_score_of_zero
    ranges = ReferenceRanges.of(scaled.values, z, zero, inputs.cohort.strata())
    return KeptLayer(
        genes, inputs.scalings[name], preparation, ranges, keys.batch, keys.unseen_batch
    )
