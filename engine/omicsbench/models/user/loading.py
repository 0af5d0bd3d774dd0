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
from omicsbench.models.user.models import Capabilities, UserEstimator, UserModule
from omicsbench.models.user.source import UserSource

INPUTS = ("pyg", "shared", "vector")  # what a torch module's `forward` can take

_DEFAULT_INPUT = "pyg"
_TORCH_MODULE = "torch.nn.modules.module.Module"  # by name, so that torch need not be loaded
_MOST_ERROR_CHARACTERS = 200  # of a user's exception, as a message quotes it
# The bases and methods that show an estimator's task. The first task that matches is taken.
_TASK_SIGNS = {
    Survival.name: {"SurvivalAnalysisMixin", "predict_survival_function"},
    Regression.name: {"RegressorMixin"},
    Classification.name: {"ClassifierMixin", "predict_proba"},
}

Axes = dict[str, list[Any]]  # the values to try for each of a constructor's arguments


def user_model(keys: dict[str, Any], training: dict[str, Any], folder: Path) -> tuple[Model, Axes]:
    """The model that `keys` names under `class`, and the axes of its constructor's arguments."""
    entry, source, target = _load(keys["class"], folder)
    signature = inspect.signature(target)
    parameters = signature.parameters
    # The optional arguments that the constructor takes, and that the study leaves to us.
    supplied: Axes = {
        name: []
        for name in ("gene_names", "input_channels")
        if name in parameters and name not in keys
    }
    capabilities = Capabilities(
        tasks=_tasks(target),
        takes_gene_names="gene_names" in supplied,
        takes_input_channels="input_channels" in supplied,
    )

    if _is_torch_module(target):
        input_kind = str(keys.get("input", _DEFAULT_INPUT))
        require_known(input_kind, INPUTS, "input")
        module = UserModule(entry, source, capabilities, input=input_kind)
        if "weight_decay" in parameters:  # it then goes to the constructor, not to the optimiser
            module.schedule = module.schedule - {"weight_decay"}
        axes = _axes(keys, reserved={"class", "input", *module.schedule})
        for key in ("dropout", "weight_decay"):
            if key in parameters and key in training:
                axes.setdefault(key, training[key])
        _require_callable(target, signature, ["nodes", "classes"], axes | supplied)
        return module, axes

    if hasattr(target, "fit") and hasattr(target, "predict"):
        axes = _axes(keys, reserved={"class"})
        # Only a class that takes a random_state can be given a seed. Any other runs once.
        seeded = "random_state" in parameters and "random_state" not in axes
        _require_callable(target, signature, [], axes | supplied)
        return UserEstimator(entry, source, capabilities, seeded=seeded), axes

    raise InputError(f"{keys['class']} is neither a torch module nor a scikit-learn estimator")


def _is_torch_module(target: type) -> bool:
    return any(f"{base.__module__}.{base.__name__}" == _TORCH_MODULE for base in target.__mro__)


def _tasks(target: type) -> tuple[str, ...]:
    """Those that it lists under `tasks`, or else those that its bases and methods are for."""
    listed = getattr(target, "tasks", None)
    if isinstance(listed, str | list | tuple):
        return tuple(require_known(str(task), TASKS, "task") for task in as_list(listed))
    bases_and_methods = {base.__name__ for base in target.__mro__} | set(dir(target))
    for task, signs in _TASK_SIGNS.items():
        if bases_and_methods & signs:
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
        module = entry.partition(":")[0]
        source = UserSource.find(module, source.root)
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
        root = file.parent
        module = file.stem
        while (root / "__init__.py").is_file():
            module = f"{root.name}.{module}"
            root = root.parent
    return f"{module}:{name}", UserSource.find(module, root)


def _cause(error: BaseException, source: UserSource) -> str:
    """The error on one line, with the last place in the user's code that it passed through."""
    message = " ".join(str(error).split())[:_MOST_ERROR_CHARACTERS]
    cause = f"{type(error).__name__}: {message}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if any(file.is_relative_to(place) for _, place in source.local):
            return f"{cause} ({file.name}, line {frame.lineno})"
    return cause


def _axes(keys: dict[str, Any], reserved: set[str]) -> Axes:
    axes = {}
    for key, written in keys.items():
        if key in reserved:
            continue
        try:
            distinct = {json.dumps(value): value for value in as_list(typed(written))}
        except TypeError:
            raise InputError(f"{key} must be made of numbers, text, lists and mappings") from None
        if not distinct:
            raise InputError(f"{key} is an empty axis; write [[]] for an empty list")
        axes[str(key)] = list(distinct.values())
    return axes


def _require_callable(
    target: type, signature: inspect.Signature, leading: list[str], axes: Axes
) -> None:
    try:
        signature.bind(*leading, **axes)
    except TypeError as error:
        parameters = signature.parameters
        takes_any_keyword = any(
            parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()
        )
        unknown = [key for key in axes if key not in parameters]
        if unknown and not takes_any_keyword:
            known = list(parameters)[len(leading) :]
            problem = f"unknown key {unknown[0]!r}; {suggest(unknown[0], known)}"
        else:
            problem = str(error)
        call = ", ".join([*leading, "**settings"])
        raise InputError(f"{target.__name__}({call}): {problem}") from None
