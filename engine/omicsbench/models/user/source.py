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
HASH_LENGTH = 24  # hexadecimal digits of the code's SHA-256, as trials' ids cover it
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
        package = module.partition(".")[0]
        importlib.invalidate_caches()
        if _is_reserved(package):
            raise InputError(
                f"{package!r} is the name of one of Python's or our modules; rename yours"
            )
        package_place = _locate(package, root)
        if package_place is None:
            raise InputError(
                f"there is no module {package!r} in {root} or among the installed packages"
            )
        if _is_installed(package_place):
            content_hash = _digest(_contents({package: package_place}))
            return cls(content_hash, root, local=(), paths=())
        places = _with_local_imports(package, package_place, root)
        return cls(
            content_hash=_digest(_contents(places)),
            root=root,
            local=tuple(sorted(places.items())),
            paths=_absolute_paths(places),
        )

    def copied_to(self, folder: Path) -> "UserSource":
        """A copy for the workers, so that editing a file during a run changes no trial."""
        if not self.local:
            return self
        contents = _contents(dict(self.local))
        if _digest(contents) != self.content_hash:
            raise InputError(f"the code in {self.root} changed while the study was being planned")
        root = folder / f"source-{self.content_hash}"
        for name, content in contents.items():
            make_folder((root / name).parent)
            (root / name).write_bytes(content)
        return replace(self, root=root)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, its names mean this code, whatever the process had imported under them."""
        url = remote(self.root)
        if url:
            with tempfile.TemporaryDirectory() as scratch:
                url.fs.get(f"{url.path}/", f"{scratch}/", recursive=True)
                with replace(self, root=Path(scratch)).importable():
                    yield
            return
        packages = {name for name, _ in self.local}
        earlier_modules = _unload(packages)
        earlier_path = sys.path.copy()
        earlier_dont_write_bytecode = sys.dont_write_bytecode
        if packages:
            # Bytecode is trusted by size and second, so it could hide a quick edit.
            sys.dont_write_bytecode = True
            sys.path.insert(0, str(self.root))
        try:
            yield
        finally:
            _unload(packages)
            sys.modules.update(earlier_modules)
            sys.path[:] = earlier_path
            sys.dont_write_bytecode = earlier_dont_write_bytecode


def is_loose(module: ModuleType) -> bool:
    """Whether it is neither ours nor installed, so that a worker could not import it."""
    if module.__name__.partition(".")[0] in OUR_PACKAGES:
        return False
    file = getattr(module, "__file__", None) or ""
    return not _is_installed(Path(file))


def _is_reserved(package: str) -> bool:
    return package in sys.stdlib_module_names or package in OUR_PACKAGES


def _unload(packages: set[str]) -> dict[str, ModuleType]:
    """Takes these packages' modules out of `sys.modules`, and returns them."""
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


def _with_local_imports(package: str, package_place: Path, root: Path) -> dict[str, Path]:
    """The places of the package and of what it imports, at any depth, that is not installed."""
    places = {package: package_place}
    unread = [package_place]
    while unread:
        for name in _imported_names(unread.pop()):
            if name in places or _is_reserved(name):
                continue
            place = _locate(name, root)
            if place is not None and not _is_installed(place):
                places[name] = place
                unread.append(place)
    return places


def _absolute_paths(places: dict[str, Path]) -> tuple[str, ...]:
    """The constants in this code that start with a slash."""
    paths = set()
    for place in places.values():
        for node in _syntax_nodes(place):
            if isinstance(node, ast.Constant) and str(node.value).startswith("/"):
                paths.add(str(node.value))
    return tuple(sorted(paths))


def _locate(name: str, root: Path) -> Path | None:
    # As Python does, take a folder without __init__.py only if no real module has the name.
    spec = PathFinder.find_spec(name, [str(root), *sys.path])
    if spec is None:  # some editable installs bring a finder of their own
        if name in sys.modules:
            spec = getattr(sys.modules[name], "__spec__", None)
        else:
            spec = find_spec(name)
    if spec is None:
        return None
    folders = list(spec.submodule_search_locations or ())
    if folders:
        return Path(folders[0])
    return Path(spec.origin) if spec.origin else None


def _is_installed(place: Path) -> bool:
    """Also true of a library in editable mode, which a copy of its code alone would break."""
    if place.name in _LIBRARIES:
        return True
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return any(place.is_relative_to(folder) for folder in folders) or "site-packages" in place.parts


def _files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    return sorted([*place.rglob("*.py"), *place.rglob("*.so")])


def _contents(modules: dict[str, Path]) -> dict[str, bytes]:
    contents = {}
    for name, place in sorted(modules.items()):
        for file in _files(place):
            relative = Path(name, file.relative_to(place)) if place.is_dir() else Path(file.name)
            contents[relative.as_posix()] = file.read_bytes()
    return contents


def _digest(contents: dict[str, bytes]) -> str:
    hashes = [(name, hashlib.sha256(content).hexdigest()) for name, content in contents.items()]
    return hashlib.sha256(repr(hashes).encode()).hexdigest()[:HASH_LENGTH]


def _syntax_nodes(place: Path) -> Iterator[ast.AST]:
    for file in _files(place):
        if file.suffix != ".py":
            continue
        with suppress(SyntaxError, ValueError):  # importing it reports that, if anything does
            yield from ast.walk(ast.parse(file.read_bytes()))


def _imported_names(place: Path) -> set[str]:
    names: set[str] = set()
    for node in _syntax_nodes(place):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}
