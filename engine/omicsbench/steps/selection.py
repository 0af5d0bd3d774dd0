"""One way to select genes: a point of a study's `nodes`."""

import json
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class GeneSelection:
    selector: str
    count: int | str | None = None  # a number of genes, or "all"
    samples_per_node: float | None = None  # in place of `count`
    class_coding: str = "indicators"
    layers: tuple[str, ...] = ()  # that it selects from, each on its own; by default all omics

    @property
    def label(self) -> str:
        """The JSON that stands for it in the result tables' column `nodes`."""
        keys: dict[str, object] = {"select": self.selector}
        keys |= {"count": self.count} if self.count else {"samples_per_node": self.samples_per_node}
        if self.class_coding != "indicators":
            keys["class_coding"] = self.class_coding
        return json.dumps(keys | ({"layers": self.layers} if self.layers else {}))

    @classmethod
    def from_label(cls, label: str) -> Self:
        keys = json.loads(label)
        coding, layers = keys.get("class_coding", "indicators"), tuple(keys.get("layers", ()))
        return cls(keys["select"], keys.get("count"), keys.get("samples_per_node"), coding, layers)

    def gene_count(self, patients: int, genes: int) -> int:
        """How many of `genes` it keeps, with so many training patients."""
        if self.samples_per_node:
            return min(max(int(min(patients / self.samples_per_node, genes)), 2), genes)
        return min(self.count, genes) if isinstance(self.count, int) else genes

    def size(self, per_gene: str) -> str:
        """In words, such as "300 genes". `per_gene` follows a ratio."""
        return f"{self.count} genes" if self.count else f"{self.samples_per_node:g} {per_gene}"
