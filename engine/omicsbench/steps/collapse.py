"""Merges the features that have the same first id, such as the probes of one gene."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from omicsbench.core.layer import Layer, merge_columns
from omicsbench.steps.step import PreparationRules, Step


@dataclass(frozen=True, eq=False)
class Collapse(Step):
    merge: str  # one of MERGES
    gene_of: dict[str, str]  # by feature; any other feature stays as it is

    stored_as, stored_keys = "scaling", ("merge", "merged_into")
    renamed = {"merged_into": "gene_of"}

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        ids = training.gene_ids if rules.collapse else {}
        gene_of = {feature: ids[feature][0] for feature in training.genes if feature in ids}
        return cls(rules.collapse or "mean", gene_of)

    def transform(self, layer: Layer) -> Layer:
        if not self.gene_of:
            return layer
        genes, values = merge_columns(self.genes(layer.genes), layer.values, self.merge)
        return replace(layer, genes=tuple(genes), values=values, gene_ids={})

    @cached_property
    def features_of(self) -> dict[str, list[str]]:
        features = defaultdict(list)
        for feature, gene in self.gene_of.items():
            features[gene].append(feature)
        return dict(features)

    def genes(self, features: Sequence[str]) -> list[str]:
        return [self.gene_of.get(feature, feature) for feature in features]
