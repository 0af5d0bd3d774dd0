"""A patients-by-genes array with its names, which a store takes in place of a DataFrame."""

import re
from dataclasses import dataclass

import numpy as np

# Headings of numbers that describe a gene. Read as a patient, one would make all genes correlate.
ANNOTATION = re.compile(
    r"entrez.*|(ncbi|gene|locus)[ _.]?(gene)?[ _.]?id|(gene|transcript|eff\w*)?[ _.]?length"
    r"|start|end|stop|strand|chr(om(osome)?)?|total|sum"
    r"|reference ?intensity|(base|row)?(means?|average|median)([ _.].*)?|aveexpr",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Measurements:
    rows: list[str]  # samples
    columns: list[str]  # genes
    values: np.ndarray  # float64 [rows, columns], NaN where missing
    notes: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # the names of other features, and why
