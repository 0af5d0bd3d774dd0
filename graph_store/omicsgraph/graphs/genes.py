"""Looks genes up by name."""

from collections.abc import Sequence

from omicsbase.errors import InputError, suggest


class GeneFinder:
    def __init__(self, genes: Sequence[str]) -> None:
        self._position = {gene: position for position, gene in enumerate(genes)}

    def __call__(self, genes: Sequence[str]) -> list[int]:
        if isinstance(genes, str):
            raise InputError(f"expected a list of genes, not the text {genes!r}")
        for gene in genes:
            if gene not in self._position:
                raise InputError(f"there is no gene {gene!r}; {suggest(str(gene), self._position)}")
        return [self._position[gene] for gene in genes]
