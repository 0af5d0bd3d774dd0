"""Brings new patients' layers and clinical variables together, as a final model takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from omicsbase.errors import InputError, counted, require_known, some
from omicsbase.schema import validate
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.new_layer import (
    NewLayer,
    categories_by_name,
    covariate_columns,
    read_new_layer,
)
from omicsbench.core.layer import Covariates, Layer
from omicsbench.io.formats.files import read_table
from omicsbench.io.join import Joined, join, matching_rows
from omicsbench.io.keys import Layout
from omicsbench.io.sample_table import read_sample_tables
from omicsbench.steps.clinical import Shape
from omicsbench.steps.preparation import Preparation
from omicsbench.study.layers import with_keys

# Training SDs, for the median of a clinical number. Ages in years lie about 5 below those in days,
# and one patient with a rare 1 among zeros may lie far out.
_FARTHEST, _SLACK_OF_ONE = 3, 17
_NOTED = 5  # for a single value


@dataclass(frozen=True, eq=False)
class NewPatients:
    joined: Joined  # of the first layer, whose samples get a row
    scaled: list[np.ndarray]  # of each omics layer
    z: np.ndarray  # all the model's features
    usable: np.ndarray
    notes: list[str]


def layouts_of(data: Any, keys: dict[str, Any], layers: Sequence[str]) -> dict[str, Layout]:
    """By the study's `layers`. `data` is one table, or a mapping as in a study file."""
    if not isinstance(data, Mapping):
        data = {layers[0]: data}
    elif not data:
        raise InputError("data names no layer")
    given = {require_known(str(name), layers, "layer"): one for name, one in data.items()}
    return {
        name: validate(Layout, keys | with_keys(given[name]), "predict", Path())
        for name in layers
        if name in given
    }


def require_layers(needed: Sequence[str], layouts: Mapping[str, Layout]) -> None:
    if set(needed) - set(layouts):
        raise InputError(
            f"the model takes the layers {some(needed, 15)}; give each as --data NAME=FILE"
        )


def read_new_patients(
    layouts: Mapping[str, Layout], model: FinalModel, *, rarest: float, shifted: bool
) -> NewPatients:
    """With `shifted`, a batch that the study lacked is taken as it is."""
    require_layers([*model.layers], layouts)
    read, columns = {}, described_columns(model)
    for name, layer in model.layers.items():
        layer = replace(layer, unseen_batch="unadjusted") if shifted else layer
        read[name] = read_new_layer(layouts[name], layer, columns, rarest=rarest, shifted=shifted)
    if not read:  # a model of the clinical variables alone, which needs only the samples
        layout = next(iter(layouts.values()))
        used, samples = [*layout.clinical_columns(), *columns], read_sample_tables(layout)
        joined = join(read_table(layout, used, samples and samples.frame), samples, layout, used)
        nothing = np.empty((len(joined.runs), 0))
        read[""] = NewLayer(joined, nothing, nothing, np.ones(len(joined.runs), bool), [])
    return joined_layers(read, model.clinical, layouts, shifted=shifted)


def described_columns(model: FinalModel) -> list[str]:
    """The columns that are no genes, should a data file hold them."""
    variables = model.clinical.encoding.variables.tolist() if model.clinical else []
    named = [model.keys.label, model.keys.time, model.keys.group]
    return [*filter(None, named), *dict.fromkeys(variables)]


def joined_layers(
    read: Mapping[str, NewLayer],
    clinical: Preparation | None,
    layouts: Mapping[str, Layout],
    *,
    shifted: bool,
) -> NewPatients:
    first, *_ = read.values()
    parts, usable, notes, rows = [], first.usable.copy(), [], range(len(first.z))
    scaled = []
    for name, layer in read.items():
        notes += [f"{name}: {note}" if len(read) > 1 else note for note in layer.notes]
        found = np.array(rows)
        if layer is not first:
            found = matching_rows(first.joined, rows, layer.joined, range(len(layer.z)))
        if (found < 0).any():
            absent = some(np.array(first.joined.runs)[found < 0], 20)
            notes.append(f"No prediction for {absent}: they lack the layer {name}.")
        if others := len(layer.z) - len(set(found[found >= 0])):
            notes.append(
                f"Left out {counted(others, 'sample')} of {name} that the first layer lacks."
            )
        usable &= (found >= 0) & layer.usable[found]
        parts.append(layer.z[found])
        scaled += [layer.scaled[found]] if layer.scaled.size else []
    if not usable.any():
        raise InputError(f"no sample has usable values in all of the layers {some(read, 15)}")
    if clinical:
        layout = next(iter(layouts.values()))
        _, z = clinical_terms(first.joined, layout, clinical, notes, shifted=shifted)
        parts.append(z)
    return NewPatients(first.joined, scaled, np.hstack(parts).astype(np.float32), usable, notes)


def clinical_terms(
    joined: Joined, layout: Layout, preparation: Preparation, notes: list[str], *, shifted: bool
) -> tuple[Layer, np.ndarray]:
    """The variables as they were read, and the z-scores of their terms."""
    encoding = preparation.encoding
    categories = categories_by_name(encoding.variables, encoding.levels)
    columns = covariate_columns(joined, layout, categories, notes, "takes the clinical variable")
    layer = Layer((), np.empty((len(joined.runs), 0)), Covariates(None, columns))
    is_gap = np.isnan(encoding.transform(layer).values)
    if gaps := is_gap.any(axis=1).sum():
        notes.append(f"Imputed clinical values of {counted(int(gaps), 'sample')}.")
    z = preparation.unclipped().transform(layer).values
    for column in np.flatnonzero((encoding.shapes == Shape.NUMBER) & ~is_gap.all(axis=0)):
        name, given = encoding.variables[column].item(), z[~is_gap[:, column], column]
        if abs(np.median(given)) > _FARTHEST + _SLACK_OF_ONE / len(given) and not shifted:
            raise InputError(
                f"most values of {name!r} lie far beyond the study's; give them in the same unit "
                "or, if they are, give --unadjusted"
            )
        if _is_recoded(columns[name], z[:, column]) and not shifted:
            raise InputError(
                f"the codes of {name!r} are one off the study's, as 1 and 2 are for 0 and 1; give "
                "the same codes or, if they are, give --unadjusted"
            )
        if (is_far := np.abs(z[:, column]) > _NOTED).any():
            samples = some(np.array(joined.runs)[is_far], 20)
            notes.append(f"The {name} of {samples} is over {_NOTED} SDs from the study's mean.")
    return layer, preparation.transform(layer).values


def _is_recoded(numbers: np.ndarray, z: np.ndarray) -> bool:
    """Whether the study had two codes, one lower or one higher than these.

    A kept model has only their mean and SD. But the z-scores of a variable's only two values
    multiply to -1, so that is tried for the pair below and the pair above.
    """
    codes, first = np.unique(numbers[known := ~np.isnan(numbers)], return_index=True)
    if codes.tolist() not in ([0, 1], [1, 2]):
        return False
    low, high = z[known][first]
    return bool(np.isclose([low * (2 * low - high), high * (2 * high - low)], -1).any())
