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
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.oddities import empty_samples
from omicsbench.models.fitted import Predictor
from omicsbench.models.linear.ridge import Ridge
from omicsbench.results.results import Results
from omicsbench.steps.preparation import Preparation, scale
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import PreparationRules
from omicsbench.steps.transform import require_one_scale

_LEAST_SAMPLES, _LEAST_GENES = 20, 10


class _Standardised(NamedTuple):
    """A new file, in those of the study's genes that it has."""

    joined: Joined
    scaled: Layer
    z: Layer
    measured: np.ndarray  # whether each sample was
    notes: list[str]


def best_for_transfer(results: Results, recommended: Choice) -> Choice:
    """The study's ridge, in place of another classical model.

    It spreads its weight over all genes, so it matters little which a platform lacks.
    """
    manifest, board = results.typed_manifest, results.leaderboard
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
    inputs, cohort = refitter.inputs, refitter.inputs.cohort
    taken = GeneSelection.from_label(choice.final_configuration()[0]).layers or cohort.omics
    if not (names := [name for name in taken if name != CLINICAL]):
        raise InputError(f"{choice.model} takes no omics; leave out --other-platform")
    require_layers(names, layouts)
    read = {name: _standardised(inputs, name, layouts[name]) for name in names}
    shared = {name: cohort.layers[name].take(one.z.genes) for name, one in read.items()}
    inputs = replace(inputs, cohort=replace(cohort, layers=cohort.layers | shared))
    final, fitted = refit(choice, replace(refitter, inputs=inputs))
    layers = {name: _for_model(one, final.layers[name]) for name, one in read.items()}
    return final, fitted.predict, joined_layers(layers, final.clinical, layouts, shifted=shifted)


def _for_model(read: _Standardised, model: KeptLayer) -> NewLayer:
    scaled, z = (one.take(model.genes).values for one in (read.scaled, read.z))
    sparse = ~read.measured | model.ranges.too_sparse({"missing": np.isnan(scaled).mean(axis=1)})
    notes = [*read.notes]
    if sparse.any():
        samples = some(np.array(read.joined.runs)[sparse], 20)
        notes.append(f"No prediction for {samples}: their values lack most of the model's genes.")
    return NewLayer(read.joined, scaled, z, ~sparse, notes)


def _standardised(inputs: CohortInputs, name: str, layout: Layout) -> _Standardised:
    genes, collapse, keys = (
        inputs.cohort.layers[name].genes,
        inputs.scalings[name].collapse,
        inputs.spec.of_layer(name),
    )
    columns = [*keys.outcome_columns(), *keys.clinical, *filter(None, [keys.group_column()])]
    joined, raw, notes = read_features(layout, collapse, set(genes), genes, columns, alone=False)
    usable, origin = ~empty_samples(raw.values), joined.table.origin
    if usable.sum() < _LEAST_SAMPLES:
        raise InputError(
            f"{origin} has {usable.sum()} measured samples, and standardising a cohort by itself "
            f"needs {_LEAST_SAMPLES}"
        )
    require_one_scale(np.array(joined.runs)[usable].tolist(), raw.values[usable])
    rules = PreparationRules(max_missing=keys.max_missing, impute=keys.impute, clip=keys.clip)
    collapsed = replace(collapse.transform(raw), scale=joined.table.scale)
    scaled, _, said = scale(collapsed.sorted(np.arange(len(usable))), rules)
    z = Preparation.fit(scaled.rows(np.flatnonzero(usable)), rules).transform(scaled)
    if len(z.genes) < min(_LEAST_GENES, len(genes) / 2):
        raise InputError(f"{origin} shares only {len(z.genes)} usable genes with the study")
    said.append(
        f"Refitted on the {len(z.genes):,} of {len(genes):,} genes that {origin} shares, and "
        "standardised it by itself. That takes its patients to be a mix like the study's."
    )
    if adjusted := some(filter(None, [*keys.covariates, keys.batch])):
        said.append(f"The study's genes were adjusted for {adjusted}, and these are not.")
    return _Standardised(joined, scaled, z, usable, [*notes, *said])
