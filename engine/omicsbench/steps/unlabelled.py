"""Reads and checks a table without labels, for the graph store."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omicsbase.schema import validate
from omicsbench.core.layer import Layer
from omicsbench.io.keys import Layout
from omicsbench.io.unlabelled import ReadMeasurements, read_measurements
from omicsbench.steps.preparation import scale
from omicsbench.steps.step import PreparationRules
from omicsbench.steps.transform import require_one_scale
from omicsgraph.measures.measurements import Measurements

if TYPE_CHECKING:
    from omicsbench.io.traits import SampleTraits


class UnlabelledTable(Layout, PreparationRules):
    """The keys of a cohort that apply to its data alone."""


def load_measurements(given: dict[str, Any]) -> Measurements:
    keys = validate(UnlabelledTable, given, "", Path())
    return _scaled(read_measurements(keys), keys)


def load_with_traits(
    given: dict[str, Any], named: Sequence[str], categorical: Sequence[str]
) -> tuple[Measurements, "SampleTraits"]:
    """The `named` traits or, without any, all that the files have."""
    from omicsbench.io.traits import sample_traits  # loads scikit-learn, which takes a second

    keys = validate(UnlabelledTable, given, "", Path())
    read = read_measurements(keys, [*named, *categorical] if named else None)
    scaled = _scaled(read, keys)
    return scaled, sample_traits(read, scaled.values, keys, named, categorical)


def _scaled(read: ReadMeasurements, keys: UnlabelledTable) -> Measurements:
    raw = read.measurements
    if keys.transform == "auto":
        require_one_scale(raw.rows, raw.values)
    layer = Layer(tuple(raw.columns), raw.values, scale=read.joined.table.scale)
    layer, _, notes = scale(layer, keys)
    return replace(raw, values=layer.values, notes=(*raw.notes, *notes))
