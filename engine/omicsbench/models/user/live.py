"""A class that no file defines, such as one from a notebook's cell. It travels as a pickle."""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from omicsbase.errors import InputError
from omicsbench.models.user.source import HASH_LENGTH, is_loose

MODULE = "omicsbench_live"  # under which such a class is found while it is in use
_FIRST_LINE = "__firstlineno__"  # of a class, from Python 3.13


@dataclass(frozen=True)
class LiveSource:
    """It stands where a `UserSource` does."""

    name: str
    pickled: bytes  # with the functions and values that the class refers to
    content_hash: str
    paths: tuple[str, ...] = ()

    @classmethod
    def of(cls, target: type) -> "LiveSource":
        users_modules = [module for module in list(sys.modules.values()) if _is_users(module)]
        content = io.BytesIO()
        with ExitStack() as stack:
            for module in users_modules:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                pickled = cloudpickle.dumps(target)
                _WithoutPlaces(content).dump(target)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"{target.__name__} cannot be sent to workers: {error}") from None
        content_hash = hashlib.sha256(content.getvalue()).hexdigest()[:HASH_LENGTH]
        return cls(target.__name__, pickled, content_hash)

    def copied_to(self, folder: Path) -> "LiveSource":
        return self

    @contextmanager
    def importable(self) -> Iterator[None]:
        target = pickle.loads(self.pickled)
        sys.modules[MODULE] = SimpleNamespace(**{self.name: target})  # type: ignore[assignment]
        try:
            yield
        finally:
            del sys.modules[MODULE]


class _WithoutPlaces(cloudpickle.Pickler):
    """Leaves out what changes when the same cell runs again, so that its trials are reused."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            return [value.co_code, value.co_consts, names, value.co_exceptiontable]
        if type(value) is dict and _FIRST_LINE in value:
            return {name: member for name, member in value.items() if name != _FIRST_LINE}
        # cloudpickle tags each class that it pickles by value with a random id.
        class_tags = cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID
        if type(value) is str and value in class_tags:
            return 0
        return None


def _is_users(module: object) -> bool:
    if not isinstance(module, ModuleType) or not vars(module).get("__file__"):
        return False
    package = module.__name__.partition(".")[0]
    if package == "__main__" or package in sys.stdlib_module_names:
        return False
    return sys.modules.get(module.__name__) is module and is_loose(module)
