"""What the terminal shows: progress and warnings on standard error, and a failure as one line."""

import logging
import re
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from .._base.errors import GenesiftError, GenesiftWarning
from .._base.log import logger
from . import _commands

#: A keyword, as the library's messages name it.
_KEYWORD = re.compile(r"(?<![\w'(.-])(\w+)=(?=(['\"\w])?)")
_PHRASES = {"Give gene_ids of": "Give --genes, a table with ids of", "(see gs.read_ontology)": "(--annotations)"}
#: A draft's folder, which is gone by the time that a message names it.
_SCRATCH = re.compile(r"\.genesift-[0-9a-f]{12}[/\\](new[/\\])?")
_WARNINGS = "genesift.warnings"
#: The context's object when the commands have the process to themselves, and are not called from other Python code.
PROGRAM = "program"


def one_line(message: object) -> str:
    """A message of the library, with options in place of Python's keywords."""
    text = _SCRATCH.sub("", " ".join(str(message).split()))
    for phrase, option in _PHRASES.items():
        text = text.replace(phrase, option)
    commands = [command for command in vars(_commands).values() if isinstance(command, click.Command)]
    flags = {p.name: p.opts[-1] for command in commands for p in command.params if isinstance(p, click.Option)}
    return _KEYWORD.sub(lambda found: flags[found[1]] + " " * bool(found[2]) if found[1] in flags else found[0], text)


def warnings_shown() -> list[str]:
    """The warnings of this command so far."""
    return click.get_current_context().meta.setdefault(_WARNINGS, [])


class _Echo(logging.Handler):
    """Prints each message once, since folds repeat theirs, and above any progress bar."""

    def __init__(self, warned: list[str]) -> None:
        super().__init__()
        self.warned = warned
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        text, serious = one_line(record.getMessage()), record.levelno >= logging.WARNING
        if text in self.seen:
            return
        self.seen.add(text)
        if serious:
            self.warned.append(text)
        with tqdm.external_write_mode():
            click.echo(click.style("Warning: ", fg="yellow") * serious + text, err=True)


@contextmanager
def on_stop(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    """Handle Ctrl-C, a request to terminate and the terminal's closing. Only the main thread receives them."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def _speaking() -> Iterator[None]:
    handler, level = _Echo(warnings_shown()), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(action="ignore"), on_stop(signal.default_int_handler):
            warnings.simplefilter("always", GenesiftWarning)
            warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _failure(message: object, code: int = 1) -> click.ClickException:
    error = click.ClickException(one_line(message))
    error.exit_code = code  # type: ignore[misc]
    return error


class Program(click.Group):
    """The group of commands, in the order added, with the messages and failures of all handled here."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _speaking():
                return super().invoke(ctx)
        except click.UsageError as error:
            raise _failure(f"{error.format_message()} See '{(error.ctx or ctx).command_path} --help'.", 2) from None
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except GenesiftError as error:
            raise _failure(error) from None
        except KeyboardInterrupt:
            raise _failure("Interrupted. Earlier results are unchanged.", 130) from None
        except MemoryError:
            raise _failure("Out of memory. Try --jobs 1, fewer genes or samples, or an h5ad with --backed.") from None
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            raise _failure(f"{cause}. Check the path, its permissions and the free space.") from None
        except Exception as error:
            if ctx.meta.get("genesift.debug"):
                raise
            raise _failure(
                f"Unexpected {type(error).__name__}: {error}. This is a fault in genesift; --debug shows where."
            ) from None
