"""Finds the batches, the depths and the other categories of a cohort's samples."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from omicsbench.core.confounder import BATCH, DEPTH, OTHER, Confounder
from omicsbench.core.layer import Layer
from omicsbench.core.scales import look_like_counts
from omicsbench.io.formats.table import folded
from omicsbench.io.labels import is_blank

# A hospital number is a patient's.
_BATCH_WORD = (
    r"(batch|site|cent(er|re)|hospital(?!.?n[ou])|institut(e|ion)|clinic(?!al)|lab(oratory|(?!el))"
    r"|plate|run|flow.?cell|chip|slide|lane|date)"
)
_BEFORE_IT = (
    r"((collection|study|clinical|(tissue[ _.-]?)?source|recruiting|treating|sequencing|seq|ms"
    r"|assay|run|scan|processing|extraction|library|hybridi[sz]ation)[ _.-]?)?"
)
_AFTER_IT = r"([ _.-]?(id|no|number|name|code))?(:ch1)?"
# The whole heading, since a tumour's site may be the very thing that is predicted.
_BATCH_HEADING = re.compile(f"_?{_BEFORE_IT}{_BATCH_WORD}{_AFTER_IT}", re.IGNORECASE)
_MENTIONS_A_BATCH = re.compile(rf"^(?!.*birth).*(?<![a-z]){_BATCH_WORD}", re.IGNORECASE)
_SAMPLES_PER_CATEGORY = 5  # on average. With fewer, a column holds ids or measurements


def mentions_a_batch(heading: str) -> bool:
    return bool(_MENTIONS_A_BATCH.search(heading))


def column_confounders(described: pd.DataFrame, batches: Sequence[str]) -> Iterator[Confounder]:
    """`batches` are the columns that the study names as such."""
    for name, cells in described.items():
        categories = ["" if is_blank(cell) else folded(cell) for cell in cells]
        distinct, levels = np.unique(categories, return_inverse=True)
        if _BATCH_HEADING.fullmatch(name) or folded(name) in map(folded, batches):
            yield Confounder(name, BATCH, levels)
        elif 1 < len(distinct) <= len(levels) / _SAMPLES_PER_CATEGORY:
            yield Confounder(name, OTHER, levels)


def depth_confounder(name: str, raw: Layer) -> Confounder | None:
    """Bins of the samples' totals, if the layer holds counts.

    Counts per million even out the means, but a shallow sample still has more zeros and more noise.
    """
    if raw.scale != "counts" and not look_like_counts(raw.values):
        return None
    totals = np.nansum(raw.values, axis=1)
    # Finer bins hide less of the depth, and leave fewer pairs. Both improve with more samples.
    bins = int(np.sqrt(len(totals) / 2))
    ranks = rankdata(totals, "min") - 1
    _, levels = np.unique(ranks * bins // len(totals), return_inverse=True)
    return Confounder(name, DEPTH, levels)
