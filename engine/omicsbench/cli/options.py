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
        for one in given:
            may_repeat = one.multiple or getattr(one, "is_flag", False) or one.name in _DESTINATIONS
            if given.count(one) > 1 and not may_repeat:
                typer.echo(f"error: {one.opts[0]} was given twice, and takes one value", err=True)
                raise typer.Exit(2)
        return super().parse_args(ctx, args)


def with_options(panels: dict[str, Options]) -> Callable[[Command], Command]:
    """The command gets those that were given as its first argument. --help shows them by panel."""
    added = [_parameter(n, *panels[panel][n], panel) for panel in panels for n in panels[panel]]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_keys(**given: Any) -> None:
            keys = {one.name: given.pop(one.name) for one in added}
            command({name: one for name, one in keys.items() if one not in (None, [])}, **given)

        # Typer reads a command's options from its signature.
        own = [*signature(command).parameters.values()][1:]
        with_keys.__dict__["__signature__"] = signature(command).replace(parameters=own + added)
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
    annotation: Any = Annotated[kind | None, typer.Option(help=help, rich_help_panel=panel)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
