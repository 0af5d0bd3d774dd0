"""Lists by name what the notes on a cohort only count."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from omicsbench.core.cohort import Dropped
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.steps.gene_filter import too_sparse, varying


def all_dropped(inputs: CohortInputs) -> Iterator[Dropped]:
    """What reading left out, and then what any split did."""
    cohort, by_split = inputs.cohort, Counter[Dropped]()
    yield from cohort.dropped
    for split in inputs.splits:
        placed = np.r_[split.train, split.validation, split.test]
        by_split.update(
            Dropped("sample", name, "it belongs with a held-out sample")
            for name in np.delete(cohort.samples, placed).tolist()
        )
        for name, layer in cohort.omics.items():
            training = layer.values[split.train]
            sparse = too_sparse(training, inputs.spec.of_layer(name))
            for reason, columns in (
                ("missing in too many training patients", sparse),
                ("constant among the training patients", ~sparse & ~varying(training)),
            ):
                genes = (layer.genes[column] for column in np.flatnonzero(columns))
                by_split.update(Dropped("feature", gene, reason, name) for gene in genes)
    for one, times in by_split.items():
        yield one._replace(reason=f"{one.reason}, in {times} of {len(inputs.splits)} splits")
