"""Exit statuses, and errors as one line."""

import errno
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

from omicsbase.errors import InputError
from omicsbench.cli.options import OnceEach
from omicsbench.core.errors import RayError

INCOMPLETE, BAD_INPUT, INTERRUPTED = 1, 2, 130


@contextmanager
def plain_errors(when_stopped: str = "nothing stored was harmed") -> Iterator[None]:
    # A scheduler's SIGTERM then cleans up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except InputError as error:
        _fail(f"error: {error}", BAD_INPUT)
    except MemoryError:
        _fail(f"error: this machine's memory is too small for that; {when_stopped}", INCOMPLETE)
    except BrokenPipeError:
        raise  # a reader such as `head` has enough, which Typer ends quietly
    except (RayError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        _fail(f"error: {'a disk is full: ' if full else ''}{error}; {when_stopped}", INCOMPLETE)
    except Exception as error:
        if not type(error).__module__.startswith("botocore"):  # how S3's client loses its service
            raise
        _fail(f"error: {error}; {when_stopped}", INCOMPLETE)
    except KeyboardInterrupt:
        _fail(f"stopped: {when_stopped}", INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def command(commands: typer.Typer) -> Callable[[Callable[..., None]], Any]:
    """In place of `commands.command()`, for one that runs under `plain_errors` throughout."""
    return lambda function: commands.command(cls=OnceEach)(plain_errors()(function))


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)
