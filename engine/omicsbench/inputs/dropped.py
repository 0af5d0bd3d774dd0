"""Lists by name what the notes on a cohort only count."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from omicsbench.core.cohort import Dropped
from omicsbench.core.splits import Split
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.steps.gene_filter import too_sparse, varying


def all_dropped(inputs: CohortInputs) -> Iterator[Dropped]:
    """What reading left out, and then what any split did."""
    yield from inputs.cohort.dropped
    times_dropped: Counter[Dropped] = Counter()
    for split in inputs.splits:
        times_dropped.update(_dropped_in(split, inputs))
    for dropped, times in times_dropped.items():
        reason = f"{dropped.reason}, in {times} of {len(inputs.splits)} splits"
        yield dropped._replace(reason=reason)


def _dropped_in(split: Split, inputs: CohortInputs) -> Iterator[Dropped]:
    cohort = inputs.cohort
    placed = np.r_[split.train, split.validation, split.test]
    for sample in np.delete(cohort.samples, placed).tolist():
        yield Dropped("sample", sample, "it belongs with a held-out sample")
    for name, layer in cohort.omics.items():
        training = layer.values[split.train]
        is_sparse = too_sparse(training, inputs.spec.of_layer(name))
        is_constant = ~is_sparse & ~varying(training)
        columns_by_reason = {
            "missing in too many training patients": np.flatnonzero(is_sparse),
            "constant among the training patients": np.flatnonzero(is_constant),
        }
        for reason, columns in columns_by_reason.items():
            for column in columns:
                yield Dropped("feature", layer.genes[column], reason, layer=name)
