"""The STRING protein network of any species, from local files or downloaded once."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from omicsbase.download import Download
from omicsbase.errors import InputError, some
from omicsbase.schema import Count, InputFile
from omicsgraph.kinds.base import FromNetwork
from omicsgraph.networks.network import Network
from omicsgraph.networks.string_files import read_string

HUMAN = 9606
_SITE = "https://stringdb-downloads.org/download"


class String(FromNetwork):
    species: Count | None = None  # an NCBI taxon; human, unless local files say otherwise
    release: Annotated[str, Field(pattern=r"^\d+\.\d+$")] = "12.0"
    physical: bool = False
    min_score: Annotated[float, Field(ge=0, lt=1)] = 0.4
    weighted: bool = False
    path: InputFile | None = None  # a folder of STRING's files, or the links file in one
    aliases: InputFile | None = None
    info: InputFile | None = None

    def identity(self) -> dict[str, Any]:
        # For local files these only help to find them; the graph's `sources` say what was read.
        finders = {"release", "physical", "species"} if self.path else set()
        return {key: value for key, value in super().identity().items() if key not in finders}

    def read(self, genes: Sequence[str] | None) -> Network:
        links = self._file(self._links)
        info = self.info or self._file("info", links)
        aliases = genes and (self.aliases or self._file("aliases", links))
        return read_string(
            links, info, aliases or None, genes or (), self.min_score, weighted=self.weighted
        )

    def is_at_hand(self) -> bool:
        given = {self._links: None, "info": self.info, "aliases": self.aliases}
        return bool(self.path) or all(given[one] or self._download(one).local() for one in given)

    @property
    def _links(self) -> str:
        return "physical.links" if self.physical else "links"

    def _download(self, content: str) -> Download:
        name = f"{self.species or HUMAN}.protein.{content}.v{self.release}.txt.gz"
        site = os.environ.get("OMICSBENCH_STRING_URL", _SITE)
        url = f"{site}/protein.{content}.v{self.release}/{name}"
        return Download(url, name, "string", "check the species and release")

    def _file(self, content: str, links: Path | None = None) -> Path:
        if self.path is None:
            return self._download(content).fetch()
        if not self.path.exists():
            raise InputError(f"cannot read {self.path}: No such file or directory")
        if "release" in self.model_fields_set:
            raise InputError("release chooses what to download; with path, leave it out")
        if links is None and self.path.is_file():
            if self.physical and "physical" not in self.path.name:
                raise InputError(
                    f"physical links were asked for, and {self.path.name} is not those"
                )
            return self.path
        folder = links.parent if links else self.path
        of_links = links.name.split(".")[0] if links else ""
        species = self.species or (of_links if of_links.isdigit() else "*")
        found = sorted(folder.glob(f"{species}.protein.{content}.*"))
        if content == "links" and not found:
            found = sorted(folder.glob(f"{species}.protein.physical.links.*"))
        if len(found) != 1:
            raise InputError(
                f"{folder} has {some(file.name for file in found) or 'nothing'} for STRING's "
                f"{species}.protein.{content} file; name one with {content if links else 'path'}"
            )
        return found[0]
