"""The models, selectors and metrics that can be used by name."""

from typing import Any, TypeVar

T = TypeVar("T")


class Registry(dict[str, T]):
    """One instance of each registered class, under the class's `name`."""

    def register(self, kind: type[T]) -> type[T]:
        """Returns the class, so that this can be its decorator."""
        instance: Any = kind()
        if instance.name in self:
            raise ValueError(f"{instance.name!r} is registered already")
        self[instance.name] = instance
        return kind
