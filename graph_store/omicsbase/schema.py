"""What all validated settings share: strict keys, grid axes, names, paths and one-line errors."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic

from omicsbase.errors import InputError, require_known
from omicsbase.paths import typed_path

T = TypeVar("T")
S = TypeVar("S", bound="Schema")


class Schema(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        given = {} if given is None else given
        for key in given if isinstance(given, dict) else ():
            require_known(str(key), cls.model_fields, "key")
        return given


def one_of(choices: Collection[str], what: str) -> pydantic.AfterValidator:
    return pydantic.AfterValidator(lambda name: require_known(name, choices, what))


def shorthand(key: str) -> Callable[[Any], Any]:
    """Read a bare word as `{key: word}`."""
    return lambda given: {key: given} if isinstance(given, str) else given


def as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range) else [given]


def _distinct(values: list[T]) -> list[T]:
    return [value for position, value in enumerate(values) if value not in values[:position]]


def from_folder(path: Path, info: pydantic.ValidationInfo) -> Path:
    return (info.context or Path()).absolute() / typed_path(path)


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError(f"{name!r} holds a line break or another control character")
    return name


Listed = Annotated[list[T], pydantic.BeforeValidator(as_list), pydantic.AfterValidator(_distinct)]
Axis = Annotated[Listed[T], pydantic.Field(min_length=1)]
Count = Annotated[int, pydantic.Field(ge=1)]
Positive = Annotated[float, pydantic.Field(gt=0)]
Name = Annotated[
    str, pydantic.Field(min_length=1, max_length=100), pydantic.AfterValidator(_printable)
]
InputFile = Annotated[Path, pydantic.AfterValidator(from_folder)]


def validate(model: type[S], content: dict[str, Any], origin: str, folder: Path) -> S:
    """Paths start at `folder`. The first mistake is raised as one line, after `origin`."""
    try:
        return model.model_validate(content, context=folder)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
    given = f"{first['input']!r:.60}"
    problem = {
        "value_error": first["msg"].removeprefix("Value error, "),
        "missing": "this key is required",
        "model_type": f"expected keys and values, not {given}",
        "too_short": f"has too few entries; the least is {first.get('ctx', {}).get('min_length')}",
    }.get(first["type"], f"{first['msg'].replace('Input should be', 'expected')}, not {given}")
    raise InputError(": ".join(filter(None, [origin, path.lstrip("."), problem])))
