"""Reads new patients, and brings them to a final model's z-scores. Each is handled on its own."""

from dataclasses import dataclass

import numpy as np

from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.scale import sample_signs
from omicsbench.cohorts.join import Joined, join
from omicsbench.cohorts.labels import in_spelling_of, is_blank
from omicsbench.cohorts.sample_table import read_sample_tables
from omicsbench.cohorts.spec import Layout
from omicsbench.cohorts.traits import Traits, levels
from omicsbench.cohorts.transform import TRANSFORMS, transformed
from omicsgraph.errors import InputError, counted, some
from omicsgraph.formats.files import read_table
from omicsgraph.formats.measurements import measurements_of
from omicsgraph.formats.table import Table, is_counter
from omicsgraph.text.numbers import parse_number

_MOST_ABSENT = 0.2  # of the model's genes


@dataclass(frozen=True, eq=False)
class NewPatients:
    joined: Joined
    z: np.ndarray
    usable: np.ndarray
    notes: list[str]


def read_new_patients(layout: Layout, model: FinalModel, *, shifted: bool) -> NewPatients:
    """With `shifted`, the samples may as a whole lie beyond the cohort's, as a new batch may."""
    assert layout.data is not None
    scaling, steps = model.scaling, model.preparation
    covariates = [*dict.fromkeys(steps.regression.covariates.tolist())] if steps.regression else []
    used = [
        *layout.clinical_columns(),
        *covariates,
        *filter(None, [model.reading[key] for key in ("batch", "label", "group")]),
    ]
    table = read_table(
        layout.data, sheet=layout.sheet, as_text=[*used, *filter(None, [layout.gene_id])]
    )
    # Counts per million need all the cohort's genes, and nothing else needs more than the model's.
    needed = {*model.genes, *scaling.shares}
    features = needed | {feature for feature, gene in scaling.merged_into.items() if gene in needed}
    joined = join(
        table, read_sample_tables(layout), _oriented(layout, table, features, model), used
    )

    header = joined.table.header
    read = measurements_of(
        joined.table,
        joined.runs,
        [c for c, name in enumerate(header) if name in features],
        scaling.merge,
    )
    read = read.merged(
        [scaling.merged_into.get(name, name) for name in read.columns], scaling.merge
    )
    # In name order, so that a file's own order does not reach the last digit of any sum.
    order = np.argsort(read.columns)
    names, values = (
        [read.columns[column] for column in order],
        np.ascontiguousarray(read.values[:, order]),
    )
    absent = sorted(set(model.genes).difference(names))
    if len(absent) > _MOST_ABSENT * len(model.genes):
        raise InputError(
            f"{table.origin} lacks {len(absent):,} of the model's {len(model.genes):,} genes, and "
            f"at most {_MOST_ABSENT:.0%} can be imputed: {some(absent)}"
        )
    notes = [
        f"Imputed {counted(len(absent), 'gene')} that the file lacks: {some(absent, 20)}."
    ] * bool(absent)

    negative = np.logical_and((values < 0).any(axis=1), scaling.transform != "none")
    shares = np.array([scaling.shares.get(name, 1) for name in names])
    share = np.maximum(np.where(np.isnan(values), 0, shares).sum(axis=1), 1e-12)
    values = transformed(np.where(negative[:, None], np.nan, values), scaling.transform, share)
    position = {name: column for column, name in enumerate(names)}
    values = np.c_[values, np.full(len(values), np.nan)][
        :, [position.get(g, -1) for g in model.genes]
    ]
    traits = _traits(joined, model, covariates, notes)
    z = np.concatenate([steps.z_scores(values[[row]], traits[[row]]) for row in range(len(values))])

    signs, usual = sample_signs(values, z), model.usual
    sparse = usual.too_sparse(signs) & ~negative
    off = (usual.off_scale(signs) & ~sparse) | negative
    like = (
        "values are on another scale than the study's data, which was "
        f"{TRANSFORMS[scaling.transform].replace('they are', 'it is')}"
    )
    for faulty, why in ((off, like), (sparse, "values lack most of the model's genes")):
        if faulty.mean() > 0.5:
            raise InputError(f"{table.origin}: its {why}; give it as the study's own file had it")
        if faulty.any():
            notes.append(
                f"No prediction for {some(np.array(joined.runs)[faulty], 20)}: their {why}."
            )
    usable = ~(off | sparse)
    if usual.most_lie_beyond(signs, usable):
        if not shifted:
            raise InputError(
                f"{table.origin}: its {like}; give it as the study's own file had it or, if it is "
                "on that scale and from another batch or lab, give --unadjusted"
            )
        notes.append("Most samples lie beyond the study's, so their calls may lean to one class.")
    return NewPatients(joined, z.astype(np.float32), usable, notes)


def _oriented(layout: Layout, table: Table, features: set[str], model: FinalModel) -> Layout:
    """The genes are where the user or the format says, or else where the model's names are."""
    side = layout.features or ("rows" if layout.gene_id else table.features)
    places: dict[int | None, list[str]] = {} if side == "rows" else {None: table.header}
    if side != "columns":
        likely = [c for c in sorted({0, *table.written}) if c < 3 or table.is_text(c)]
        columns = [table.position(layout.gene_id)] if layout.gene_id else likely
        places |= {column: table.cells(column) for column in columns}
    counts = {place: len(features.intersection(names)) for place, names in places.items()}
    if not max(counts.values()):
        raise InputError(
            f"{table.origin} has none of the model's genes{f' in its {side}' if side else ''}, "
            f"whose names look like {some(sorted(features)[:3])}"
        )
    enough = [place for place, names in places.items() if _holds_enough(names, model)]
    if None in enough and len(enough) > 1:
        raise InputError(
            f"both the rows and the columns of {table.origin} are named like the model's genes; "
            "say where the genes are with --features rows or --features columns"
        )
    # Row numbers match numeric gene ids as well as the ids do.
    named = [place for place in enough if not is_counter(places[place])]
    column = max(named or enough or counts, key=counts.__getitem__)
    gene_id = None if column is None else table.header[column]
    return layout.model_copy(
        update={"features": "columns" if column is None else "rows", "gene_id": gene_id}
    )


def _holds_enough(names: list[str], model: FinalModel) -> bool:
    genes = {model.scaling.merged_into.get(name, name) for name in names}
    return len(set(model.genes) - genes) <= _MOST_ABSENT * len(model.genes)


def _traits(joined: Joined, model: FinalModel, covariates: list[str], notes: list[str]) -> Traits:
    def cells(name: str) -> list[str]:
        try:
            return joined.column(name)
        except InputError:
            raise InputError(
                f"the model adjusts for {name!r}; give that column in the data or with --samples"
            ) from None

    read, regression, combat = {}, model.preparation.regression, model.preparation.combat
    for name in covariates:
        assert regression is not None
        if known := [
            one for one in regression.levels[regression.covariates == name].tolist() if one
        ]:
            read[name] = np.array(in_spelling_of(cells(name), known))
            if strange := {one for one in read[name].tolist() if not is_blank(one)} - set(known):
                notes.append(
                    f"The study had no {name} {some(sorted(strange))}; it counts as the average."
                )
            continue
        numbers = [np.nan if is_blank(cell) else parse_number(cell) for cell in cells(name)]
        if words := [
            c for c, n in zip(cells(name), numbers, strict=True) if n is None or np.isinf(n)
        ]:
            raise InputError(f"the covariate {name!r} must hold numbers, and has {some(words)}")
        read[name] = np.array(numbers)
    if combat is None:
        return Traits(None, read)
    column = model.reading["batch"]
    batches = in_spelling_of(
        levels(column, cells(column), joined.runs).tolist(), combat.batches.tolist()
    )
    if unseen := sorted(set(batches).difference(combat.batches.tolist())):
        if model.reading["unseen_batch"] == "refuse":
            raise InputError(
                f"the study had no {column} {some(unseen)}, so its effect is unknown; to leave "
                "such samples unadjusted, give --unadjusted"
            )
        notes.append(f"The study had no {column} {some(unseen)}; those samples stay unadjusted.")
    return Traits(np.array(batches), read)
