"""How many trials a study has and what they cost, counted without preparing any."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from omicsbench.models.catalog import Readouts
from omicsbench.models.costs import Size
from omicsbench.splits import VALIDATION_SHARE
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import CohortSpec, Study
from omicsbench.trials.selection import gene_count
from omicsgraph.graph import pair_count
from omicsgraph.kinds.base import DEFAULT_DENSITY, FromMatrix, Recipe

_USUAL_NETWORK_DENSITY = 0.015
_OGBENCH_TRAINING_SHARE = 0.7
_COPIES_OF_THE_DATA = 5  # while a split is prepared
_DRIVER_BYTES = 2**30  # the libraries, and Ray's own processes


@dataclass(frozen=True)
class Shape:
    """What the cost of a cohort's trials depends on."""

    spec: CohortSpec
    samples: int
    genes: int
    splits: int
    training: int  # patients in a split's training part
    densities: dict[str, float]  # of the networks that were read

    @classmethod
    def of(cls, inputs: CohortInputs) -> "Shape":
        samples, genes = inputs.cohort.values.shape
        training = round(sum(len(split.train) for split in inputs.splits) / len(inputs.splits))
        densities = {n: g.edge_count / pair_count(genes) for n, g in inputs.networks.items()}
        return cls(inputs.spec, samples, genes, len(inputs.splits), training, densities)

    @classmethod
    def as_published(cls, spec: CohortSpec, study: Study) -> "Shape":
        assert spec.built_in is not None
        samples, rule = spec.built_in.patients, study.splits
        share = (1 - 1 / rule.folds) * (1 - VALIDATION_SHARE)
        splits, share = (
            (1, _OGBENCH_TRAINING_SHARE) if rule.is_single else (rule.folds * rule.repeats, share)
        )
        return cls(spec, samples, spec.built_in.genes, splits, int(share * samples), {})

    def edges(self, recipe: Recipe, genes: int) -> int:
        if isinstance(recipe, FromMatrix):
            return recipe.known_size(genes)[1] or round(DEFAULT_DENSITY * pair_count(genes))
        return round(self.densities.get(recipe.name, _USUAL_NETWORK_DENSITY) * pair_count(genes))


@dataclass
class Workload:
    neural: int = 0
    classical: int = 0
    # The further runs of a plain product, in which a network without a graph runs again for every
    # graph and readout, and every graph has an empty control of its own.
    neural_duplicates: int = 0
    seconds: float = 0  # on one core
    trial_bytes: int = 0
    driver_bytes: int = 0

    @property
    def trials(self) -> int:
        return self.neural + self.classical


def workload(study: Study, shapes: list[Shape]) -> Workload:
    total = Workload()
    for shape in shapes:
        driver = _DRIVER_BYTES + _COPIES_OF_THE_DATA * 8 * shape.samples * shape.genes
        total.driver_bytes = max(total.driver_bytes, driver)
        for size, copies, in_product in _sizes(study, shape):
            total.seconds += copies * size.seconds()
            total.trial_bytes = max(total.trial_bytes, size.memory())
            if size.kind.neural:
                total.neural += copies
                total.neural_duplicates += in_product - copies
            else:
                total.classical += copies
    return total


def _sizes(study: Study, shape: Shape) -> Iterator[tuple[Size, int, int]]:
    """Each size of trial, how often it runs, and how often a plain product would run it."""
    graphs = shape.spec.graphs or []
    grids = [one.grid for one in study.models.values() if isinstance(one.grid, Readouts)]
    readouts = len({readout for grid in grids for readout in grid.readout})
    shuffled = len(set(study.controls) - {"empty"})
    for model in study.models.values():
        nodes = model.nodes or shape.spec.nodes or study.nodes
        seeds = len(study.seeds) if model.kind.seeded else 1
        counts = [
            min(gene_count(s, shape.training, shape.genes), shape.genes) for s in nodes.sizes()
        ]
        for genes, settings in product(set(counts), model.configurations):
            # Where all genes are kept, every selector picks the same.
            runs = shape.splits * seeds * (1 if genes == shape.genes else len(nodes.select))
            asked = shape.splits * seeds * len(nodes.select) * counts.count(genes)
            if model.kind.family != "graph":
                arms = [(0, 1, max(len(graphs), 1) * max(readouts, 1))]
            else:
                arms = [(shape.edges(one, genes), 1 + shuffled, 1 + shuffled) for one in graphs]
                arms += [(0, 1, len(graphs))] * ("empty" in study.controls)
            for edges, distinct, repeated in arms:
                size = Size(model.kind, settings, shape.training, genes, edges)
                yield size, runs * distinct, asked * repeated
