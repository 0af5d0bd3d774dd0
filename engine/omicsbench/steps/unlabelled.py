"""Reads and checks a table without labels, for the graph store."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from omicsbase.schema import validate
from omicsbench.core.layer import Layer
from omicsbench.io.cohort_files import read_measurements
from omicsbench.io.keys import Layout
from omicsbench.steps.preparation import scale
from omicsbench.steps.step import PreparationRules
from omicsbench.steps.transform import require_one_scale
from omicsgraph.measures.measurements import Measurements


class UnlabelledTable(Layout, PreparationRules):
    """The keys of a cohort that apply to its data alone."""


def load_measurements(given: dict[str, Any]) -> Measurements:
    """Without the key `transform` the values stay as they are, but raw ones are pointed out."""
    keys = validate(UnlabelledTable, given, "", Path())
    read, of_format = read_measurements(keys)
    if keys.transform == "auto":
        require_one_scale(read.rows, read.values)
    layer, scaling, notes = scale(Layer(tuple(read.columns), read.values, scale=of_format), keys)
    if "transform" in given:
        return replace(read, values=layer.values, notes=(*read.notes, *notes))
    if scaling.transform.method == "none":
        return read
    note = "The values look raw, and were used as they are; --transform auto logs them."
    return replace(read, notes=(*read.notes, note))
