"""Checks a user's class and its settings, before any work."""

import inspect
import json
import os
import pkgutil
import traceback
from pathlib import Path
from typing import Any

from omicsbase.errors import InputError, require_known, suggest
from omicsbase.paths import typed_path
from omicsbase.scalars import typed
from omicsbase.schema import as_list
from omicsbench.core.tasks import TASKS, Classification, Regression, Survival
from omicsbench.models.isolation import isolated
from omicsbench.models.model import Model
from omicsbench.models.user.live import MODULE, LiveSource
from omicsbench.models.user.models import Asks, UserEstimator, UserModule
from omicsbench.models.user.source import UserSource

INPUTS = ("pyg", "shared", "vector")


def user_model(
    keys: dict[str, Any], training: dict[str, Any], folder: Path
) -> tuple[Model, dict[str, list[Any]]]:
    """The model that `keys` names under `class`, and the axes of its constructor's arguments."""
    entry, source, target = _load(keys["class"], folder)
    signature = inspect.signature(target)
    optional = (key in signature.parameters and key not in keys for key in Asks._fields[1:])
    asks = Asks(_tasks(target), *optional)
    given: dict[str, list[Any]] = {key: [] for key in Asks._fields[1:] if getattr(asks, key)}

    if any(f"{base.__module__}.{base.__name__}" == _TORCH_MODULE for base in target.__mro__):
        takes = str(keys.get("input", INPUTS[0]))
        require_known(takes, INPUTS, "input")
        model: Model = (module := UserModule(entry, source, asks, input=takes))
        module.schedule = module.schedule - ({"weight_decay"} & signature.parameters.keys())
        axes = _axes(keys, {"class", "input", *module.schedule})
        for key in sorted({"dropout", "weight_decay"} & {*signature.parameters} & {*training}):
            axes.setdefault(key, training[key])
        _require_callable(target, signature, ["nodes", "classes"], axes | given)
    elif hasattr(target, "fit") and hasattr(target, "predict"):
        axes = _axes(keys, {"class"})
        # Only a class that takes a random_state can be given a seed. Any other runs once.
        seeded = "random_state" in signature.parameters and "random_state" not in axes
        model = UserEstimator(entry, source, asks, seeded=seeded)
        _require_callable(target, signature, [], axes | given)
    else:
        raise InputError(f"{keys['class']} is neither a torch module nor a scikit-learn estimator")
    return model, axes


_TORCH_MODULE = "torch.nn.modules.module.Module"
_SIGNS = {
    Survival.name: {"SurvivalAnalysisMixin", "predict_survival_function"},
    Regression.name: {"RegressorMixin"},
    Classification.name: {"ClassifierMixin", "predict_proba"},
}


def _tasks(target: type) -> tuple[str, ...]:
    """Those that it lists under `tasks`, or else those that its bases and methods are for."""
    if isinstance(listed := getattr(target, "tasks", None), str | list | tuple):
        return tuple(require_known(str(task), TASKS, "task") for task in as_list(listed))
    signs = {base.__name__ for base in target.__mro__}.union(dir(target))
    for task, own in _SIGNS.items():
        if signs & own:
            return (task,)
    return TASKS


def _load(given: Any, folder: Path) -> tuple[str, UserSource | LiveSource, type]:
    """`given` is a class, or says where one is."""
    if inspect.isclass(given):
        if given.__module__ == "__main__" or given.__qualname__ != given.__name__:
            return f"{MODULE}:{given.__name__}", LiveSource.of(given), given
        given = f"{given.__module__}:{given.__name__}"
    elif not isinstance(given, str | os.PathLike):
        raise InputError(f"class takes a class or FILE.py:Class, and not a {type(given).__name__}")
    entry, source = _find(str(given), folder)
    with isolated(), source.importable():
        try:
            target = pkgutil.resolve_name(entry)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {given}: {_cause(error, source)}") from None
        # Again, since running the code may have added folders to the import path.
        source = UserSource.find(entry.partition(":")[0], source.root)
    if not inspect.isclass(target):
        raise InputError(f"{given} is not a class")
    return entry, source, target


def _find(named: str, folder: Path) -> tuple[str, UserSource]:
    module, _, name = named.rpartition(":")
    if not (module and name.isidentifier()):
        raise InputError(f"class is {named!r}; write FILE.py:Class or package.module:Class")
    root = folder.absolute()
    if module.endswith(".py"):
        file = root / typed_path(module)
        if not file.is_file():
            raise InputError(f"cannot read {file}: No such file")
        if "." in file.stem:
            raise InputError(f"Python cannot import {file.name}; take the dots out of its name")
        # A file inside a package is imported with it, or its relative imports would fail.
        root, module = file.parent, file.stem
        while (root / "__init__.py").is_file():
            root, module = root.parent, f"{root.name}.{module}"
    return f"{module}:{name}", UserSource.find(module, root)


def _cause(error: BaseException, source: UserSource) -> str:
    places = [place for _, place in source.local]
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if any(Path(f.filename).is_relative_to(place) for place in places)]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}{where}"


def _axes(keys: dict[str, Any], reserved: set[str]) -> dict[str, list[Any]]:
    axes = {}
    for key in (key for key in keys if key not in reserved):
        try:
            distinct = {json.dumps(value): value for value in as_list(typed(keys[key]))}
        except TypeError:
            raise InputError(f"{key} must be made of numbers, text, lists and mappings") from None
        if not distinct:
            raise InputError(f"{key} is an empty axis; write [[]] for an empty list")
        axes[str(key)] = list(distinct.values())
    return axes


def _require_callable(
    target: type, signature: inspect.Signature, leading: list[str], axes: dict[str, list[Any]]
) -> None:
    try:
        signature.bind(*leading, **axes)
    except TypeError as error:
        open_ended = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        unknown = [key for key in axes if key not in signature.parameters and not open_ended]
        own = list(signature.parameters)[len(leading) :]
        problem = f"unknown key {unknown[0]!r}; {suggest(unknown[0], own)}" if unknown else error
        call = ", ".join([*leading, "**settings"])
        raise InputError(f"{target.__name__}({call}): {problem}") from None
