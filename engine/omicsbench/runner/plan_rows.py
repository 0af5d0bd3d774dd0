"""Collects the tables that a run knows before it trains."""

from collections import defaultdict

import numpy as np
import pandas as pd

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.features import CLINICAL
from omicsbench.core.splits import PARTS, Split
from omicsbench.inputs.confounders import confounders_to_check
from omicsbench.inputs.dropped import all_dropped
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results import tables
from omicsbench.results.labels import nodes_label, settings_label
from omicsbench.results.results import PlanTables
from omicsbench.results.tables import ResultTable, Row
from omicsbench.runner.diagnostics import SplitDiagnostics, stability_rows
from omicsbench.runner.split_work import SplitPlan, TrialInputs
from omicsbench.runner.trial import Trial
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.study.grids import GridPoint

_ANY_ARM = (NO_GRAPH, REAL)  # of genes that were selected without a graph


class PlanRows:
    def __init__(self) -> None:
        self._rows: dict[ResultTable, list[Row]] = defaultdict(list)
        # A row per sample or gene of each split would be too many for dictionaries.
        self._splits: list[pd.DataFrame] = []
        self._genes: list[pd.DataFrame] = []
        self._diagnostics: list[SplitDiagnostics] = []  # of the present cohort
        self._on_graphs: set[str] = set()  # the genes of its graphs
        self._symbols: dict[str, dict[str, str]] = {}  # of its genes, by layer

    def start_cohort(self, inputs: CohortInputs) -> None:
        self._diagnostics = []
        self._on_graphs = set()
        self._symbols = {name: layer.symbols() for name, layer in inputs.cohort.layers.items()}
        for dropped in all_dropped(inputs):
            self._rows[tables.DROPPED].append({"cohort": inputs.name} | dropped._asdict())

    def add_split(self, inputs: CohortInputs, split: Split, plan: SplitPlan) -> None:
        cohort = inputs.cohort
        part = np.empty(len(cohort.samples), dtype=object)
        for name in PARTS:
            part[getattr(split, name)] = name
        where: Row = {"cohort": inputs.name, "split": split.number}
        samples = {"sample": cohort.samples, "part": part, "group": cohort.group_numbers()}
        self._splits.append(pd.DataFrame(where | samples).dropna(subset="part"))  # some may be out
        self._diagnostics.append(plan.diagnostics)
        for shared in plan.inputs:
            self._add_inputs(where | {"nodes": nodes_label(shared.selection)}, shared)

    def _add_inputs(self, where: Row, shared: TrialInputs) -> None:
        features = shared.features
        columns = {"gene": features.genes, "score": shared.scores, "layer": features.layers}
        graph, control = next(iter(shared.graphs)) if shared.selection.follows_graph else _ANY_ARM
        genes = pd.DataFrame(where | columns | {"graph": graph, "control": control})
        pairs = zip(features.layers, features.genes, strict=True)
        genes["symbol"] = [self._symbols[layer].get(gene, gene) for layer, gene in pairs]
        self._genes.append(genes.sort_values("score", ascending=False, kind="stable"))
        for (graph, control), stored in shared.graphs.items():
            named = {"graph": graph, "control": control, "stored_as": stored.stored_as}
            facts = {key: stored.attrs.get(key) for key in ("power", "scale_free", "edges_left")}
            size = stored.attrs["statistics"] | {"genes": len(features.nodes)}
            size["edge_share"] = stored.edge_share
            self._rows[tables.GRAPHS].append(size | where | named | facts)
            self._on_graphs.update(features.nodes)

    def add_trial(self, point: GridPoint, trial: Trial) -> None:
        self._rows[tables.PLAN].append(_trial_row(point, trial))

    def add_planted_trial(
        self, point: GridPoint, trial: Trial, effect: str, strength: float
    ) -> None:
        planting = {"effect": effect, "strength": strength}
        self._rows[tables.PLANTED].append(_trial_row(point, trial) | planting)

    def finish_cohort(self, inputs: CohortInputs) -> None:
        for member in inputs.gene_sets:
            if member.gene in self._on_graphs:
                self._rows[tables.GENE_SETS].append({"cohort": inputs.name} | member._asdict())
        for confounder in confounders_to_check(inputs.cohort):
            where = {"cohort": inputs.name, "column": confounder.name, "kind": confounder.kind}
            for sample, level in zip(inputs.cohort.samples, confounder.levels, strict=True):
                self._rows[tables.BATCHES].append(where | {"sample": sample, "level": int(level)})
        if layer := inputs.cohort.layers.get(CLINICAL):
            values = ClinicalValues.of(layer.covariates, inputs.cohort.samples).rows()
            self._rows[tables.CLINICAL_VALUES] += values.assign(cohort=inputs.name).to_dict(
                "records"
            )
        self._rows[tables.STABILITY] += stability_rows(inputs.name, self._diagnostics)
        self._rows[tables.THRESHOLD_STATISTICS] += self._diagnostics[0].thresholds

    def as_tables(self) -> PlanTables:
        rows: dict[ResultTable, list[Row] | pd.DataFrame] = defaultdict(list, self._rows)
        rows[tables.SPLITS] = pd.concat(self._splits)
        rows[tables.GENES] = pd.concat(self._genes)
        frames = {
            table.name: table.frame(rows[table]).reset_index(drop=True)
            for table in tables.PLAN_TABLES
        }
        for table in (tables.PLAN, tables.PLANTED):
            frames[table.name] = frames[table.name].astype({"seed": "Int64", "stored_as": "string"})
        return PlanTables(**frames)


def _trial_row(point: GridPoint, trial: Trial) -> Row:
    return {
        "trial_id": trial.id,
        "cohort": trial.cohort,
        "split": trial.split,
        "model": trial.model_name,
        "graph": point.graph,
        "control": point.control,
        "seed": point.seed,
        "nodes": nodes_label(trial.spec.selection),
        "settings": settings_label(point.settings),
        "stored_as": trial.graph,
    }
