"""A user's code: which files it consists of, and importing exactly those."""

import ast
import hashlib
import importlib
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from omicsbase.errors import InputError
from omicsbase.paths import make_folder, remote

OUR_PACKAGES = ("omicsbench", "omicsgraph", "omicsbase")
_LIBRARIES = ("torch", "torch_geometric", "sklearn", "numpy", "scipy")


@dataclass(frozen=True)
class UserSource:
    content_hash: str
    root: Path  # goes first on the import path
    # By top-level name, the file or folder of each module that travels with the trials.
    # An installed package does not: workers have their own.
    local: tuple[tuple[str, Path], ...]
    paths: tuple[str, ...]  # the texts in that code that may name a data file

    @classmethod
    def find(cls, module: str, root: Path) -> "UserSource":
        """`module`'s whole top-level package, and the local code that it imports, at any depth."""
        top = module.partition(".")[0]
        importlib.invalidate_caches()
        if top in sys.stdlib_module_names or top in OUR_PACKAGES:
            raise InputError(f"{top!r} is the name of one of Python's or our modules; rename yours")
        if (start := _locate(top, root)) is None:
            raise InputError(
                f"there is no module {top!r} in {root} or among the installed packages"
            )
        found, waiting = {top: start}, [] if _is_installed(start) else [start]
        while waiting:
            for name in _imported_names(waiting.pop()) - {
                *found,
                *OUR_PACKAGES,
                *sys.stdlib_module_names,
            }:
                if (place := _locate(name, root)) and not _is_installed(place):
                    found[name] = place
                    waiting.append(place)
        local = tuple(item for item in sorted(found.items()) if not _is_installed(item[1]))
        constants = (n for _, place in local for n in _nodes(place) if isinstance(n, ast.Constant))
        paths = {str(one.value) for one in constants if str(one.value).startswith("/")}
        return cls(_digest(_contents(found)), root, local, tuple(sorted(paths)))

    def copied_to(self, folder: Path) -> "UserSource":
        """A copy for the workers, so that editing a file during a run changes no trial."""
        if not self.local:
            return self
        contents, root = _contents(dict(self.local)), folder / f"source-{self.content_hash}"
        if _digest(contents) != self.content_hash:
            raise InputError(f"the code in {self.root} changed while the study was being planned")
        for name, content in contents.items():
            make_folder((root / name).parent)
            (root / name).write_bytes(content)
        return replace(self, root=root)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, its names mean this code, whatever the process had imported under them."""
        if url := remote(self.root):
            with tempfile.TemporaryDirectory() as scratch:
                url.fs.get(f"{url.path}/", f"{scratch}/", recursive=True)
                with replace(self, root=Path(scratch)).importable():
                    yield
            return
        names = {name for name, _ in self.local}

        def take_out() -> dict[str, object]:
            ours = [name for name in sys.modules if name.partition(".")[0] in names]
            return {name: sys.modules.pop(name) for name in ours}

        earlier, path, writes = take_out(), sys.path[:], sys.dont_write_bytecode
        # Bytecode is trusted by size and second, so it could hide a quick edit.
        sys.dont_write_bytecode = writes or bool(names)
        sys.path[:0] = [str(self.root)] if names else []
        try:
            yield
        finally:
            take_out()
            sys.modules.update(earlier)  # type: ignore[arg-type]
            sys.path[:], sys.dont_write_bytecode = path, writes


def is_loose(module: ModuleType) -> bool:
    """Whether it is neither ours nor installed, so that a worker could not import it."""
    ours = module.__name__.partition(".")[0] in OUR_PACKAGES
    return not (ours or _is_installed(Path(getattr(module, "__file__", None) or "")))


def _locate(name: str, root: Path) -> Path | None:
    # As Python does, take a folder without __init__.py only if no real module has the name.
    spec = PathFinder.find_spec(name, [str(root), *sys.path])
    if spec is None:  # some editable installs bring a finder of their own
        loaded = name in sys.modules
        spec = getattr(sys.modules[name], "__spec__", None) if loaded else find_spec(name)
    if spec is None:
        return None
    folders = list(spec.submodule_search_locations or ())
    return Path(folders[0]) if folders else Path(spec.origin) if spec.origin else None


def _is_installed(place: Path) -> bool:
    """Also true of a library in editable mode, which a copy of its code alone would break."""
    if place.name in _LIBRARIES:
        return True
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return any(map(place.is_relative_to, folders)) or "site-packages" in place.parts


def _files(place: Path) -> list[Path]:
    return sorted([*place.rglob("*.py"), *place.rglob("*.so")]) if place.is_dir() else [place]


def _contents(modules: dict[str, Path]) -> dict[str, bytes]:
    contents = {}
    for name, place in sorted(modules.items()):
        for file in _files(place):
            inside = Path(name, file.relative_to(place)) if place.is_dir() else Path(file.name)
            contents[inside.as_posix()] = file.read_bytes()
    return contents


def _digest(contents: dict[str, bytes]) -> str:
    hashes = [(name, hashlib.sha256(content).hexdigest()) for name, content in contents.items()]
    return hashlib.sha256(repr(hashes).encode()).hexdigest()[:24]


def _nodes(place: Path) -> Iterator[ast.AST]:
    for file in (file for file in _files(place) if file.suffix == ".py"):
        with suppress(SyntaxError, ValueError):  # importing it reports that, if anything does
            yield from ast.walk(ast.parse(file.read_bytes()))


def _imported_names(place: Path) -> set[str]:
    names: set[str] = set()
    for node in _nodes(place):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}
