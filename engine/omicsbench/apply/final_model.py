"""A model fitted on a whole cohort, with all that new patients go through."""

from dataclasses import dataclass, replace

import numpy as np

from omicsbase.schema import Schema
from omicsbench.apply.choice import Choice
from omicsbench.apply.recalibration import Recalibration
from omicsbench.apply.refitter import Refitter
from omicsbench.apply.scale import ReferenceRanges
from omicsbench.core.splits import Split
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.model import Model
from omicsbench.steps.preparation import Preparation, Scaling


class KeptKeys(Schema):
    """The cohort's keys that apply to new patients too. Kept models hold these names."""

    label: str | None
    classes: dict[str, str] | None
    batch: str | None
    unseen_batch: str
    group: str | None
    group_pattern: str | None


@dataclass(frozen=True, eq=False)
class FinalModel:
    model: Model
    fit: KeptFit
    keys: KeptKeys
    scaling: Scaling
    preparation: Preparation  # of its genes alone
    ranges: ReferenceRanges
    recalibration: Recalibration | None  # None in a kept model of version 1


def refit(
    choice: Choice, refitter: Refitter, recalibration: Recalibration
) -> tuple[FinalModel, Fitted]:
    inputs, (nodes, settings) = refitter.inputs, choice.final_configuration()
    everyone, nobody = np.arange(len(inputs.cohort.samples)), np.arange(0)
    selected, data = refitter.select(refitter.prepare(Split(0, everyone, nobody, nobody)), nodes)
    with refitter.model.ready():
        (fitted,) = refitter.model.fit(replace(data, blocks=choice.final_blocks()), [settings])
    scaled = inputs.cohort.layer.take(data.genes).values
    zero = selected.preparation.z_score_of_zero
    final = FinalModel(
        model=refitter.model,
        fit=KeptFit(fitted.state, settings, data.task, data.genes, data.graph),
        keys=KeptKeys(**inputs.spec.model_dump(include={*KeptKeys.model_fields})),
        scaling=inputs.scaling,
        preparation=selected.preparation,
        ranges=ReferenceRanges.of(scaled, data.training.values, zero, inputs.cohort.strata()),
        recalibration=recalibration,
    )
    return final, fitted
