"""Gives a command a table of options, which reach it as the keys of a study file would."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

Keys = dict[str, Any]  # the options that were given, by name
Options = dict[str, tuple[Any, str]]  # each one's type and help
Command = Callable[..., None]

_DESTINATIONS = ("out", "store", "name")


class OnceEach(TyperCommand):
    """Refuses a second value for an option that takes one, since the first would be lost.

    Only where to write may be given again, as by a script that overrides its own default.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args([*args])
        for parameter in given:
            is_flag = getattr(parameter, "is_flag", False)
            may_repeat = parameter.multiple or is_flag or parameter.name in _DESTINATIONS
            if given.count(parameter) > 1 and not may_repeat:
                message = f"error: {parameter.opts[0]} was given twice, and takes one value"
                typer.echo(message, err=True)
                raise typer.Exit(2)
        return super().parse_args(ctx, args)


def with_options(panels: dict[str, Options]) -> Callable[[Command], Command]:
    """The command gets those that were given as its first argument. --help shows them by panel."""
    added = [
        _parameter(name, kind, help, panel)
        for panel, options in panels.items()
        for name, (kind, help) in options.items()
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_keys(**given: Any) -> None:
            values = {parameter.name: given.pop(parameter.name) for parameter in added}
            keys = {name: value for name, value in values.items() if value not in (None, [])}
            command(keys, **given)

        # Typer reads a command's options from its signature.
        _, *declared = signature(command).parameters.values()
        parameters = declared + added
        with_keys.__dict__["__signature__"] = signature(command).replace(parameters=parameters)
        return with_keys

    return decorate


def option(help: str, default: str | bool = True) -> Any:
    """`default` describes what holds if it is left out."""
    return typer.Option(help=help, show_default=default)


def flag(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", help=help)


def out_option(help: str, default: str | bool = True) -> Any:
    return typer.Option("--out", "-o", help=help, show_default=default)


def _parameter(name: str, kind: Any, help: str, panel: str) -> Parameter:
    # Typer gives a flag its opposite unless it is named, which spares us --no-no-graphs.
    names = [f"--{name.replace('_', '-')}"] if name.startswith("no_") else []
    annotation: Any = Annotated[kind | None, typer.Option(*names, help=help, rich_help_panel=panel)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
