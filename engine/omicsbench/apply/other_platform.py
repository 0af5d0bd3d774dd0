"""New patients from another platform, whose genes and scale are not the study's.

The model is fitted again on the genes that both have, and the new cohort is standardised by itself.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError, some
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.final_model import FinalModel, KeptLayer, refit
from omicsbench.apply.new_layer import NewLayer, read_features
from omicsbench.apply.new_patients import NewPatients, joined_layers, require_layers
from omicsbench.apply.refitter import Refitter
from omicsbench.core.features import CLINICAL
from omicsbench.core.layer import Layer
from omicsbench.core.task import Predictor
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.oddities import empty_samples
from omicsbench.models.linear.ridge import Ridge
from omicsbench.results.results import StoredResults
from omicsbench.steps.preparation import Preparation, scale
from omicsbench.steps.step import PreparationRules
from omicsbench.steps.transform import require_one_scale

_LEAST_SAMPLES = 20  # from which a file's own means and SDs can stand in for the study's
_LEAST_GENES = 10  # shared with the study; half of them will do for a smaller panel
_SAMPLES_NAMED = 20  # in a note


class _Standardised(NamedTuple):
    """A new file, in those of the study's genes that it has."""

    joined: Joined
    scaled: Layer
    z: Layer
    measured: np.ndarray  # whether each sample was
    notes: list[str]


def best_for_transfer(results: StoredResults, recommended: Choice) -> Choice:
    """The study's ridge, in place of another classical model.

    It spreads its weight over all genes, so it matters little which a platform lacks.
    """
    manifest = results.typed_manifest
    board = results.leaderboard
    variant = manifest.cohorts[recommended.cohort].variant(recommended.model)
    ridge = variant._replace(model=Ridge.name).name
    is_ridge = manifest.study.models.get(Ridge.name, {}).get("kind") == Ridge.name
    scored = board["model"][(board["cohort"] == recommended.cohort) & board["score"].notna()]
    if is_ridge and manifest.families[recommended.model] == "classical" and ridge in set(scored):
        return choose_model(results, recommended.cohort, ridge, None)
    return recommended


def on_shared_genes(
    choice: Choice, refitter: Refitter, layouts: Mapping[str, Layout], *, shifted: bool
) -> tuple[FinalModel, Predictor, NewPatients]:
    inputs = refitter.inputs
    cohort = inputs.cohort
    names = [name for name in choice.final_selection().layers or cohort.omics if name != CLINICAL]
    if not names:
        raise InputError(f"{choice.model} takes no omics; leave out --other-platform")
    require_layers(names, layouts)
    files = {name: _standardised(inputs, name, layouts[name]) for name in names}
    shared = {name: cohort.layers[name].take(file.z.genes) for name, file in files.items()}
    inputs = replace(inputs, cohort=replace(cohort, layers=cohort.layers | shared))
    final, fitted = refit(choice, replace(refitter, fitter=replace(refitter.fitter, inputs=inputs)))
    layers = {name: _for_model(file, final.layers[name]) for name, file in files.items()}
    return final, fitted.predict, joined_layers(layers, final.clinical, layouts, shifted=shifted)


def _for_model(file: _Standardised, model: KeptLayer) -> NewLayer:
    scaled = file.scaled.take(model.genes).values
    z = file.z.take(model.genes).values
    sparse = ~file.measured | model.ranges.too_sparse({"missing": np.isnan(scaled).mean(axis=1)})
    notes = [*file.notes]
    if sparse.any():
        samples = some(np.array(file.joined.runs)[sparse], _SAMPLES_NAMED)
        notes.append(f"No prediction for {samples}: their values lack most of the model's genes.")
    return NewLayer(file.joined, scaled, z, ~sparse, notes)


def _standardised(inputs: CohortInputs, name: str, layout: Layout) -> _Standardised:
    genes = inputs.cohort.layers[name].genes
    collapse = inputs.scalings[name].collapse
    keys = inputs.spec.of_layer(name)
    columns = [*keys.outcome_columns(), *keys.clinical]
    if group_column := keys.group_column():
        columns.append(group_column)
    joined, raw, notes = read_features(layout, collapse, set(genes), genes, columns, alone=False)
    usable = ~empty_samples(raw.values)
    origin = joined.table.origin
    if usable.sum() < _LEAST_SAMPLES:
        raise InputError(
            f"{origin} has {usable.sum()} measured samples, and standardising a cohort by itself "
            f"needs {_LEAST_SAMPLES}"
        )
    require_one_scale(np.array(joined.runs)[usable].tolist(), raw.values[usable])
    rules = PreparationRules(max_missing=keys.max_missing, impute=keys.impute, clip=keys.clip)
    collapsed = replace(collapse.transform(raw), scale=joined.table.scale)
    scaled, _, scaling_notes = scale(collapsed.sorted(np.arange(len(usable))), rules)
    z = Preparation.fit(scaled.rows(np.flatnonzero(usable)), rules).transform(scaled)
    if len(z.genes) < min(_LEAST_GENES, len(genes) / 2):
        raise InputError(f"{origin} shares only {len(z.genes)} usable genes with the study")
    notes = [*notes, *scaling_notes]
    notes.append(
        f"Refitted on the {len(z.genes):,} of {len(genes):,} genes that {origin} shares, and "
        "standardised it by itself. That takes its patients to be a mix like the study's."
    )
    if adjusted := some(filter(None, [*keys.covariates, keys.batch])):
        notes.append(f"The study's genes were adjusted for {adjusted}, and these are not.")
    return _Standardised(joined, scaled, z, usable, notes)
