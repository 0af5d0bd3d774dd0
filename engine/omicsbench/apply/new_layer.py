"""Reads one layer of new patients, and brings it to a final model's z-scores one by one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.apply.final_model import KeptLayer
from omicsbench.apply.scale import impossible_genes, sample_statistics
from omicsbench.core.layer import Covariates, Layer
from omicsbench.io.covariates import levels, numbers_and_words
from omicsbench.io.formats.files import read_table
from omicsbench.io.formats.table import RawTable, is_counter
from omicsbench.io.join import Joined, join
from omicsbench.io.keys import Layout
from omicsbench.io.labels import in_spelling_of, is_blank
from omicsbench.io.measurements import measurements_of
from omicsbench.io.names import listed_columns
from omicsbench.io.outcomes import known_cells
from omicsbench.io.sample_table import read_sample_tables
from omicsbench.steps.clipping import Clipping
from omicsbench.steps.collapse import Collapse
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.step import TRANSFORMS

_MOST_ABSENT = 0.2  # of the model's genes


@dataclass(frozen=True, eq=False)
class NewLayer:
    joined: Joined
    scaled: np.ndarray  # the model's genes after the transform, with their gaps
    z: np.ndarray
    usable: np.ndarray
    notes: list[str]


def read_new_layer(
    layout: Layout, model: KeptLayer, columns: Sequence[str], *, rarest: float, shifted: bool
) -> NewLayer:
    """`columns` are clinical ones that the file may hold. `rarest` is the smallest class's share.

    With `shifted`, the samples may as a whole lie beyond the cohort's, as a new batch may.
    """
    (collapse, transform), genes = model.scaling, model.genes
    # Counts per million need all the cohort's genes, and nothing else needs more than the model's.
    needed, adjusted = {*genes, *transform.shares}, [*_covariate_levels(model), model.batch]
    joined, raw, notes = read_features(
        layout, collapse, needed, genes, [*columns, *filter(None, adjusted)], alone=True
    )
    origin = joined.table.origin
    # In name order, so that a file's own order does not reach the last digit of any sum.
    collapsed = collapse.transform(raw).sorted(np.arange(len(joined.runs)))
    collapsed = replace(collapsed, covariates=_covariates(joined, layout, model, notes))
    rejected = transform.rejects(collapsed)
    raw_values = collapsed.take(genes).values
    absent = np.isnan(raw_values).all(axis=0)
    _require_enough_genes(origin, genes, absent, "lacks")
    scaled, z = _prepared(collapsed, model)
    fillers = model.training.rules_out(scaled, z)
    if fillers.any():
        scaled, z = _prepared(_blanked(collapsed, genes, fillers), model)

    # What follows looks at all samples together, so it may refuse them, and changes no value.
    unfilled = np.isnan(scaled).all(axis=0) & ~absent
    stuck = model.training.stuck_genes(raw_values) & ~unfilled
    impossible = impossible_genes(np.where(np.isnan(scaled), np.nan, z), rarest) & (not shifted)
    statistics = sample_statistics(scaled, z, model.ranges.weights)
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
    is_beyond = model.ranges.most_lie_beyond(statistics, usable)
    is_displaced = (impossible & ~stuck).mean() > _MOST_ABSENT
    if (is_beyond or is_displaced) and not shifted:
        raise InputError(
            f"{origin}: its {like}; give it as the study's own file had it or, if it is "
            "on that scale and from another batch or lab, give --unadjusted; for another platform, "
            "give --other-platform"
        )
    lost = absent | unfilled | stuck | impossible
    _require_enough_genes(origin, genes, lost, "has no usable values, or always the same, for")
    given = set(raw.genes)
    lacking = {gene for one, gene in collapse.gene_of.items() if one not in given}
    if names := sorted(lacking.intersection(np.array(genes)[~absent].tolist()) - given):
        notes.append(
            "The file has only some of the features that the study merged into "
            f"{counted(len(names), 'gene')}, whose values may be off: {some(names, 20)}."
        )
    remarks = {
        "Imputed {} that the file lacks": absent,
        "Imputed {} whose values cannot be right": unfilled,
        "Used {} whose values never vary, or are unlike the study's": stuck | impossible,
    }
    for remark, which in remarks.items():
        if names := sorted(np.array(genes)[which]):
            notes.append(f"{remark.format(counted(len(names), 'gene'))}: {some(names, 20)}.")
    if count := int(fillers[np.ix_(usable, ~unfilled)].sum()):
        notes.append(f"Imputed {counted(count, 'zero')} far below all of the study's values.")
    is_patchy = usable & (statistics["missing"] > model.ranges.whole["missing"][1] + _MOST_ABSENT)
    if samples := some(np.array(joined.runs)[is_patchy], 20):
        notes.append(f"Many genes of {samples} were imputed, so their calls lean to the average.")
    if is_beyond:
        notes.append("Most samples lie beyond the study's, so their calls may lean to one class.")
    if clipping := model.preparation.find(Clipping):
        z = clipping.transform(Layer((), z)).values
    return NewLayer(joined, scaled, z.astype(np.float32), usable, notes)


def read_features(
    layout: Layout,
    collapse: Collapse,
    genes: set[str],
    vital: Sequence[str],
    columns: Sequence[str],
    *,
    alone: bool,
) -> tuple[Joined, Layer, list[str]]:
    """The file's samples, the raw values of the features of `genes`, and notes.

    The genes are where the file has most of the `vital` ones. With `alone`, each sample is read as
    if the file had no other.
    """

    def holds_enough(names: list[str]) -> bool:
        return len(set(vital).difference(collapse.genes(names))) <= _MOST_ABSENT * len(vital)

    used, samples = [*layout.clinical_columns(), *columns], read_sample_tables(layout)
    table = read_table(layout, used, samples and samples.frame)
    features = genes | {feature for feature, gene in collapse.gene_of.items() if gene in genes}
    joined = join(table, samples, _oriented(layout, table, features, holds_enough), used)
    header = joined.table.header
    ignored = listed_columns(layout.ignore, header)
    wanted = [c for c, name in enumerate(header) if name in features and c not in ignored]
    table = replace(joined.table, notes=())
    read = measurements_of(table, joined.runs, wanted, collapse.merge, alone=alone)
    return joined, Layer(tuple(read.columns), read.values), [*read.notes]


def _prepared(collapsed: Layer, model: KeptLayer) -> tuple[np.ndarray, np.ndarray]:
    """The model's genes after the transform, and their z-scores before any clipping."""
    scaled = model.scaling.transform.transform(collapsed).take(model.genes)
    # One at a time, so that not even a last digit depends on the others.
    rows = np.arange(len(scaled.values))[:, None]
    unclipped = model.preparation.unclipped()
    z = [unclipped.transform(scaled.rows(row)).values for row in rows]
    return scaled.values, np.concatenate(z)


def _blanked(layer: Layer, genes: Sequence[str], fillers: np.ndarray) -> Layer:
    """Without the `fillers`, which are [samples, genes]."""
    marked = Layer(tuple(genes), fillers.astype(float)).take(layer.genes).values
    # In a sample that was filled, the zeros beside the model's genes are no counts either.
    is_unjudged_zero = np.isnan(marked) & (layer.values == 0)
    blank = (marked == 1) | (is_unjudged_zero & fillers.any(axis=1, keepdims=True))
    return replace(layer, values=np.where(blank, np.nan, layer.values))


def _require_enough_genes(origin: str, genes: Sequence[str], lost: np.ndarray, how: str) -> None:
    if lost.mean() > _MOST_ABSENT:
        raise InputError(
            f"{origin} {how} {lost.sum():,} of the model's {len(genes):,} genes, and at most "
            f"{_MOST_ABSENT:.0%} can be imputed: {some(sorted(np.array(genes)[lost]))}; for "
            "another platform, give --other-platform"
        )


def _oriented(
    layout: Layout, table: RawTable, features: set[str], holds_enough: Callable[[list[str]], bool]
) -> Layout:
    """The genes are where the user or the format says, or else where the model's names are."""
    side = layout.features or ("rows" if layout.gene_id else table.features)
    places: dict[int | None, list[str]] = {} if side == "rows" else {None: table.header}
    if side != "columns":
        likely = sorted({*range(len(table.header))[:3], *table.text})
        columns = [table.position(layout.gene_id)] if layout.gene_id else likely
        places |= {column: table.cells(column) for column in columns}
    counts = {place: len(features.intersection(names)) for place, names in places.items()}
    if not max(counts.values()):
        raise InputError(
            f"{table.origin} has none of the model's genes{f' in its {side}' if side else ''}, "
            f"whose names look like {some(sorted(features)[:3])}"
        )
    enough = [place for place, names in places.items() if holds_enough(names)]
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


def _covariate_levels(model: KeptLayer) -> dict[str, list[str]]:
    """The categories of each covariate that the model adjusts for. A number has none."""
    if (regression := model.preparation.find(CovariateRegression)) is None:
        return {}
    return categories_by_name(regression.covariates, regression.levels)


def covariate_columns(
    joined: Joined, layout: Layout, categories: dict[str, list[str]], notes: list[str], role: str
) -> dict[str, np.ndarray]:
    """`categories` are those that the study had of each column. A number has none."""
    read = {}
    for name, known in categories.items():
        _require_column(joined, name, role)
        cells = known_cells(joined, name, layout)
        if known:
            read[name] = np.array(in_spelling_of(cells, known))
            if strange := {one for one in read[name].tolist() if not is_blank(one)} - set(known):
                unknown = some(sorted(strange))
                notes.append(
                    f"The study had too few samples of {name} {unknown}, or none; "
                    "it counts as the average."
                )
            continue
        numbers, words = numbers_and_words(cells)
        if words:
            raise InputError(f"the column {name!r} must hold numbers, and has {some(words)}")
        read[name] = np.array(numbers)
    return read


def categories_by_name(names: np.ndarray, levels: np.ndarray) -> dict[str, list[str]]:
    return {name: [*filter(None, levels[names == name].tolist())] for name in names.tolist()}


def _require_column(joined: Joined, name: str, role: str) -> None:
    try:
        joined.column(name)
    except InputError:
        raise InputError(
            f"the model {role} {name!r}; give that column in the data or with --samples"
        ) from None


def _covariates(joined: Joined, layout: Layout, model: KeptLayer, notes: list[str]) -> Covariates:
    read = covariate_columns(joined, layout, _covariate_levels(model), notes, "adjusts for")
    combat, column = model.preparation.find(ComBat), model.batch
    if combat is None or column is None:
        return Covariates(None, read)
    known = combat.batches.tolist()
    _require_column(joined, column, "adjusts for")
    batches = in_spelling_of(levels(column, joined.column(column), joined.runs).tolist(), known)
    if unseen := sorted(set(batches).difference(known)):
        if model.unseen_batch == "refuse":
            raise InputError(
                f"the study had no {column} {some(unseen)}, so its effect is unknown; to leave "
                "such samples unadjusted, give --unadjusted"
            )
        notes.append(f"The study had no {column} {some(unseen)}; those samples stay unadjusted.")
    return Covariates(np.array(batches), read)
