"""What a model loses with fewer genes, or with fewer patients to train on."""

from collections.abc import Iterator

import numpy as np

from omicsbench.core.arms import GENES, NO_GRAPH, ArmKey
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.results import PlanTables
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms


def subset_rows(arms: Arms, facts: CohortFacts, planned: PlanTables) -> Iterator[Row]:
    """For each model and axis, its subsets from the smallest on, and then the model as it is."""
    finished = arms.real()
    subsets: dict[tuple[ArmKey, str], list[ArmKey]] = {}
    for key in finished:
        variant = facts.variant(key.model)
        whole = key._replace(model=variant.model)
        if variant.subset and whole in finished:
            subsets.setdefault((whole, variant.subset), []).append(key)

    metric = arms.task.metric
    for (whole, axis), keys in subsets.items():
        measure = _genes if axis == GENES else _patients
        sizes = {key: measure(arms, key, planned) for key in (*keys, whole)}
        # A subset that asks for as many genes as there are is none.
        smaller = sorted((key for key in keys if sizes[key] < sizes[whole]), key=sizes.__getitem__)
        for key in (*smaller, whole) if smaller else ():
            row: Row = whole.named() | {"axis": axis, "subset": key.model, "count": sizes[key]}
            row |= arms.score(key).interval.columns("score", *metric.bounds)
            if key != whole:
                loss = arms.difference(whole, key)
                row |= loss.interval.columns("loss", *metric.difference_bounds)
                row["upper_bound"] = min(loss.upper_bound, metric.difference_bounds[1])
            yield row


def _genes(arms: Arms, key: ArmKey, planned: PlanTables) -> int:
    """Of all layers, on average over the splits."""
    genes = planned.genes
    genes = genes[genes["graph"].isin([NO_GRAPH, key.graph]) & (genes["control"] == key.control)]
    counts = genes.groupby(["split", "nodes"]).size()
    chosen = arms.by_key[key].chosen.set_index(["split", "nodes"]).index
    return round(counts[chosen].mean())


def _patients(arms: Arms, key: ArmKey, planned: PlanTables) -> int:
    """To train and to validate on."""
    splits = planned.splits
    per_split = splits[splits["part"] != "test"].groupby("split")["group"].nunique()
    shares = [selection.patient_share for selection in arms.by_key[key].chosen["selection"]]
    return round(per_split.mean() * np.mean(shares))
