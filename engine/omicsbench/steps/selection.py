"""One way to select genes: a point of a study's `nodes`."""

from dataclasses import dataclass, replace

_FEWEST_GENES = 2  # that an edge can join


@dataclass(frozen=True)
class GeneSelection:
    selector: str
    count: int | str | None = None  # a number of genes, or "all"
    samples_per_node: float | None = None  # in place of `count`
    class_coding: str = "indicators"
    layers: tuple[str, ...] = ()  # that it selects from, each on its own; by default all omics
    linked: int | None = None  # the most genes that get edges in a graph from the data
    follows_graph: bool = False  # whether its selector does, so that each arm has other genes
    among: tuple[str, ...] = ()  # a fixed list of genes, outside which it takes none
    patient_share: float = 1  # of a split's training and validation patients that a fit gets

    def gene_count(self, patients: int, genes: int) -> int:
        """How many of `genes` it keeps, with so many training patients."""
        if self.samples_per_node:
            wanted = int(min(patients / self.samples_per_node, genes))
            return min(max(wanted, _FEWEST_GENES), genes)
        return min(self.count, genes) if isinstance(self.count, int) else genes

    def linked_count(self, nodes: int) -> int:
        return min(self.linked or nodes, nodes)

    def whole(self) -> "GeneSelection":
        """The genes of the graph that it follows."""
        linked = self.linked or WHOLE_GRAPH.linked
        return replace(WHOLE_GRAPH, linked=linked, patient_share=self.patient_share)

    def without_graph(self) -> "GeneSelection":
        """For a model that has none."""
        return replace(self, selector="anova", follows_graph=False) if self.follows_graph else self

    def size(self, per_gene: str) -> str:
        """In words, such as "300 genes". `per_gene` follows a ratio."""
        if self.among and self.count == "all":
            return f"{len(self.among)} listed genes"
        return f"{self.count} genes" if self.count else f"{self.samples_per_node:g} {per_gene}"


# A co-expression graph costs with the square of its genes, and the quiet ones add mostly noise.
WHOLE_GRAPH = GeneSelection("anova", "all", linked=2000)
