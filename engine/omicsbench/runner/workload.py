"""How many trials a study has and what they cost, counted without preparing any."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from omicsbench.core.arms import NO_GRAPH
from omicsbench.core.features import CLINICAL, DATA
from omicsbench.core.plantings import EFFECTS
from omicsbench.core.splits import OGBENCH_TRAIN_SHARE, VALIDATION_SHARE, first_repeat
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.models.data import Settings
from omicsbench.models.gnn.grids import ReadoutGrid
from omicsbench.models.model import TrialSize
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.grids import TrialGrid
from omicsbench.study.schema import Study
from omicsbench.study.trials import planted_grids, trial_grids
from omicsgraph.graphs.graph import pair_count
from omicsgraph.kinds.base import DEFAULT_DENSITY, FromMatrix, Recipe

_USUAL_NETWORK_DENSITY = 0.015  # assumed for a network that was not read
_COPIES_OF_THE_DATA = 5  # assumed to be in memory while a split is prepared
_BYTES_PER_VALUE = 8  # float64
_DRIVER_BYTES = 2**30  # the libraries, and Ray's own processes


@dataclass(frozen=True)
class CohortSize:
    """What the cost of a cohort's trials depends on."""

    spec: CohortSpec
    samples: int
    genes: int
    splits: int
    folds: int  # the splits of the first repeat
    training: int  # patients in a split's training part
    densities: dict[str, float]  # of the networks that were read
    layers: dict[str, int] = field(default_factory=dict)  # each one's genes, if there are several

    @classmethod
    def of(cls, inputs: CohortInputs) -> "CohortSize":
        samples, genes = inputs.cohort.layer.values.shape
        training = round(sum(len(split.train) for split in inputs.splits) / len(inputs.splits))
        pairs = pair_count(genes)
        densities = {name: graph.edge_count / pairs for name, graph in inputs.networks.items()}
        layers = {name: len(layer.genes) for name, layer in inputs.cohort.omics.items()}
        splits = len(inputs.splits)
        folds = len(first_repeat(inputs.splits))
        return cls(inputs.spec, samples, genes, splits, folds, training, densities, layers)

    @classmethod
    def as_published(cls, spec: CohortSpec, study: Study) -> "CohortSize":
        assert spec.built_in is not None
        samples, genes = spec.built_in.shape
        rule = study.splits
        if rule.is_single:
            splits = 1
            training_share = OGBENCH_TRAIN_SHARE
        else:
            splits = rule.folds * rule.repeats
            training_share = (1 - 1 / rule.folds) * (1 - VALIDATION_SHARE)
        folds = min(splits, rule.folds)
        return cls(spec, samples, genes, splits, folds, int(training_share * samples), densities={})

    def selected(self, selection: GeneSelection) -> list[int]:
        """How many features it takes of each layer."""
        sizes = (self.layers or {DATA: self.genes}) | {CLINICAL: len(self.spec.clinical)}
        counts = []
        for name in selection.layers or self.spec.layer_names:
            of_layer = self.spec.of_layer(name).selecting(selection)
            counts.append(of_layer.gene_count(self.training, len(selection.among) or sizes[name]))
        return counts

    def edges(self, recipe: Recipe, genes: int, selection: GeneSelection) -> int:
        if isinstance(recipe, FromMatrix):
            linked = selection.linked_count(genes)
            _, known_edges = recipe.known_size(linked)
            return known_edges or round(DEFAULT_DENSITY * pair_count(linked))
        return round(self.densities.get(recipe.name, _USUAL_NETWORK_DENSITY) * pair_count(genes))


@dataclass
class Workload:
    neural: int = 0
    classical: int = 0
    # The further runs of a plain product, in which a network without a graph runs again for every
    # graph and readout, and every graph has an empty control of its own.
    neural_duplicates: int = 0
    planted: int = 0  # the positive controls' trials, of any model
    seconds: float = 0  # on one core
    trial_bytes: int = 0
    driver_bytes: int = 0

    @property
    def trials(self) -> int:
        return self.neural + self.classical + self.planted


def preparation_bytes(cells: int) -> int:
    """While one split of a cohort with so many values is prepared."""
    return _COPIES_OF_THE_DATA * _BYTES_PER_VALUE * cells


def workload(study: Study, cohorts: list[CohortSize]) -> Workload:
    total = Workload()
    grids = [spec.grid for spec in study.models.values() if isinstance(spec.grid, ReadoutGrid)]
    readouts = len({readout for grid in grids for readout in grid.readout})
    for cohort in cohorts:
        cells = cohort.samples * (sum(cohort.layers.values()) or cohort.genes)
        driver = _DRIVER_BYTES + preparation_bytes(cells)
        total.driver_bytes = max(total.driver_bytes, driver)
        for grid in trial_grids(study, cohort.spec):
            model = grid.spec.model
            trials = 0
            for size, settings, copies in _distinct_trials(grid, cohort):
                trials += copies
                total.seconds += copies * model.seconds(size, settings)
                total.trial_bytes = max(total.trial_bytes, model.memory(size, settings))
            if not model.neural:
                total.classical += trials
                continue
            in_product = cohort.splits * grid.size(len(grid.spec.configurations))
            if not model.prior:
                in_product *= max(len(cohort.spec.graphs or []), 1) * max(readouts, 1)
            total.neural += trials
            total.neural_duplicates += in_product - trials
        for size, settings, grid in _planted_trials(study, cohort):
            copies = len(EFFECTS) * cohort.folds
            total.planted += copies
            total.seconds += copies * grid.spec.model.seconds(size, settings)
    return total


def _planted_trials(
    study: Study, cohort: CohortSize
) -> Iterator[tuple[TrialSize, Settings, TrialGrid]]:
    """Those of one effect in one split. Each graph has values of its own, and so shares none."""
    one_split = replace(cohort, splits=1)
    for grid in planted_grids(study, cohort.spec):
        for arm in grid.arms:
            for size, settings, copies in _distinct_trials(replace(grid, arms=[arm]), one_split):
                yield from [(size, settings, grid)] * copies


def _distinct_trials(
    grid: TrialGrid, cohort: CohortSize
) -> Iterator[tuple[TrialSize, Settings, int]]:
    """Each size and settings, and how many trials with different ids have them."""
    prior = grid.spec.model.prior
    selections = set()
    for selection in grid.selections:
        genes = prior.features_reached(cohort.selected(selection))
        # Where all genes are kept, every selector picks the same.
        selections.add((selection.selector if genes != cohort.genes else "", genes))
    selectors_by_genes = Counter(genes for _, genes in selections)
    # Without its prior a model is the same, whichever that was.
    arms = {
        (NO_GRAPH if control == prior.removal else graph, control) for graph, control in grid.arms
    }
    distinct = replace(grid, arms=sorted(arms), seeds=[None])
    for genes, selectors in sorted(selectors_by_genes.items()):
        edges = {
            recipe.name: cohort.edges(recipe, genes, grid.selections[0])
            for recipe in cohort.spec.graphs or []
        }
        for point in distinct.points():
            size = TrialSize(cohort.training, genes, edges.get(point.graph, 0))
            yield size, point.settings, cohort.splits * selectors * len(grid.seeds)
