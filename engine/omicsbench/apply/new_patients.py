"""Reads new patients, and brings them to a final model's z-scores. Each is handled on its own."""

from dataclasses import dataclass, replace

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.scale import sample_statistics
from omicsbench.core.layer import Covariates, Layer
from omicsbench.io.covariates import levels, numbers_and_words
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.measurements import measurements_of
from omicsbench.io.formats.table import RawTable, is_counter
from omicsbench.io.join import Joined, join
from omicsbench.io.keys import Layout
from omicsbench.io.labels import in_spelling_of, is_blank
from omicsbench.io.sample_table import read_sample_tables
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.step import TRANSFORMS

_MOST_ABSENT = 0.2  # of the model's genes


@dataclass(frozen=True, eq=False)
class NewPatients:
    joined: Joined
    z: np.ndarray
    usable: np.ndarray
    notes: list[str]


def read_new_patients(layout: Layout, model: FinalModel, *, shifted: bool) -> NewPatients:
    """With `shifted`, the samples may as a whole lie beyond the cohort's, as a new batch may."""
    joined, raw = _read(layout, model)
    origin, (collapse, transform) = joined.table.origin, model.scaling
    everyone = np.arange(len(joined.runs))
    # In name order, so that a file's own order does not reach the last digit of any sum.
    collapsed = collapse.transform(raw).sorted(everyone)
    notes = _absent_genes(origin, collapsed, model)
    scaled = transform.transform(collapsed).take(model.fit.genes)
    scaled = replace(scaled, covariates=_covariates(joined, model, notes))
    # One at a time, so that not even a last digit depends on the others.
    rows = (model.preparation.transform(scaled.rows(row)) for row in everyone[:, None])
    z = np.concatenate([one.values for one in rows])

    statistics, rejected = sample_statistics(scaled.values, z), transform.rejects(collapsed)
    sparse = model.ranges.too_sparse(statistics) & ~rejected
    off = (model.ranges.off_scale(statistics) & ~sparse) | rejected
    like = (
        "values are on another scale than the study's data, which was "
        f"{TRANSFORMS[transform.method].replace('they are', 'it is')}"
    )
    for faulty, why in ((off, like), (sparse, "values lack most of the model's genes")):
        if faulty.mean() > 0.5:
            raise InputError(f"{origin}: its {why}; give it as the study's own file had it")
        if faulty.any():
            samples = some(np.array(joined.runs)[faulty], 20)
            notes.append(f"No prediction for {samples}: their {why}.")
    usable = ~(off | sparse)
    if model.ranges.most_lie_beyond(statistics, usable):
        if not shifted:
            raise InputError(
                f"{origin}: its {like}; give it as the study's own file had it or, if it is "
                "on that scale and from another batch or lab, give --unadjusted"
            )
        notes.append("Most samples lie beyond the study's, so their calls may lean to one class.")
    return NewPatients(joined, z.astype(np.float32), usable, notes)


def _read(layout: Layout, model: FinalModel) -> tuple[Joined, Layer]:
    """The file's samples, and the raw values of the features that the model needs."""
    assert layout.data is not None
    (collapse, transform), keys = model.scaling, model.keys
    named = [*_covariate_levels(model), keys.batch, keys.label, keys.group]
    used = [*layout.clinical_columns(), *filter(None, named)]
    as_text = [*used, *filter(None, [layout.gene_id])]
    table = read_table(layout.data, sheet=layout.sheet, as_text=as_text)
    # Counts per million need all the cohort's genes, and nothing else needs more than the model's.
    needed = {*model.fit.genes, *transform.shares}
    features = needed | {feature for feature, gene in collapse.gene_of.items() if gene in needed}
    samples = read_sample_tables(layout)
    joined = join(table, samples, _oriented(layout, table, features, model), used)
    columns = [column for column, name in enumerate(joined.table.header) if name in features]
    read = measurements_of(joined.table, joined.runs, columns, collapse.merge)
    return joined, Layer(tuple(read.columns), read.values)


def _absent_genes(origin: str, layer: Layer, model: FinalModel) -> list[str]:
    """Refuses a file that lacks too many of the model's genes, or gives a note on them."""
    if not (absent := sorted(set(model.fit.genes).difference(layer.genes))):
        return []
    if len(absent) > _MOST_ABSENT * len(model.fit.genes):
        raise InputError(
            f"{origin} lacks {len(absent):,} of the model's {len(model.fit.genes):,} genes, and "
            f"at most {_MOST_ABSENT:.0%} can be imputed: {some(absent)}"
        )
    return [f"Imputed {counted(len(absent), 'gene')} that the file lacks: {some(absent, 20)}."]


def _oriented(layout: Layout, table: RawTable, features: set[str], model: FinalModel) -> Layout:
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
    side = "columns" if column is None else "rows"
    return layout.model_copy(update={"features": side, "gene_id": gene_id})


def _holds_enough(names: list[str], model: FinalModel) -> bool:
    absent = set(model.fit.genes).difference(model.scaling.collapse.genes(names))
    return len(absent) <= _MOST_ABSENT * len(model.fit.genes)


def _covariate_levels(model: FinalModel) -> dict[str, list[str]]:
    """The categories of each covariate that the model adjusts for. A number has none."""
    if (regression := model.preparation.find(CovariateRegression)) is None:
        return {}
    names, categories = regression.covariates, regression.levels
    return {name: [*filter(None, categories[names == name].tolist())] for name in names.tolist()}


def _covariates(joined: Joined, model: FinalModel, notes: list[str]) -> Covariates:
    def cells(name: str) -> list[str]:
        try:
            return joined.column(name)
        except InputError:
            raise InputError(
                f"the model adjusts for {name!r}; give that column in the data or with --samples"
            ) from None

    read, combat, column = {}, model.preparation.find(ComBat), model.keys.batch
    for name, known in _covariate_levels(model).items():
        if known:
            read[name] = np.array(in_spelling_of(cells(name), known))
            if strange := {one for one in read[name].tolist() if not is_blank(one)} - set(known):
                unknown = some(sorted(strange))
                notes.append(f"The study had no {name} {unknown}; it counts as the average.")
            continue
        numbers, words = numbers_and_words(cells(name))
        if words:
            raise InputError(f"the covariate {name!r} must hold numbers, and has {some(words)}")
        read[name] = np.array(numbers)
    if combat is None or column is None:
        return Covariates(None, read)
    known = combat.batches.tolist()
    batches = in_spelling_of(levels(column, cells(column), joined.runs).tolist(), known)
    if unseen := sorted(set(batches).difference(known)):
        if model.keys.unseen_batch == "refuse":
            raise InputError(
                f"the study had no {column} {some(unseen)}, so its effect is unknown; to leave "
                "such samples unadjusted, give --unadjusted"
            )
        notes.append(f"The study had no {column} {some(unseen)}; those samples stay unadjusted.")
    return Covariates(np.array(batches), read)
