"""Collects the tables that a run knows before it trains."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from omicsbench.core.splits import PARTS, Split
from omicsbench.results import tables
from omicsbench.results.results import PlanTables
from omicsbench.results.tables import ResultTable, Row
from omicsbench.runner.diagnostics import Diagnostics
from omicsbench.runner.naming import ArmTrial, TrialInputs, settings_label
from omicsbench.study.checks import confounded_batches
from omicsbench.study.inputs import CohortInputs


class PlanRows:
    def __init__(self) -> None:
        self._rows: dict[ResultTable, list[Row]] = defaultdict(list)
        # A row per sample or gene of each split would be too many for dictionaries.
        self._splits: list[pd.DataFrame] = []
        self._genes: list[pd.DataFrame] = []
        self._on_graphs: set[str] = set()  # the genes of the present cohort's graphs

    def add_split(self, inputs: CohortInputs, split: Split) -> None:
        cohort, part = inputs.cohort, np.empty(len(inputs.cohort.samples), dtype=object)
        for name in PARTS:
            part[getattr(split, name)] = name
        where = {"cohort": inputs.name, "split": split.number, "sample": cohort.samples}
        rows = pd.DataFrame(where | {"part": part, "group": cohort.group_numbers()})
        self._splits.append(rows.dropna(subset="part"))  # a split may leave some out

    def add_trials(self, shared: TrialInputs, trials: list[ArmTrial]) -> None:
        inputs, split, selected, graphs = shared
        where: Row = {"cohort": inputs.name, "split": split, "nodes": selected.selection.label}
        genes = pd.DataFrame(where | {"gene": selected.data.genes, "score": selected.scores})
        self._genes.append(genes.sort_values("score", ascending=False, kind="stable"))
        for (graph, control), stored in graphs.items():
            attrs, named = stored.content.attrs, {"graph": graph, "control": control}
            size = {"stored_as": stored.stored_as, "genes": len(stored.content.node)}
            facts = {key: attrs.get(key) for key in ("power", "scale_free", "edges_left")}
            self._rows[tables.GRAPHS].append(attrs["statistics"] | where | named | size | facts)
            self._on_graphs.update(stored.content.node)
        for point, trial in trials:
            own = {"trial_id": trial.id, "model": trial.model_name, "stored_as": trial.graph}
            settings = {"settings": settings_label(point.settings)}
            self._rows[tables.PLAN].append(where | point._asdict() | settings | own)

    def finish_cohort(self, inputs: CohortInputs, diagnostics: Diagnostics) -> None:
        members = (one._asdict() for one in inputs.gene_sets if one.gene in self._on_graphs)
        self._rows[tables.GENE_SETS] += [{"cohort": inputs.name} | member for member in members]
        for column, levels in confounded_batches(inputs.cohort).items():
            own = zip(inputs.cohort.samples, levels.tolist(), strict=True)
            where = {"cohort": inputs.name, "column": column}
            self._rows[tables.BATCHES] += [where | {"sample": s, "level": n} for s, n in own]
        self._rows[tables.STABILITY] += diagnostics.stability()
        self._rows[tables.THRESHOLD_STATISTICS] += diagnostics.thresholds
        self._on_graphs = set()

    def as_tables(self) -> PlanTables:
        rows: dict[ResultTable, Any] = self._rows.copy()
        rows[tables.SPLITS], rows[tables.GENES] = pd.concat(self._splits), pd.concat(self._genes)
        found = {t.name: t.frame(rows[t]).reset_index(drop=True) for t in tables.PLAN_TABLES}
        for name in ("genes", "graphs"):  # models whose gene selections overlap list them twice
            found[name] = found[name].drop_duplicates(ignore_index=True)
        found["plan"] = found["plan"].astype({"seed": "Int64", "stored_as": "string"})
        return PlanTables(**found)
